package membership

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/clientlib"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// pollEvidence says when a member's commits show that it polls.
type pollEvidence uint8

const (
	showsNoPolls   pollEvidence = iota
	showsBusyPolls              // it commits from its poll loop, at least when it has read records
	showsAllPolls               // it commits from its poll loop even when no offset has changed
)

// longestDefaultInterval is the longest time between commits that the default timer explains.
const longestDefaultInterval = clientlib.AutoCommitInterval + thresholds.CommitSlack

// commitTiming records when and how often a member commits.
type commitTiming struct {
	// LastActive is the last evidence that it polls: a commit, a join or a rebalance.
	LastActive time.Time
	// MaybeActive is the last move of an offset that it may or may not have caused.
	MaybeActive time.Time
	LastCommit  time.Time
	Epoch       cluster.Maybe[int32] // the group's, at LastCommit
	// Gap and Advance are the time and records between its last two commits. Gap
	// leaves out time in which it had nothing to commit.
	Gap     time.Duration
	Advance int64
	// Interval is the shortest time between commits with which it has kept up. A
	// silence no longer than that is its commit interval, not a poll gap.
	Interval time.Duration

	ShowsPolls pollEvidence
	// OnDefaultTimer is set once it has committed at the default auto-commit interval.
	OnDefaultTimer bool
	// NotFromPollLoop is set once it has stayed a member through a silence longer than
	// its poll limit, which proves that it polls without committing.
	NotFromPollLoop bool
	// How many commits in a row repeated some offset, repeated all, and came on the default timer.
	Repeats, IdleRepeats, OnTime int

	// Of the gaps between commits that ended in this cycle: the longest Gap, and the
	// shortest time in all.
	longest, shortest cluster.Maybe[time.Duration]
}

// markActive starts the member's silence anew, as when a rebalance explains it so far.
func (t *commitTiming) markActive(at time.Time) { t.LastActive = latest(t.LastActive, at) }

func (m *member) recordCommit(r commitRequest, o *observation) {
	t, library := &m.Timing, m.library()
	if library.BackgroundCommitInterval > 0 && !r.moved { // its timer goes on while its handler hangs
		return
	}
	interrupted := t.LastActive.After(t.LastCommit) || !t.LastCommit.After(o.watchedSince()) ||
		o.classic() && (o.rebalances > 0 || o.inClassicRebalance())
	sinceCommit, due := r.at.Sub(t.LastCommit), m.commitDueSince(o)
	sameEpoch := t.Epoch == o.Epoch
	t.LastCommit, t.Epoch = r.at, o.Epoch
	t.markActive(r.at)
	if interrupted {
		return
	}
	t.Gap, t.Advance = max(r.at.Sub(due), 0), r.advance
	t.longest = cluster.Some(max(t.longest.Value, t.Gap))
	if !t.shortest.Known || sinceCommit < t.shortest.Value {
		t.shortest = cluster.Some(sinceCommit)
	}
	if o.Log == nil || t.NotFromPollLoop || library.BackgroundCommitInterval > 0 {
		return
	}

	offTimer := sinceCommit - clientlib.AutoCommitInterval
	t.Repeats = extendRun(t.Repeats, r.repeated)
	t.IdleRepeats = extendRun(t.IdleRepeats, !r.moved)
	t.OnTime = extendRun(t.OnTime, -thresholds.TimerEarly < offTimer && offTimer < thresholds.TimerLate)
	t.OnDefaultTimer = t.OnDefaultTimer || t.OnTime >= thresholds.PatternCommits
	switch {
	case t.IdleRepeats >= thresholds.PatternCommits:
		t.ShowsPolls = showsAllPolls
	case t.Repeats >= thresholds.PatternCommits, t.OnDefaultTimer && library.CommitsInPoll:
		t.ShowsPolls = max(t.ShowsPolls, showsBusyPolls)
	}

	// A KIP-848 member keeps its id when it is evicted, so only the epoch shows that it stayed.
	if m.RebalanceTimeout.Known && t.Gap > m.RebalanceTimeout.Value+clientlib.AutoCommitInterval && sameEpoch {
		t.ruleOutPollLoop()
	}
}

func extendRun(length int, continues bool) int {
	if continues {
		return length + 1
	}
	return 0
}

// forgetPollEvidence is for when commits that repeat an offset cannot be seen.
func (t *commitTiming) forgetPollEvidence() {
	t.ShowsPolls, t.Repeats, t.IdleRepeats, t.OnTime = showsNoPolls, 0, 0, 0
}

func (t *commitTiming) ruleOutPollLoop() { t.ShowsPolls, t.NotFromPollLoop = showsNoPolls, true }

// finishCycle learns Interval from the gaps that ended in this cycle, and returns the
// longest of them. behind is the age of the member's oldest unread record.
func (t *commitTiming) finishCycle(behind time.Duration) (longest time.Duration, ended bool) {
	gap := t.shortest.Value
	keptUp := behind < timeseries.Scale(gap, thresholds.KeptUpShare) || gap <= longestDefaultInterval
	if gap > 0 && keptUp && (t.Interval == 0 || gap < t.Interval) {
		t.Interval = gap
	}
	longest, ended = t.longest.Get()
	t.longest, t.shortest = cluster.Maybe[time.Duration]{}, cluster.Maybe[time.Duration]{}
	return longest, ended
}

// withinInterval reports whether the member commits so rarely that it would be silent
// that long anyway.
func (t *commitTiming) withinInterval(gap time.Duration) bool {
	return t.Interval > longestDefaultInterval && gap <= t.Interval+clientlib.AutoCommitInterval
}

// commitDueSince returns the time since which the member has had a reason to commit,
// and we would have seen it do so.
func (m *member) commitDueSince(o *observation) time.Time {
	since := latest(m.Timing.LastActive, o.watchedSince())
	if m.Timing.ShowsPolls != showsAllPolls {
		since = latest(since, m.CaughtUp)
	}
	return since
}

// silence returns how long a commit has been due. It ends where our reading of the
// offsets topic does, so that our own lag there is not counted against the member.
func (m *member) silence(o *observation) time.Duration {
	if !m.HasLag && m.Timing.ShowsPolls != showsAllPolls || len(m.assigned) == 0 && !o.inClassicRebalance() {
		return 0
	}
	return max(o.commitsReadTo().Sub(m.commitDueSince(o)), 0)
}

func (t *commitTiming) sinceLastCommit(o *observation) cluster.Figure[time.Duration] {
	ago := max(o.Now.Sub(t.LastCommit), 0)
	switch {
	case t.LastCommit.IsZero():
		return cluster.Missing[time.Duration]("none seen since it joined or Rackpulse began to watch")
	case t.LastCommit.Before(o.watchedSince()):
		return cluster.Infer(ago, cluster.AtMost, "Rackpulse may have missed later commits")
	case o.Log == nil:
		return cluster.Infer(ago, cluster.Exact, "when an offset was last seen to move, to the nearest collection")
	}
	return cluster.Measure(ago, "its latest commit in the offsets topic")
}

// commitGap is how long the member can work without a commit showing it.
func (m *member) commitGap(o *observation) time.Duration {
	gap := max(m.Timing.Gap, thresholds.MinCommitGap, m.library().CommitInterval)
	if m.Timing.Gap == 0 {
		gap = max(gap, clientlib.AutoCommitInterval)
	}
	if o.Log == nil {
		gap = max(gap, o.Interval)
	}
	return gap
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
