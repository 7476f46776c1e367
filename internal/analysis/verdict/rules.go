package verdict

import (
	"slices"

	"github.com/rackpulse/rackpulse/internal/analysis/membership"
	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/clientlib"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// rules has one rule for each verdict. Every rule runs whose needs the group meets, and
// their order means nothing. A rule reports each symptom that it finds.
var rules = []struct {
	verdict insight.Verdict
	needs   cluster.Capabilities
	detect  func(s *Signals, report func(symptom))
}{
	{insight.LosingData, cluster.Offsets, losingData},
	{insight.BadRollout, cluster.Members, badRollout},
	{insight.HeartbeatLost, cluster.Members, heartbeatLost},
	{insight.SlowPoll, cluster.Polls, slowPoll},
	{insight.Rebalancing, cluster.Members, rebalancing},
	{insight.NoMembers, cluster.Offsets, noMembers},
	{insight.Stalled, cluster.Offsets, stalled},
	{insight.Rewound, cluster.Offsets, rewound},
	{insight.FallingBehind, cluster.Offsets, fallingBehind},
	{insight.Paused, cluster.Offsets, paused},
	{insight.Lagging, cluster.Offsets, lagging},
	{insight.Unknown, 0, unknown},
	{insight.Idle, cluster.Offsets, idle},
	{insight.Healthy, cluster.Offsets, healthy},
}

// detect returns at least one symptom, as unknown reports one whenever healthy does not.
// Grading suppresses that one only for a job, which has a symptom of its own.
func (j *Judge) detect() []symptom {
	s := &j.signals
	if j.report == nil {
		j.report = func(sym symptom) {
			sym.verdict = j.rule
			s.locate(&sym)
			j.found = append(j.found, sym)
		}
	}
	j.found = j.found[:0]
	for _, rule := range rules {
		if s.capabilities.Has(rule.needs) {
			j.rule = rule.verdict
			rule.detect(s, j.report)
		}
	}
	return j.found
}

const recordsDeleted reason = "records deleted"

func losingData(s *Signals, report func(symptom)) {
	if s.lostRecently() {
		report(symptom{reason: recordsDeleted, partition: cluster.Some(s.Backlog.Loss.Partition)})
	}
}

func (in *Input) lostRecently() bool {
	at := in.Backlog.Loss.At
	return !at.IsZero() && in.Now.Sub(at) <= thresholds.HoldAfterLoss
}

const (
	heartbeatLate    reason = "heartbeat late"
	staticMemberGone reason = "static member gone"
	memberGone       reason = "member gone"
	crashed          reason = "crashed"
	// Static members and Kafka Streams never tell their group that they are leaving, so a
	// clean stop looks like a crash.
	stoppedOrCrashed reason = "stopped or crashed"
)

// heartbeatLost reports the first member that is about to be evicted for sending no
// heartbeats, and the latest that was.
func heartbeatLost(s *Signals, report func(symptom)) {
	members := s.Membership.Members
	if m := s.stoppedMember(false); m != nil {
		report(symptom{reason: podStopped, onset: m.Stop.At, member: m})
	}
	seemsGone := func(m membership.Member) bool { return m.Stop == nil && (heartbeatIsLate(&m) || m.GoneBecause != "") }
	if i := slices.IndexFunc(members, seemsGone); i >= 0 {
		switch m := &members[i]; {
		case heartbeatIsLate(m):
			report(symptom{reason: heartbeatLate, onset: s.Now.Add(-m.Heartbeat.Current.Value), member: m})
		case m.Gone:
			report(symptom{reason: staticMemberGone, onset: s.Now.Add(-m.Silence), member: m})
		default:
			report(symptom{reason: memberGone, onset: s.Now.Add(-m.Silence), member: m})
		}
	}
	switch exit := s.crash; {
	case exit == nil:
	case exit.Stop == nil && (exit.Last.InstanceID != "" || !s.Group.Kind.Has(cluster.LeaveRequests)):
		report(exitSymptom(stoppedOrCrashed, exit))
	default:
		report(exitSymptom(crashed, exit))
	}
}

func exitSymptom(why reason, exit *membership.Exit) symptom {
	return symptom{reason: why, onset: exit.LastActive, member: &exit.Last, exit: exit}
}

const (
	pollTimedOut reason = "poll timed out"
	notPolling   reason = "not polling"
	longPollGap  reason = "long poll gap"
	stillHung    reason = "still hung"
)

// slowPoll reports the member that is nearest its poll limit, the latest that was
// evicted for passing it, and one that has not come back since.
func slowPoll(s *Signals, report func(symptom)) {
	var worst symptom
	var worstUsed float64
	for i := range s.Membership.Members {
		m := &s.Membership.Members[i]
		used, _ := m.Poll.Used()
		if worst.member != nil && used <= worstUsed || clientlib.Of(m.Library).PollsOnDemand || m.Stop != nil {
			continue
		}
		gap, longest, limit := m.Poll.Current, m.Poll.Worst, m.Poll.Limit
		unusual := membership.UnusualGap(gap.Value, m.UsualGap)
		endedNearLimit := longest != gap && longest.Bound == cluster.Exact && nearPollLimit(longest, limit)
		switch {
		case inHandler(m) && (nearPollLimit(gap, limit) || unusual && !endedNearLimit):
			worst, worstUsed = symptom{reason: notPolling, onset: s.Now.Add(-gap.Value), member: m}, used
		case endedNearLimit:
			worst, worstUsed = symptom{reason: longPollGap, onset: m.WorstAt.Add(-longest.Value), member: m}, used
		}
	}
	if worst.member != nil {
		report(worst)
	}
	if s.pollTimeout != nil {
		report(exitSymptom(pollTimedOut, s.pollTimeout))
	}
	if s.notBack != nil {
		report(exitSymptom(stillHung, s.notBack))
	}
}

const (
	briefRebalance reason = "brief rebalance"
	slowRebalance  reason = "slow rebalance"
	rebalanceStorm reason = "rebalance storm"
)

func rebalancing(s *Signals, report func(symptom)) {
	if m := s.stoppedMember(true); m != nil {
		report(symptom{reason: podRemoved, onset: m.Stop.At, member: m})
	}
	series := &s.Membership.Rebalances
	switch {
	case series.Underway.IsZero():
	case s.since(series.Underway) < thresholds.SlowRebalance:
		report(symptom{reason: briefRebalance, onset: series.Underway})
	default:
		report(symptom{reason: slowRebalance, onset: series.Underway, member: s.member(series.HeldUpBy)})
	}
	if !series.Storm() {
		return
	}
	storm := symptom{reason: rebalanceStorm, onset: series.Began}
	for i := range s.Membership.Exits {
		if exit := &s.Membership.Exits[i]; !exit.At.Before(series.Began) {
			storm.exit = exit
			if exit.Flapping {
				storm.member = &exit.Last
			}
		}
	}
	report(storm)
}

const (
	stopped   reason = "stopped"
	abandoned reason = "abandoned"
)

func noMembers(s *Signals, report func(symptom)) {
	if s.hasMembers {
		return
	}
	if s.job == overdue {
		report(s.missedRunSymptom())
	}
	switch exits := s.Membership.Exits; {
	case s.selfAssigned() && !s.selfAssignedStopped():
	case s.Workloads.Absence != nil && s.Workloads.Absence.Suspended:
		report(symptom{reason: jobSuspended})
	case !s.Active:
		report(symptom{reason: abandoned})
	case len(exits) > 0:
		last := &exits[len(exits)-1]
		report(symptom{reason: stopped, onset: last.At, member: &last.Last, exit: last})
	case s.selfAssigned():
		report(symptom{reason: stopped, onset: s.Backlog.AdvancedAt})
	default:
		report(symptom{reason: stopped})
	}
}

const (
	openTransaction   reason = "open transaction"
	topicDropped      reason = "topic dropped"
	selfAssignedStuck reason = "self-assigned reader stuck"
	unassigned        reason = "partition unassigned"
	ownerUnknown      reason = "owner unknown"
	ownerRestarts     reason = "owner restarts"
	pausedOrRetrying  reason = "paused or retrying"
	ownerSilent       reason = "owner silent"
	neverCommitted    reason = "never committed"
)

// stalled reports the stall that is likeliest to be the cause of any others.
func stalled(s *Signals, report func(symptom)) {
	failedTask(s, report)
	returningCommit(s, report)
	rereader(s, report)
	if s.job == overdue && s.hasMembers {
		report(s.missedRunSymptom())
	}
	if len(s.stalls) == 0 {
		return
	}
	p := &s.stalls[0]
	sym := symptom{onset: s.Now.Add(-p.Waiting), member: p.owner, stall: p, partition: cluster.Some(p.TopicPartition), offset: p.Commit}
	switch {
	case p.OpenTransaction:
		sym.reason, sym.member = openTransaction, nil
	case s.Group.Kind.Has(cluster.Acknowledgements):
		sym.reason = notAcknowledged
	case !p.Commit.Known:
		sym.reason = neverCommitted
	case p.poisoned:
		sym.reason = poisonRecord
	case s.selfAssigned() && s.readsOnlyOtherTopics(p.Topic):
		sym.reason = topicDropped
	case s.selfAssigned():
		sym.reason = selfAssignedStuck
	case p.owner == nil && s.Membership.OwnersUnknown:
		sym.reason = ownerUnknown
	case p.owner == nil:
		sym.reason = unassigned
	case p.owner.Flapping:
		sym.reason = ownerRestarts
	case p.moving || p.owner.Polling:
		sym.reason = pausedOrRetrying
	default:
		sym.reason = ownerSilent
	}
	report(sym)
}

const (
	resetWhileStopped reason = "reset while stopped"
	rereading         reason = "rereading"
)

// rewound reports commits that moved backwards, until they are back where they were.
func rewound(s *Signals, report func(symptom)) {
	switch rewind := s.Backlog.Rewind; {
	case rewind.At.IsZero(), rewind.Remaining == 0 && s.since(rewind.At) > thresholds.HoldAfterRewind, s.keepsReturning():
	case !s.hasMembers && s.since(rewind.At) <= thresholds.ResetExplainsEmptyGroup:
		report(symptom{reason: resetWhileStopped, onset: rewind.At})
	default:
		report(symptom{reason: rereading, onset: rewind.At})
	}
}

const (
	outpaced      reason = "outpaced"
	hotPartition  reason = "hot partition"
	slowMember    reason = "slow member"
	nearRetention reason = "near retention"
)

// fallingBehind reports a group that reads, but more slowly than its topics grow, or so
// far back that its oldest unread record has used more than half of its retention.
func fallingBehind(s *Signals, report func(symptom)) {
	b := &s.Backlog
	// Commits that have stopped are left to the rule for stalls, unless the group was falling
	// behind before, or its backlog is old and that rule finds nothing.
	anyPace := (s.hasMembers || s.selfAssigned()) && (s.FellBehind > insight.None || len(s.stalls) == 0 && b.Behind.Value >= thresholds.OldBacklog)
	if b.ConsumeRate.Value == 0 && !anyPace {
		return
	}
	if b.Outpaced && (anyPace || !s.stallBeginning()) {
		sym, spot := symptom{reason: outpaced, onset: s.Now.Add(-b.Behind.Value)}, s.Group.Hotspot.Value
		switch m := s.member(spot.Member); {
		case m == nil:
		case len(b.Partitions) >= thresholds.HotspotPeers && spot.PartitionShare >= thresholds.HotspotShare && m.Partitions == 1:
			sym.reason, sym.member, sym.partition = hotPartition, m, cluster.Some(spot.Partition)
		case len(s.Membership.Members) >= thresholds.HotspotPeers && spot.MemberShare >= thresholds.HotspotShare, s.othersKeepUp(m):
			sym.reason, sym.member = slowMember, m
		}
		report(sym)
	}
	// With partitions unreadable, the time to catch up is unknown even while it gains on the rest.
	gaining := s.catchesUpInTime || b.Incomplete && b.ConsumeRate.Value > b.ProduceRate.Value
	if s.lossIsNear && b.UntilLoss.Value < b.Behind.Value && b.Behind.Value >= thresholds.NearRetentionAge && !gaining {
		report(symptom{reason: nearRetention})
	}
}

const (
	coordinatorSilent    reason = "coordinator silent"
	notAConsumerGroup    reason = "not a consumer group"
	notDescribed         reason = "not described"
	commitsUnreadable    reason = "commits unreadable"
	commitPastEnd        reason = "commit past end"
	partitionsUnreadable reason = "partitions unreadable"
	noCommits            reason = "no commits"
)

// unknown keeps a group from being called healthy without evidence.
func unknown(s *Signals, report func(symptom)) {
	b := &s.Backlog
	pastEnd := slices.IndexFunc(b.Partitions, func(p insight.Partition) bool { return p.BeyondEnd })
	unseen, positionMissing := s.missingPosition()
	switch {
	case positionMissing:
		report(unseen)
	case s.Unlisted:
		report(symptom{reason: coordinatorSilent})
	case !s.Group.Kind.Has(cluster.Offsets):
		report(symptom{reason: notAConsumerGroup})
	case !s.Group.MemberCount.Known:
		report(symptom{reason: notDescribed})
	case s.Visibility == insight.Unobserved:
		report(symptom{reason: commitsUnreadable})
	case pastEnd >= 0:
		p := &b.Partitions[pastEnd]
		report(symptom{reason: commitPastEnd, partition: cluster.Some(p.TopicPartition), offset: p.Commit})
	case b.Incomplete:
		report(symptom{reason: partitionsUnreadable})
	case !b.Records.Known() && (!b.Empty || len(b.Partitions) == 0):
		report(symptom{reason: noCommits})
	case !s.ages.keepsUp():
		report(symptom{reason: notSeenToKeepUp})
	}
}
