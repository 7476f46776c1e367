package verdict

import (
	"cmp"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/lag"
	"github.com/rackpulse/rackpulse/internal/analysis/membership"
	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/clientlib"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Input is all that is known of one group in one cycle.
type Input struct {
	Now      time.Time
	Interval time.Duration  // between collections
	Group    *insight.Group // its figures, without a diagnosis
	// Visibility is Unobserved if the group's members or commits could not be read.
	// While it is Recovering, ResumedAt is when the gap ended.
	Visibility insight.Visibility
	ResumedAt  time.Time
	// Unlisted is set if no broker listed the group, because its coordinator did not answer.
	Unlisted bool

	Backlog    lag.Report
	Membership membership.Report
	// InternalTopic, if set, tells a Streams application's own topics from its inputs.
	InternalTopic func(topic string) bool
	// FellBehind is the severity of that symptom in the previous cycle, or None.
	FellBehind insight.Severity
	// SinkSuspended is when its Connect sink was last seen paused or stopped, or zero.
	SinkSuspended time.Time
	// Active is set once the group has been seen with a member or making progress.
	Active bool
}

// Signals is an Input with the facts that are derived from it.
type Signals struct {
	*Input
	// capabilities is what the rules may rely on: the kind's, or none while the group is unobserved.
	capabilities cluster.Capabilities
	hasMembers   bool
	eager        bool // every member stops reading in a rebalance
	// catchesUpInTime is set if it will catch up before retention deletes unread records.
	catchesUpInTime bool
	lossIsNear      bool
	job             jobState

	// owners is by member name. It is nil if no commit is waiting.
	owners    map[string]ownerActivity
	stalls    []stall       // the likeliest cause first
	normalAge time.Duration // of a backlog, by the group's commits or its library's default
	ages      backlogAges
	// The latest exits with a crash and with a poll timeout that are still symptoms, and
	// the later of the two. Each may be nil.
	crash, pollTimeout, latestEviction *membership.Exit
	// notBack is the latest exit with a poll timeout whose member may still be hung, or nil.
	notBack *membership.Exit
}

// ownerActivity is what one member's partitions are doing.
type ownerActivity struct {
	moving bool // some commit has moved recently
	busy   bool // and that partition still has old records
}

// stall is a partition whose commit has been unchanged for longer than its stall timeout.
type stall struct {
	*insight.Partition
	owner *membership.Member // nil if it has none
	ownerActivity
	poisoned bool
	internal bool // of a Streams application, which stops reading it whenever it stops on an input
	early    bool // its owner has missed a commit, but its stall timeout has not passed
}

func newSignals(in *Input) *Signals {
	s := &Signals{Input: in, hasMembers: len(in.Membership.Members) > 0}
	if in.Visibility == insight.Unobserved {
		return s
	}
	s.capabilities = in.Group.Kind.Capabilities()
	s.eager = in.Group.Kind.Has(cluster.EagerRebalances) && in.Group.Assignor != "cooperative-sticky"

	b := &in.Backlog
	s.catchesUpInTime = b.CatchUp.Known() && b.CatchUp.Value < b.UntilLoss.Value
	s.lossIsNear = b.UntilLoss.Known() && b.UntilLoss.Value < thresholds.ImminentLoss
	s.job = s.jobState()
	s.normalAge = max(b.NormalAge, lag.NormalAge(libraryOf(s.anyMember()).CommitInterval, s.Interval))
	s.ages = s.backlogAges()
	s.findEvictions()
	if slices.ContainsFunc(b.Partitions, func(p insight.Partition) bool { return p.Waiting > 0 }) {
		s.owners = s.ownerActivities()
		s.stalls = s.findStalls()
	}
	return s
}

func (s *Signals) since(t time.Time) time.Duration { return s.Now.Sub(t) }

// member returns the member of that name, or nil.
func (s *Signals) member(name string) *membership.Member {
	return cluster.Find(s.Membership.Members, name, func(m *membership.Member) string { return m.Name })
}

// anyMember returns a member from which to take the group's client library, or nil.
func (s *Signals) anyMember() *membership.Member {
	if !s.hasMembers {
		return nil
	}
	return &s.Membership.Members[0]
}

func (s *Signals) partition(tp cluster.TopicPartition) *insight.Partition {
	partitions := s.Backlog.Partitions
	return &partitions[slices.IndexFunc(partitions, func(p insight.Partition) bool { return p.TopicPartition == tp })]
}

func (s *Signals) selfAssigned() bool { return s.Group.Kind == cluster.KindSelfAssigned }

func (s *Signals) backlogWithoutMembers() bool { return !s.hasMembers && s.Backlog.HasBacklog }

func (s *Signals) findEvictions() {
	for i := range s.Membership.Exits {
		exit := &s.Membership.Exits[i]
		// A member that overruns every poll is evicted again within this time.
		repeat := min(exit.Last.Poll.Limit.Value, exit.At.Sub(exit.LastActive))
		missing := !exit.Over && unlessJob(s) // a job's members are not expected back
		switch age := s.since(exit.At); {
		case exit.Cause == insight.Crash && (age <= thresholds.HoldAfterEviction || missing):
			s.crash, s.latestEviction = exit, exit
		case exit.Cause != insight.PollTimeout:
		case age <= thresholds.HoldAfterEviction+repeat || missing && !s.hasMembers:
			s.pollTimeout, s.latestEviction = exit, exit
		case missing || exit.Hung > 0:
			s.notBack = exit
		}
	}
}

func (s *Signals) ownerActivities() map[string]ownerActivity {
	owners, recent := map[string]ownerActivity{}, timeseries.Scale(s.Backlog.StallTimeout.Usual, thresholds.MovingShare)
	for i := range s.Backlog.Partitions {
		p := &s.Backlog.Partitions[i]
		if p.SlowCommits {
			owners[p.Owner] = ownerActivity{moving: true, busy: true}
		}
		if !p.Commit.Known || p.Unsubscribed || p.Waiting >= recent {
			continue
		}
		a, m := owners[p.Owner], s.member(p.Owner)
		a.moving = a.moving || m == nil || m.LastCommit.Known() && m.LastCommit.Value < recent
		// Unread records that were written well before the last commit mean that it is still catching up.
		a.busy = a.busy || a.moving && (p.Behind.Value-p.Waiting > s.Interval+clientlib.AutoCommitInterval || s.FellBehind > insight.None && !p.AgeIsExact())
		owners[p.Owner] = a
	}
	return owners
}

func (s *Signals) findStalls() []stall {
	var stalls []stall
	rebalancing := !s.Membership.Rebalances.Underway.IsZero()
	for i := range s.Backlog.Partitions {
		p := &s.Backlog.Partitions[i]
		if p.Waiting == 0 {
			continue
		}
		candidate := stall{Partition: p, owner: s.member(p.Owner), ownerActivity: s.owners[p.Owner], poisoned: s.poisoned(p), internal: s.internal(p)}
		if candidate.poisoned {
			stalls = append(stalls, candidate)
			continue
		}
		unowned := p.Owner == "" && (rebalancing || !p.Commit.Known)
		if unowned || !s.hasMembers && !s.selfAssigned() || !s.Backlog.Records.Known() {
			continue
		}
		waited, timeout := p.Waiting, s.Backlog.StallTimeout
		if m := candidate.owner; m != nil {
			timeout = timeout.WithOwner(m.CommitInterval)
			// The time before it joined does not count, unless it keeps leaving or reads elsewhere.
			if !m.Since.After(s.Now) && p.OwnersLeft < thresholds.PoisonDepartures && (p.OwnersLeft == 0 || !candidate.moving) {
				waited = min(waited, s.since(m.Since))
			}
		}
		candidate.early = waited < timeout.For(s.stallCase(&candidate))
		if !candidate.early || s.missedCommit(&candidate, waited) {
			stalls = append(stalls, candidate)
		}
	}
	slices.SortStableFunc(stalls, likeliestCauseFirst)
	return stalls
}

func (s *Signals) internal(p *insight.Partition) bool {
	return s.InternalTopic != nil && s.InternalTopic(p.Topic)
}

// missedCommit reports whether an owner that was keeping up, and commits at a steady
// interval, has let a backlog grow old since its commit was due.
func (s *Signals) missedCommit(p *stall, waited time.Duration) bool {
	m := p.owner
	return m != nil && m.CommitInterval > 0 && s.Backlog.StallTimeout.Learned && !p.busy && !p.CommittedLate && s.FellBehind == insight.None &&
		p.Behind.Value > s.normalAge && waited >= max(thresholds.MinStallTimeout, timeseries.Scale(m.CommitInterval, thresholds.MissedCommitFactor))
}

// mayBeOneShort reports whether the only unread record may have been read by a group
// that commits the offset of its last record.
func (s *Signals) mayBeOneShort(p *stall) bool { return p.Lag.Value == 1 && s.Backlog.MayBeOneShort }

// othersKeepUp reports whether the group has other members with partitions, and only m is behind.
func (s *Signals) othersKeepUp(m *membership.Member) bool {
	var others bool
	for i := range s.Backlog.Partitions {
		if p := &s.Backlog.Partitions[i]; p.Owner != "" && p.Owner != m.Name {
			if p.Behind.Value > s.normalAge || p.Behind.Value > s.Backlog.Behind.Value/2 {
				return false
			}
			others = true
		}
	}
	return others
}

func (s *Signals) stallCase(p *stall) lag.StallCase {
	switch {
	case p.OpenTransaction:
		return lag.CommitExpected
	case p.busy:
		return lag.OwnerBusy
	case p.owner != nil && p.owner.RepeatsCommits && p.owner.Polling:
		return lag.CommitExpected
	case s.selfAssigned():
		return lag.SelfAssigned
	}
	return lag.WithMembers
}

// likeliestCauseFirst puts the consumer's own stalls before those behind a transaction,
// and then the longest first, since the other partitions may only be waiting for it.
func likeliestCauseFirst(a, b stall) int {
	rank := func(p stall) int {
		switch {
		case p.poisoned:
			return 0
		case p.OpenTransaction:
			return 4
		case p.internal:
			return 3
		case p.early:
			return 2
		}
		return 1
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(b.Waiting, a.Waiting), cmp.Compare(b.Behind.Value, a.Behind.Value))
}

// selfAssignedStopped reports whether no commit of a self-assigned group has moved
// within its stall timeout, though there are records to read.
func (s *Signals) selfAssignedStopped() bool {
	timeout := s.Backlog.StallTimeout.For(lag.SelfAssigned)
	return s.since(s.Backlog.AdvancedAt) >= timeout && slices.ContainsFunc(s.Backlog.Partitions, func(p insight.Partition) bool {
		return p.Commit.Known && p.Waiting >= timeout && !p.OpenTransaction && !s.owners[p.Owner].busy
	})
}

// readsOnlyOtherTopics reports whether the group's commits move, but in no partition of topic.
func (s *Signals) readsOnlyOtherTopics(topic string) bool {
	timeout := s.Backlog.StallTimeout.Usual
	return s.since(s.Backlog.AdvancedAt) < timeout && !slices.ContainsFunc(s.Backlog.Partitions, func(p insight.Partition) bool {
		return p.Topic == topic && p.Commit.Known && p.Waiting < timeout
	})
}

// stallBeginning reports whether the largest backlog grows because its commits have
// just stopped, and not because they are slow.
func (s *Signals) stallBeginning() bool {
	if !s.Group.Hotspot.Known {
		return false
	}
	p := s.partition(s.Group.Hotspot.Value.Partition)
	return p.Waiting >= timeseries.Scale(s.Backlog.StallTimeout.Usual, thresholds.StallBeginsShare) && !s.owners[p.Owner].busy
}

// heartbeatIsLate is false for a member past its poll limit, which stops heartbeating on purpose.
func heartbeatIsLate(m *membership.Member) bool {
	age, session, gap := m.Heartbeat.Current, m.Heartbeat.Limit.Value, m.Poll.Current
	slack := min(timeseries.Scale(session, thresholds.HeartbeatSlackShare), thresholds.MaxHeartbeatSlack)
	pastPollLimit := gap.Bound == cluster.Exact && m.Poll.Limit.Known() && gap.Value >= m.Poll.Limit.Value
	return age.Evidence == cluster.Measured && age.Value > timeseries.Scale(session, thresholds.LateHeartbeatShare)+slack && !pastPollLimit
}

// inHandler reports whether a member's open poll gap is known to be its handler's.
// Without metrics a dead process looks the same, until the gap has outlasted its
// session. If the poll limit is shorter than that, every gap is put down to the handler.
func inHandler(m *membership.Member) bool {
	gap, pastSession := m.Poll.Current, m.Heartbeat.Limit.Value+clientlib.AutoCommitInterval
	return gap.Known() && gap.Bound != cluster.AtMost &&
		(gap.Evidence == cluster.Measured || gap.Value > pastSession || m.Poll.Limit.Value <= pastSession)
}

func nearPollLimit(gap, limit cluster.Figure[time.Duration]) bool {
	if gap.Evidence != cluster.Measured && gap.Value-clientlib.AutoCommitInterval < timeseries.Scale(limit.Value, thresholds.InferredGapShare) {
		return false
	}
	return reaches(gap.Value, thresholds.NearPollLimitShare, limit)
}

// reaches reports whether d is at least that share of a known limit.
func reaches(d time.Duration, share float64, limit cluster.Figure[time.Duration]) bool {
	return limit.Value > 0 && d >= timeseries.Scale(limit.Value, share)
}
