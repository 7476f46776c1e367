package membership

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/clientlib"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

const (
	fromCommits = "time between its commits, which it makes from its poll loop; accurate to about 5 s"
	needMetrics = "needs its client metrics: add its exporter to the scrape targets"
)

// peak is the worst recent value of a timer.
type peak struct {
	Value cluster.Figure[time.Duration]
	At    time.Time
}

func (p *peak) add(value cluster.Figure[time.Duration], now time.Time) {
	if !p.recent(now) || value.Value >= p.Value.Value {
		*p = peak{value, now}
	}
}

func (p *peak) recent(now time.Time) bool {
	return p.Value.Known() && now.Sub(p.At) <= max(thresholds.PeakMemory, thresholds.PeakMemoryFactor*p.Value.Value)
}

// worst returns the peak, or current where that is worse. An upper bound never
// hides a value that was really reached.
func (p *peak) worst(current cluster.Figure[time.Duration], now time.Time) (cluster.Figure[time.Duration], time.Time) {
	if p.recent(now) && (current.Value < p.Value.Value || current.Bound == cluster.AtMost) {
		return p.Value, p.At
	}
	return current, now
}

// timerHistory is what is remembered of a member's poll gaps and heartbeat ages.
type timerHistory struct {
	WorstGap, WorstHeartbeat peak
	UsualGap                 timeseries.DecayingMax
	// Unusual counts the gaps that were left out of UsualGap.
	Unusual   int
	UnusualAt time.Time
	// IdleGap is the last maximum that the client reported which was time blocked in
	// poll with nothing to read.
	IdleGap time.Duration
	// LastGap is the last gap that ended, and isNew is set if it did in this cycle.
	LastGap cluster.Figure[time.Duration]
	isNew   bool
}

// UnusualGap reports whether a poll gap is long, and far longer than the member's usual one.
func UnusualGap(gap, usual time.Duration) bool {
	return gap > max(thresholds.UnusualGap, thresholds.UnusualGapFactor*usual)
}

// addGap records a gap that has ended.
func (h *timerHistory) addGap(gap cluster.Figure[time.Duration], at time.Time) {
	h.LastGap, h.isNew = gap, gap != h.LastGap // a client repeats its maximum
	h.WorstGap.add(gap, at)
	if UnusualGap(gap.Value, h.UsualGap.Value(at)) {
		if h.isNew || gap.Evidence != cluster.Measured || at.Sub(h.UnusualAt) > max(gap.Value, thresholds.PeakMemory) {
			h.Unusual, h.UnusualAt = h.Unusual+1, at
		}
		if h.Unusual < thresholds.UnusualGapsToLearn {
			return
		}
		h.Unusual = 0
	}
	h.UsualGap.Add(gap.Value, at)
}

// timePolls fills in the poll gap, from the best source that the member has.
func (m *member) timePolls(r *Member, o *observation) {
	timing, history := &m.Timing, &m.History
	if o.Log == nil {
		timing.forgetPollEvidence()
	}
	r.Silence = m.silence(o)
	limit := m.pollLimit()
	limitsKnown := m.RebalanceTimeout.Known && (m.SessionTimeout.Known || m.DefaultSession.Known)
	if limitsKnown && !o.inClassicRebalance() && timing.ShowsPolls != showsNoPolls &&
		r.Silence > limit.Value+m.sessionLimit().Value+thresholds.EvictionSlack {
		timing.ruleOutPollLoop() // a hung or dead member would have been evicted by now
	}

	measured := r.Client != nil && r.Client.LastPoll.Known
	gap, ended := timing.finishCycle(m.backlog.behind)
	if ended && !measured && timing.ShowsPolls != showsNoPolls && !timing.withinInterval(gap) {
		history.addGap(cluster.Infer(gap, cluster.Exact, fromCommits), timing.LastCommit)
	}

	var current cluster.Figure[time.Duration]
	switch {
	case measured:
		current = m.measureGap(r, o)
		if current.Evidence == cluster.Measured && current.Bound == cluster.Exact {
			history.WorstGap.add(current, o.Now)
		}
	case o.inClassicRebalance():
		current.Basis = "members do not commit during a rebalance; " + needMetrics
	case timing.ShowsPolls == showsAllPolls, timing.ShowsPolls == showsBusyPolls && m.HasLag:
		current, r.Polling = m.inferGap(r.Silence, o)
	case m.unseenSinceGap(o):
		current.Basis = "it has not been seen to commit since Rackpulse began or resumed watching; the gap " + needMetrics
	case !timing.LastCommit.IsZero() && (m.HasLag || o.Now.Sub(timing.LastCommit) <= o.Interval+clientlib.AutoCommitInterval):
		bound := max(o.commitsReadTo().Sub(timing.LastCommit), timing.Gap)
		current = cluster.Infer(bound, cluster.AtMost, "its commits show that it makes progress, but not when it polls; the exact gap "+needMetrics)
	default:
		current.Basis = "it has had nothing to commit; the gap " + needMetrics
	}

	r.Poll = insight.Timer{Current: current, Cycle: current, Limit: limit, Member: m.Name}
	if history.isNew && history.LastGap.Value > current.Value {
		r.Poll.Cycle = history.LastGap
	}
	history.isNew = false
	r.Poll.Worst, r.WorstAt = history.WorstGap.worst(current, o.Now)
	r.UsualGap = history.UsualGap.Value(o.Now)
	m.countRecordsPerPoll(r)
}

// unseenSinceGap reports whether the member has done nothing since we last may have missed a commit.
func (m *member) unseenSinceGap(o *observation) bool {
	return !m.Timing.LastActive.After(o.watchedSince())
}

// inferGap takes the silence of a member that commits from its poll loop for its open poll gap.
func (m *member) inferGap(silence time.Duration, o *observation) (gap cluster.Figure[time.Duration], polling bool) {
	switch timing := &m.Timing; {
	case timing.withinInterval(silence):
		return cluster.Infer(silence, cluster.AtMost, "it commits only every "+human.Duration(timing.Interval)+"; the exact gap "+needMetrics), true
	case m.unseenSinceGap(o):
		return cluster.Infer(silence, cluster.AtLeast, "it commits from its poll loop, and has not committed since Rackpulse resumed watching"), false
	}
	return cluster.Infer(silence, cluster.Exact, fromCommits), silence <= thresholds.PollingSilence
}

// measureGap reads the client's own figures. They include time blocked inside
// poll, so they are true gaps only as far as there was something to read.
func (m *member) measureGap(r *Member, o *observation) cluster.Figure[time.Duration] {
	const source = "the client's own poll metrics"
	timing, history := &m.Timing, &m.History
	busyFor := o.Now.Sub(m.CaughtUp.Add(-o.Interval))
	// Records that it has read look unread until its timer commits them.
	awaitsTimer := func(gap time.Duration) bool { return history.IdleGap > 0 && timing.withinInterval(gap) }

	// The client repeats its maximum for a minute, so a long one is judged only once.
	if gap, ok := r.Client.PollGapMax.Get(); ok && gap != history.IdleGap {
		hadLag := m.HasLag || m.CaughtUp.Before(o.Previous) && m.Since.Before(o.Now)
		// Only Java counts time blocked in poll. Other libraries' gaps come from the recipes, which leave it out.
		withoutWaits := r.Client.Library != "" && r.Client.Library != cluster.Java && !clientlib.Of(r.Client.Library).OnJava
		if gap <= thresholds.ShortGap || withoutWaits || hadLag && gap <= busyFor && !awaitsTimer(gap) {
			history.addGap(cluster.Measure(gap, source), r.Client.At)
		} else if gap != history.WorstGap.Value.Value {
			history.IdleGap = gap
		}
	}

	gap := r.Client.LastPoll.Value
	r.Polling = gap <= thresholds.PollingGap
	blocked := !m.HasLag || gap > busyFor
	commitMayBeMissed := m.unseenSinceGap(o) && r.Silence <= max(timing.Interval, thresholds.PollingSilence)
	if timing.ShowsPolls == showsAllPolls && !commitMayBeMissed { // it commits while it is blocked in poll, and not while its handler runs
		began := r.Client.At.Add(-gap)
		blocked = timing.LastCommit.After(began.Add(thresholds.CommitSlack))
		if blocked && r.Silence > max(timing.Interval, clientlib.AutoCommitInterval)+clientlib.AutoCommitInterval {
			return cluster.Infer(r.Silence, cluster.Exact, fromCommits)
		}
		blocked = blocked || !m.HasLag && gap <= thresholds.IdlePollGap
	}
	if !r.Polling && (blocked || awaitsTimer(gap)) {
		return cluster.Figure[time.Duration]{
			Value: gap, Evidence: cluster.Measured, Bound: cluster.AtMost,
			Basis: source + ", which include time blocked in poll with nothing to read",
		}
	}
	return cluster.Measure(gap, source)
}
