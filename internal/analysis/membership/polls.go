package membership

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

const (
	fromCommits = "time between its commits, which it makes from its poll loop; good to about 5 s"
	needMetrics = "needs its client metrics: add its exporter to the scrape targets"
	// peakMemory is how long a worst value is held, at least.
	peakMemory = 2 * time.Minute
)

// peak is the worst recent value of a timer.
type peak struct {
	Value cluster.Figure[time.Duration]
	At    time.Time
}

func (p *peak) offer(value cluster.Figure[time.Duration], now time.Time) {
	if !p.held(now) || value.Value >= p.Value.Value {
		*p = peak{value, now}
	}
}

// held keeps a long gap in view until the next one like it would have ended.
func (p *peak) held(now time.Time) bool {
	return p.Value.Known() && now.Sub(p.At) <= max(peakMemory, 2*p.Value.Value)
}

// worst returns the peak, or current where that is worse. An upper bound never
// hides a value that was really reached.
func (p *peak) worst(current cluster.Figure[time.Duration], now time.Time) (cluster.Figure[time.Duration], time.Time) {
	if p.held(now) && (current.Value < p.Value.Value || current.Bound == cluster.AtMost) {
		return p.Value, p.At
	}
	return current, now
}

// polls is what is remembered of a member's timers.
type polls struct {
	WorstGap, WorstHeartbeat peak
	Usual                    timeseries.DecayingMax
	// Blocked is the last reported maximum that was put down to an empty topic.
	Blocked time.Duration
	// Latest is the last gap that ended, and fresh is set if it did in this look.
	Latest cluster.Figure[time.Duration]
	fresh  bool
}

// complete takes in a gap that has ended.
func (p *polls) complete(gap cluster.Figure[time.Duration], at time.Time) {
	p.Latest, p.fresh = gap, gap != p.Latest // a client repeats its maximum
	p.WorstGap.offer(gap, at)
	p.Usual.Add(gap.Value, at)
}

// timePolls fills in the poll gap, from the best source that the member has.
func (m *member) timePolls(r *Member, l *observation, behind time.Duration) {
	r.Quiet = m.quiet(l)
	limit, session := m.pollLimit(), m.sessionLimit()
	if m.Rebalance.Known && (m.Session.Known || m.DefaultSession.Known) && !l.paused() &&
		r.Quiet > limit.Value+session.Value+2*AutoCommitInterval && m.Pulse.Proxy != noProxy {
		m.Pulse.disprove() // hung or dead, it would be out of the group by now
	}

	measured := r.Client != nil && r.Client.LastPoll.Known
	if gap, ended := m.Pulse.longestGap(behind); ended && !measured && m.Pulse.Proxy != noProxy && !m.Pulse.withinTimer(gap) {
		m.Polls.complete(cluster.Infer(gap, cluster.Exact, fromCommits), m.Pulse.Commit)
	}

	var current cluster.Figure[time.Duration]
	switch {
	case measured:
		if current = m.measureGap(r, l); current.Evidence == cluster.Measured && current.Bound == cluster.Exact {
			m.Polls.WorstGap.offer(current, l.Now)
		}
	case l.paused():
		current.Basis = "members do not commit during a rebalance; " + needMetrics
	case m.Pulse.Proxy == fullProxy, m.Pulse.Proxy == busyProxy && m.Backlog:
		current = cluster.Infer(r.Quiet, cluster.Exact, fromCommits)
		if m.Pulse.withinTimer(r.Quiet) {
			current = cluster.Infer(r.Quiet, cluster.AtMost, "it commits only every "+human.Duration(m.Pulse.Timer)+"; the true gap "+needMetrics)
		}
		r.Polling = r.Quiet <= 2*AutoCommitInterval || m.Pulse.withinTimer(r.Quiet)
	case !m.Pulse.Commit.IsZero() && (m.Backlog || l.Now.Sub(m.Pulse.Commit) <= l.Interval+AutoCommitInterval):
		gap := max(l.heardUntil().Sub(m.Pulse.Commit), m.Pulse.Gap)
		current = cluster.Infer(gap, cluster.AtMost, "its commits show progress only; the true gap "+needMetrics)
	default:
		current.Basis = "it has had nothing to commit; the gap " + needMetrics
	}

	r.Poll = insight.Timer{Current: current, Cycle: current, Limit: limit, Member: m.Name}
	if m.Polls.fresh && m.Polls.Latest.Value > current.Value {
		r.Poll.Cycle = m.Polls.Latest
	}
	m.Polls.fresh = false
	r.Poll.Worst, r.WorstAt = m.Polls.WorstGap.worst(current, l.Now)
	r.UsualGap = m.Polls.Usual.Value(l.Now)
	m.countRecordsPerPoll(r)
}

// measureGap reads the client's own figures. They include time blocked inside
// poll, so they are true gaps only as far as there was something to read.
func (m *member) measureGap(r *Member, l *observation) cluster.Figure[time.Duration] {
	const source = "the client's own poll metrics"
	busyFor := l.Now.Sub(m.CaughtUp.Add(-l.Interval))
	// Records that it has read look unread until its timer commits them.
	awaitsTimer := func(gap time.Duration) bool { return m.Polls.Blocked > 0 && m.Pulse.withinTimer(gap) }

	// The client repeats its maximum for a minute, so a long one is judged once.
	if gap, ok := r.Client.PollGapMax.Get(); ok && gap != m.Polls.Blocked {
		hadBacklog := m.Backlog || m.CaughtUp.Before(l.Previous) && m.Since.Before(l.Now)
		if gap <= AutoCommitInterval || hadBacklog && gap <= busyFor && !awaitsTimer(gap) {
			m.Polls.complete(cluster.Measure(gap, source), r.Client.At)
		} else if gap != m.Polls.WorstGap.Value.Value {
			m.Polls.Blocked = gap
		}
	}

	gap := r.Client.LastPoll.Value
	r.Polling = gap <= AutoCommitInterval
	blocked := !m.Backlog || gap > busyFor
	if m.Pulse.Proxy == fullProxy { // it commits while it is blocked, and only then
		began := r.Client.At.Add(-gap)
		blocked = m.Pulse.Commit.After(began.Add(2 * time.Second))
		if blocked && r.Quiet > max(m.Pulse.Timer, AutoCommitInterval)+AutoCommitInterval {
			return cluster.Infer(r.Quiet, cluster.Exact, fromCommits)
		}
		blocked = blocked || !m.Backlog && gap <= 2*AutoCommitInterval
	}
	if !r.Polling && (blocked || awaitsTimer(gap)) {
		return cluster.Figure[time.Duration]{
			Value: gap, Evidence: cluster.Measured, Bound: cluster.AtMost,
			Basis: source + ", which include time blocked in poll with nothing to read",
		}
	}
	return cluster.Measure(gap, source)
}

// countRecordsPerPoll needs either polls so slow that each one commits, or the
// client's own mean gap.
func (m *member) countRecordsPerPoll(r *Member) {
	p := &m.Pulse
	r.RecordsPerPoll = cluster.Missing[float64](needMetrics)
	if p.Advance == 0 || p.Gap <= 0 {
		return
	}
	const margin = 2 * time.Second
	longPolls := r.Poll.Worst.Bound == cluster.Exact && r.Poll.Worst.Value > p.Gap-margin
	switch {
	case p.Gap > slowTimer && longPolls:
		r.RecordsPerPoll = cluster.Infer(float64(p.Advance), cluster.Exact, "the advance of its last commit, at one commit a poll")
		r.RecordTime = cluster.Some(p.Gap / time.Duration(p.Advance))
	case r.Client != nil && r.Client.PollGapAvg.Known:
		perPoll := float64(p.Advance) * r.Client.PollGapAvg.Value.Seconds() / p.Gap.Seconds()
		r.RecordsPerPoll = cluster.Infer(perPoll, cluster.Exact, "its commit rate times its mean poll gap")
		if p.Gap < r.Client.PollGapAvg.Value { // commits this close may be a burst, between polls that find nothing
			r.RecordsPerPoll.Bound = cluster.AtMost
		}
	}
}
