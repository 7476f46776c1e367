package verdict

import (
	"cmp"
	"slices"

	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// priorities has a row for each verdict and reason, with causes before their effects.
// The primary symptom is the first that needs attention, or else the first notice, or
// else the first of all.
var priorities = []priority{
	{insight.LosingData, recordsDeleted, lossSeverity, always},
	{insight.Stalled, taskFailed, failedTaskSeverity, always},
	{insight.Paused, connectorSuspended, pauseSeverity, always},
	{insight.Stalled, poisonRecord, poisonSeverity, always},
	{insight.BadRollout, rolloutFailed, badRolloutSeverity, always},
	{insight.HeartbeatLost, podStopped, podStoppedSeverity, always},
	{insight.HeartbeatLost, heartbeatLate, warning, always},
	{insight.HeartbeatLost, staticMemberGone, byBacklogAge, always},
	{insight.HeartbeatLost, memberGone, warning, always},
	{insight.HeartbeatLost, crashed, evictionSeverity, always},
	{insight.HeartbeatLost, stoppedOrCrashed, evictionSeverity, always},
	{insight.SlowPoll, pollTimedOut, evictionSeverity, always},
	{insight.Rebalancing, podRemoved, notice, unlessJob},
	{insight.Rebalancing, slowRebalance, slowRebalanceSeverity, always},
	{insight.Rebalancing, rebalanceStorm, stormSeverity, unlessJob},
	{insight.SlowPoll, notPolling, openGapSeverity, always},
	{insight.SlowPoll, longPollGap, warning, always},

	{insight.NoMembers, missedRun, warning, always},
	{insight.Stalled, missedRun, warning, always},
	{insight.Healthy, jobRunning, none, always},
	{insight.Idle, jobBetweenRuns, none, always},

	{insight.Rewound, resetWhileStopped, rewindSeverity, unlessOnSchedule},
	{insight.NoMembers, stopped, byBacklogAge, unlessOnSchedule},
	{insight.NoMembers, jobSuspended, pauseSeverity, always},
	{insight.NoMembers, abandoned, notice, unlessOnSchedule},
	{insight.Stalled, commitReturns, returnSeverity, unlessOnSchedule},
	{insight.Stalled, openTransaction, stallSeverity, unlessOnSchedule},
	{insight.Stalled, notAcknowledged, notAcknowledgedSeverity, unlessOnSchedule},
	{insight.Stalled, topicDropped, notice, unlessOnSchedule},
	{insight.Stalled, selfAssignedStuck, stallSeverity, unlessOnSchedule},
	{insight.Stalled, unassigned, stallSeverity, unlessOnSchedule},
	{insight.Stalled, ownerUnknown, stallSeverity, unlessOnSchedule},
	{insight.Stalled, ownerRestarts, stallSeverity, unlessOnSchedule},
	{insight.Stalled, neverCommitted, stallSeverity, unlessOnSchedule},
	{insight.Stalled, pausedOrRetrying, stallSeverity, unlessBetweenRuns},
	{insight.Stalled, ownerSilent, stallSeverity, unlessOnSchedule},
	{insight.Stalled, retriesRecords, warning, unlessOnSchedule},
	{insight.Rewound, rereading, rewindSeverity, unlessOnSchedule},
	{insight.FallingBehind, nearRetention, critical, unlessOnSchedule},
	{insight.FallingBehind, hotPartition, outpacedSeverity, unlessOnSchedule},
	{insight.FallingBehind, slowMember, outpacedSeverity, unlessOnSchedule},
	{insight.FallingBehind, outpaced, outpacedSeverity, unlessOnSchedule},
	{insight.SlowPoll, stillHung, warning, unlessOnSchedule},
	{insight.Rebalancing, briefRebalance, notice, unlessOnSchedule},

	{insight.Unknown, connectorResumed, notice, always},
	{insight.Lagging, oldBacklog, notice, unlessOnSchedule},
	{insight.Unknown, commitPastEnd, notice, unlessOnSchedule},
	{insight.Unknown, noCommits, notice, unlessOnSchedule},
	{insight.Unknown, partitionsUnreadable, none, unlessOnSchedule},
	{insight.Unknown, positionUnknown, none, always},
	{insight.Unknown, notSeenToKeepUp, none, unlessOnSchedule},
	{insight.Unknown, coordinatorSilent, none, always},
	{insight.Unknown, notAConsumerGroup, none, always},
	{insight.Unknown, notDescribed, none, always},
	{insight.Unknown, commitsUnreadable, none, always},
	{insight.Idle, nothingToRead, none, always},
	{insight.Healthy, keepingUp, none, always},
}

type priority struct {
	verdict  insight.Verdict
	reason   reason
	severity func(*Signals, *symptom) insight.Severity
	// applies says when the symptom counts. Otherwise it is suppressed: it is not even listed.
	applies func(*Signals) bool
}

func priorityOf(sym *symptom) int {
	for i := len(priorities) - 1; i >= 0; i-- { // the commonest are last
		if p := &priorities[i]; p.reason == sym.reason && p.verdict == sym.verdict {
			return i
		}
	}
	return -1
}

func always(*Signals) bool { return true }

// grade returns the symptoms that count, at most one for each verdict, the primary one first.
func grade(s *Signals, found []symptom) []symptom {
	graded := found[:0]
	for i := range found {
		sym := &found[i]
		sym.priority = priorityOf(sym)
		row := &priorities[sym.priority]
		if !row.applies(s) {
			continue
		}
		sym.severity = row.severity(s, sym)
		switch {
		case !sym.severity.NeedsAttention():
		case s.lossIsNear && !s.catchesUpInTime:
			sym.severity = insight.Critical
		case s.isPlanned(sym):
			sym.severity = insight.Notice
		case s.Visibility == insight.Recovering && sym.verdict.Traits().ClearsAfterOutage && !s.lossIsNear && sym.reason != taskFailed:
			sym.severity, sym.inGrace = insight.Notice, true
		}
		graded = append(graded, *sym)
	}
	raiseCause(graded)
	slices.SortFunc(graded, func(a, b symptom) int {
		return cmp.Or(cmp.Compare(b.rank(), a.rank()), cmp.Compare(a.priority, b.priority))
	})
	return firstOfEachVerdict(graded)
}

// raiseCause makes an unusual poll gap a warning once the member stalls or falls behind,
// so that the effect does not hide the cause.
func raiseCause(graded []symptom) {
	for i := range graded {
		cause := &graded[i]
		if cause.reason == notPolling && !cause.inGrace && slices.ContainsFunc(graded, func(effect symptom) bool {
			return (effect.verdict == insight.FallingBehind || effect.reason == ownerSilent) && effect.severity.NeedsAttention() && (effect.member == nil || effect.member == cause.member)
		}) {
			cause.severity = max(cause.severity, insight.Warning)
		}
	}
}

// rank treats warning and critical alike, so that a cause is not hidden by its worse effect.
func (sym *symptom) rank() int {
	switch {
	case sym.severity.NeedsAttention():
		return 3
	case sym.inGrace:
		return 2
	case sym.severity == insight.Notice:
		return 1
	}
	return 0
}

func firstOfEachVerdict(symptoms []symptom) []symptom {
	kept := symptoms[:0]
	for _, sym := range symptoms {
		if !slices.ContainsFunc(kept, func(k symptom) bool {
			return k.verdict == sym.verdict || sym.verdict == insight.Lagging && k.explainsBacklog()
		}) {
			kept = append(kept, sym)
		}
	}
	return kept
}

// explainsBacklog is true of the symptoms beside which lagging would say nothing new.
func (sym *symptom) explainsBacklog() bool {
	return sym.severity.NeedsAttention() || slices.Contains([]insight.Verdict{insight.Stalled, insight.FallingBehind, insight.NoMembers, insight.Rewound, insight.Paused}, sym.verdict)
}

func none(*Signals, *symptom) insight.Severity     { return insight.None }
func notice(*Signals, *symptom) insight.Severity   { return insight.Notice }
func warning(*Signals, *symptom) insight.Severity  { return insight.Warning }
func critical(*Signals, *symptom) insight.Severity { return insight.Critical }

func warningIf(condition bool) insight.Severity {
	if condition {
		return insight.Warning
	}
	return insight.Notice
}

func byBacklogAge(s *Signals, _ *symptom) insight.Severity {
	if s.Backlog.Behind.Value >= thresholds.BacklogCriticalAge {
		return insight.Critical
	}
	return warningIf(s.Backlog.Behind.Value >= thresholds.BacklogWarningAge)
}

func lossSeverity(s *Signals, _ *symptom) insight.Severity {
	if !s.Active { // it may be abandoned
		return insight.Notice
	}
	return insight.Critical
}

func evictionSeverity(s *Signals, sym *symptom) insight.Severity {
	switch {
	case sym.exit != s.latestEviction: // only the latest eviction needs attention
		return insight.Notice
	case s.backlogWithoutMembers():
		return insight.Critical
	case sym.verdict == insight.HeartbeatLost && s.since(sym.exit.At) > thresholds.HoldAfterEviction: // the others have taken over
		return insight.Notice
	case sym.exit.Flapping:
		return insight.Critical
	case sym.reason == stoppedOrCrashed:
		return byBacklogAge(s, sym)
	}
	return insight.Warning
}

func slowRebalanceSeverity(s *Signals, sym *symptom) insight.Severity {
	if s.since(sym.onset) < thresholds.StuckRebalance {
		return insight.Notice
	}
	return max(insight.Warning, byBacklogAge(s, sym))
}

func stormSeverity(s *Signals, sym *symptom) insight.Severity {
	series, flapping := &s.Membership.Rebalances, sym.member != nil
	return warningIf(flapping || s.eager && max(series.Rounds, series.Leaves) >= thresholds.CostlyStorm)
}

func openGapSeverity(_ *Signals, sym *symptom) insight.Severity {
	gap, limit := sym.member.Poll.Current.Value, sym.member.Poll.Limit
	return warningIf(reaches(gap, thresholds.OpenGapWarningShare, limit) || gap >= thresholds.OpenGapWarning ||
		!limit.Known() && gap >= thresholds.UnlimitedGapWarning)
}

func rewindSeverity(s *Signals, _ *symptom) insight.Severity {
	return warningIf(s.Backlog.Rewind.Remaining > 0 && s.Backlog.Behind.Value >= thresholds.BacklogWarningAge)
}

// outpacedSeverity stops at a warning, as the group still reads. It stays one when a rare
// commit makes the backlog younger for a while.
func outpacedSeverity(s *Signals, _ *symptom) insight.Severity {
	return warningIf(s.Backlog.Behind.Value >= thresholds.BacklogWarningAge || s.FellBehind.NeedsAttention())
}

func stallSeverity(s *Signals, sym *symptom) insight.Severity {
	p, m, timeout := sym.stall, sym.stall.owner, s.Backlog.StallTimeout
	certain := timeout.Confirmed || timeout.Learned && p.Waiting >= thresholds.CertainStallWait ||
		p.OpenTransaction || m != nil && m.RepeatsCommits || max(p.Behind.Value, p.Waiting) >= thresholds.CertainStallAge
	// A member that commits on no partition may be in one long poll, which its limit
	// allows, or dead, which its session timeout will soon show.
	mayBeInPoll := m != nil && !p.moving && !m.Polling && !p.OpenTransaction &&
		p.Waiting < min(max(timeseries.Scale(m.Poll.Limit.Value, thresholds.LongPollShare), m.Heartbeat.Limit.Value), thresholds.LongestExcusedPoll)
	mayBeMarker := p.Lag.Value == thresholds.PossibleMarkers && p.Lag.Figure().Bound == cluster.AtMost
	if !certain || p.early || mayBeInPoll || s.readerMayBeInPoll(p) || mayBeMarker || s.mayBeOneShort(p) {
		return insight.Notice
	}
	return max(insight.Warning, byBacklogAge(s, sym))
}
