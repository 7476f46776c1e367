package verdict

import (
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/jobs"
	"github.com/rackpulse/rackpulse/internal/analysis/lag"
	"github.com/rackpulse/rackpulse/internal/analysis/membership"
	"github.com/rackpulse/rackpulse/internal/analysis/pods"
	"github.com/rackpulse/rackpulse/internal/analysis/quotas"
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
	// Throttled is set if a quota on Rackpulse was the reason.
	Unlisted, Throttled bool

	Backlog    lag.Report
	Membership membership.Report
	Workloads  pods.Report
	Quotas     quotas.Report
	// Schedule is set if Group.Job is, and CronJob if that declares it.
	Schedule jobs.Schedule
	CronJob  pods.Workload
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

// derive sets s to the signals of in.
func (s *Signals) derive(in *Input) {
	*s = Signals{Input: in, hasMembers: len(in.Membership.Members) > 0}
	if in.Visibility == insight.Unobserved {
		return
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
