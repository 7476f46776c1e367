package verdict

import (
	"slices"

	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// A record that always fails usually leaves a plain stall. These are its other signs.
const (
	// poisonRecord is a partition on which one member after another fails.
	poisonRecord reason = "poison record"
	// commitReturns is a commit that moves on, and then goes back to the same offset.
	commitReturns reason = "commit returns"
)

// poisoned reports whether one member after another has left while it held p, and made
// progress only on other partitions. Members that time out in poll may be merely slow.
func (s *Signals) poisoned(p *insight.Partition) bool {
	exits := s.Membership.Exits
	restarting := len(exits) > 1 && s.since(exits[len(exits)-2].At) <= thresholds.RestartLoop
	return p.OwnersLeft >= thresholds.PoisonDepartures && p.Waiting >= thresholds.MinStallTimeout && !p.OpenTransaction &&
		s.since(s.Backlog.AdvancedAt) < p.Waiting-s.Interval && s.pollTimeout == nil && (s.hasMembers || restarting || s.crash != nil)
}

func poisonSeverity(s *Signals, sym *symptom) insight.Severity {
	if !s.hasMembers && s.crash != nil {
		return insight.Critical
	}
	return max(insight.Warning, byBacklogAge(s, sym))
}

func (s *Signals) keepsReturning() bool {
	r := &s.Membership.Return
	return s.hasMembers && r.Recent(s.Now) && r.Times > 1
}

// returningCommit also reports a single return under KIP-848, if the commit is already past
// where it came from. A rewind is seldom read again that quickly.
func returningCommit(s *Signals, report func(symptom)) {
	r := &s.Membership.Return
	if !s.hasMembers || !r.Recent(s.Now) {
		return
	}
	i := slices.IndexFunc(s.Backlog.Partitions, func(p insight.Partition) bool { return p.TopicPartition == r.TopicPartition })
	if i < 0 {
		return
	}
	p := &s.Backlog.Partitions[i]
	if r.Times > 1 || s.Group.Kind == cluster.KindConsumer && p.Commit.Value > r.From {
		report(symptom{reason: commitReturns, onset: r.First, member: s.member(p.Owner), partition: cluster.Some(r.TopicPartition), offset: cluster.Some(r.Offset)})
	}
}

func returnSeverity(s *Signals, _ *symptom) insight.Severity { return warningIf(s.keepsReturning()) }

func (s *Signals) wordReturn(w *wording) {
	r := &s.Membership.Return
	w.say("The commit for %s has gone back to offset %d %s, most recently %s ago.", r.Label(), r.Offset, human.Count(r.Times, "time"), s.ago(r.Last))
	w.fact(cluster.Inferred, "The application seems to seek back to a record that fails. In between, auto-commit has committed past records that were not handled, so its lag reads too low.")
}
