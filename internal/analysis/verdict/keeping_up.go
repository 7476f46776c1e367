package verdict

import (
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/membership"
	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/clientlib"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

const (
	keepingUp       reason = "keeping up"
	nothingToRead   reason = "nothing to read"
	oldBacklog      reason = "old backlog"
	notSeenToKeepUp reason = "not seen to keep up"
)

// backlogAges is what the partitions show about whether the group keeps up.
type backlogAges struct {
	// late is the partition with the oldest backlog, if that is older than normal.
	late *insight.Partition
	// unproven is set if some backlog's age is not known, or only a lower bound.
	unproven bool
}

// keepsUp is the only ground on which a group without a schedule is healthy or idle.
func (a backlogAges) keepsUp() bool { return a.late == nil && !a.unproven }

func (s *Signals) backlogAges() (a backlogAges) {
	a.unproven = s.Backlog.List != nil // the partitions are not at hand
	var oldest time.Duration
	for i := range s.Backlog.Partitions {
		p := &s.Backlog.Partitions[i]
		var age time.Duration
		switch {
		case p.Unsubscribed:
		case p.HasBacklog():
			age = p.Behind.Value
			a.unproven = a.unproven || !p.AgeIsExact()
		case !p.Commit.Known && p.Owner != "":
			age = p.Waiting
		}
		if age > oldest && (age > s.normalAge || p.CommittedLate) {
			oldest, a.late = age, p
		}
	}
	// A position moves when a poll returns, so a slow reader's whole batch counts as read.
	a.unproven = a.unproven || s.Group.FromMetrics.Commits && slices.ContainsFunc(s.Membership.Members, func(m membership.Member) bool {
		return m.Poll.Worst.Bound == cluster.Exact && m.Poll.Worst.Value > thresholds.YoungBacklog && !clientlib.Of(m.Library).PollsOnDemand
	})
	return a
}

// lagging reports an old backlog, once the group's commit interval is known.
func lagging(s *Signals, report func(symptom)) {
	if p, b := s.ages.late, &s.Backlog; p != nil && b.StallTimeout.Learned && b.Records.Known() && !b.Incomplete {
		report(symptom{reason: oldBacklog, partition: cluster.Some(p.TopicPartition)})
	}
}

func idle(s *Signals, report func(symptom)) {
	b := &s.Backlog
	noTraffic := b.ProduceRate.Known() && b.ProduceRate.Value == 0 && b.ConsumeRate.Value == 0
	switch {
	case s.job == betweenRuns:
		report(symptom{reason: jobBetweenRuns})
	case s.ages.keepsUp() && (!b.Records.Known() || !b.HasBacklog && noTraffic):
		report(symptom{reason: nothingToRead})
	}
}

func healthy(s *Signals, report func(symptom)) {
	switch {
	case s.job == running:
		report(symptom{reason: jobRunning})
	case s.ages.keepsUp():
		report(symptom{reason: keepingUp})
	}
}

func (s *Signals) wordLagging(w *wording) {
	b, p := &s.Backlog, s.ages.late
	behind := s.howFarBehind()
	switch {
	case !p.Commit.Known:
		w.say("%s has been growing for %s with no commit.", p.Label(), human.Duration(p.Waiting))
	case b.CatchUp.Value > 0:
		w.say("The group is %s behind, and should catch up in %s.", behind, human.Duration(b.CatchUp.Value))
	case p.Waiting > s.normalAge:
		w.say("The group is %s behind. The commit for %s has not moved for %s, which is not yet long enough to call it stalled.",
			behind, p.Label(), human.Duration(p.Waiting))
	default:
		w.say("The group is %s behind, and has not been seen to catch up.", behind)
	}
	if p.CommittedLate {
		w.fact(cluster.Inferred, "Its last commit for %s left old records unread.", p.Label())
	} else {
		w.fact(cluster.Inferred, "Given how often it commits, it can normally appear up to %s behind.", human.Duration(s.normalAge))
	}
}

func (s *Signals) keepingUpSummary() string {
	if b := &s.Backlog; b.HasBacklog {
		return "The group is keeping up, " + bounded(b.Records, records) + " behind."
	}
	return "The group is caught up."
}
