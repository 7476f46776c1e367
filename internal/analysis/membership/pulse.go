package membership

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// proxy says how far a member's commits stand for its polls.
type proxy uint8

const (
	noProxy proxy = iota
	// busyProxy commits from its poll loop, at least when there are records.
	busyProxy
	// fullProxy commits from its poll loop even when nothing has changed.
	fullProxy
)

const (
	// habitRounds is how many commits in a row make a habit.
	habitRounds = 2
	// slowTimer is a time between commits that the default timer does not explain.
	slowTimer = AutoCommitInterval + 2*time.Second
)

// commitTiming is the beat of one member's commits.
type commitTiming struct {
	// Sign is the last sign of its poll loop: a commit, a join or a rebalance.
	Sign   time.Time
	Commit time.Time
	Epoch  cluster.Maybe[int32] // the group's, at Commit
	// Resighted is when it was last seen again after being out of sight.
	Resighted time.Time
	// Gap and Advance are the time and records between its last two commits. Gap
	// leaves out time in which it had nothing to commit.
	Gap     time.Duration
	Advance int64
	// Timer is the shortest time between commits with which it has kept up. A
	// silence no longer than that is its commit interval, not a poll gap.
	Timer time.Duration

	Proxy proxy
	// Timed is set once it has committed at the auto-commit interval.
	Timed bool
	// Disproved is set once it has outlived a silence that no poll loop could.
	Disproved bool
	// The streaks of commits that repeated some offset, repeated all, and were timed.
	Repeats, IdleRepeats, OnTime int

	// What only the present look shows.
	gained bool // it was given a partition
	// Of the silences that ended: the longest that it owed a commit for, and the
	// shortest in all.
	longest, shortest cluster.Maybe[time.Duration]
}

// interrupt restarts the silence, which something other than the member explains.
func (p *commitTiming) interrupt(at time.Time) {
	if at.After(p.Sign) {
		p.Sign = at
	}
}

// hear takes in one commit request.
func (m *member) hear(r round, l *observation) {
	p := &m.Pulse
	interrupted := p.Sign.After(p.Commit) || l.Log != nil && l.Log.Since.After(p.Commit) ||
		l.stopsTheWorld() && (l.rounds > 0 || l.paused())
	sinceCommit, owed := r.at.Sub(p.Commit), m.owedSince(l)
	sameEpoch := p.Epoch == l.Epoch
	p.Commit, p.Epoch = r.at, l.Epoch
	p.interrupt(r.at)
	if interrupted {
		return
	}
	p.Gap, p.Advance = max(r.at.Sub(owed), 0), r.advance
	p.longest = cluster.Some(max(p.longest.Value, p.Gap))
	if !p.shortest.Known || sinceCommit < p.shortest.Value {
		p.shortest = cluster.Some(sinceCommit)
	}
	if l.Log == nil || p.Disproved || m.commitsInBackground() {
		return
	}

	const jitter = 250 * time.Millisecond
	streak(&p.Repeats, r.repeated)
	streak(&p.IdleRepeats, !r.moved)
	streak(&p.OnTime, sinceCommit > AutoCommitInterval-jitter && sinceCommit < AutoCommitInterval+6*jitter)
	p.Timed = p.Timed || p.OnTime >= habitRounds
	switch {
	case p.IdleRepeats >= habitRounds:
		p.Proxy = fullProxy
	case p.Repeats >= habitRounds, p.Timed && m.library() == cluster.Java:
		p.Proxy = max(p.Proxy, busyProxy)
	}

	// A KIP-848 member keeps its id when it is evicted; only the epoch tells.
	if m.Rebalance.Known && p.Gap > m.Rebalance.Value+AutoCommitInterval && sameEpoch {
		p.disprove()
	}
}

// longestGap takes in the gaps that ended in this look, and returns the longest.
// behind is the age of the member's backlog: after a slow poll it is as old as
// that poll was long, and after a timer's commit it is fresh.
func (p *commitTiming) longestGap(behind time.Duration) (longest time.Duration, ended bool) {
	gap := p.shortest.Value
	if keptUp := behind < gap*4/5 || gap <= slowTimer; gap > 0 && keptUp && (p.Timer == 0 || gap < p.Timer) {
		p.Timer = gap
	}
	longest, ended = p.longest.Get()
	p.longest, p.shortest = cluster.Maybe[time.Duration]{}, cluster.Maybe[time.Duration]{}
	return longest, ended
}

// withinTimer reports whether a member that commits rarely would be silent that
// long anyway.
func (p *commitTiming) withinTimer(gap time.Duration) bool {
	return p.Timer > slowTimer && gap <= p.Timer+AutoCommitInterval
}

func (p *commitTiming) disprove() { p.Proxy, p.Disproved = noProxy, true }

func streak(n *int, goesOn bool) {
	if *n++; !goesOn {
		*n = 0
	}
}

// owedSince returns the time from which the member's silence is its own doing.
func (m *member) owedSince(l *observation) time.Time {
	since := m.Pulse.Sign
	if l.Log != nil {
		since = latest(since, l.Log.Since)
	}
	if m.Pulse.Proxy != fullProxy {
		since = latest(since, m.CaughtUp)
	}
	return since
}

// quiet returns how long a commit has been owed. It stops where the reading of
// the offsets topic has, so that our own backlog is nobody's silence.
func (m *member) quiet(l *observation) time.Duration {
	if !m.Backlog && m.Pulse.Proxy != fullProxy || len(m.assigned) == 0 && !l.paused() {
		return 0
	}
	return max(l.heardUntil().Sub(m.owedSince(l)), 0)
}

func (p *commitTiming) lastCommit(l *observation) cluster.Figure[time.Duration] {
	ago := max(l.Now.Sub(p.Commit), 0)
	switch {
	case p.Commit.IsZero():
		return cluster.Missing[time.Duration]("none seen since it joined or Rackpulse began to watch")
	case l.Log == nil:
		return cluster.Infer(ago, cluster.Exact, "when an offset was last seen to move, to the nearest collection")
	case l.Now.Sub(l.Log.ReadTo) > l.Interval:
		return cluster.Infer(ago, cluster.AtMost, "the offsets topic has not been read to its end")
	}
	return cluster.Measure(ago, "its latest commit in the offsets topic")
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
