package lag

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// totals counts the records that were written to a group's partitions and read
// from them. Unlike lag, it does not jump with a reset or a new partition.
type totals struct{ Produced, Consumed int64 }

// followFlow records a cycle's movement, and fills in the report's rates and trend.
func (t *Tracker) followFlow(r *Report, s *partitionScan) {
	if !r.Records.Known() {
		return
	}
	tick, slow := s.tick, s.slow
	t.addFlow(s.moved, tick.Now)

	commitInterval := t.Stats.interval(tick)
	if !t.Outpaced && !slow.outpaced { // a member that drains its partitions in turn also commits slowly
		slow = slowCommits{}
	}
	// The window reaches back over a slow commit, or the group would seem to read nothing in between.
	window := min(max(tick.RateWindow(), thresholds.RateCommits*commitInterval, slow.span), t.Totals.Span())
	if window == 0 {
		step := insight.NeedsSecondCollection.String()
		r.ProduceRate, r.ConsumeRate = cluster.Missing[float64](step), cluster.Missing[float64](step)
		r.CatchUp = cluster.Missing[time.Duration](step)
		return
	}
	produced, consumed := t.between(window, 0)
	r.ProduceRate = cluster.Measure(produced/window.Seconds(), "growth of the end offsets")
	r.ConsumeRate = cluster.Measure(consumed/window.Seconds(), "growth of the committed offsets")
	if t.AdvancedAt.IsZero() && r.Records.Value > 0 && window < thresholds.ZeroRateWindow {
		r.ConsumeRate = cluster.Missing[float64]("no commit has been seen yet")
	}

	// noise is the change in lag that the timing of commits explains.
	noise := r.ProduceRate.Value * commitInterval.Seconds()
	shrinking := consumed-produced > noise && !slow.lagGrew
	old := r.Behind.Value > NormalAge(commitInterval, tick.Interval) || s.committedLate
	caughtUp := r.Behind.Known() && r.Behind.Bound == cluster.Exact && !old
	steady := t.Outpaced && t.Totals.Span() >= thresholds.LongTrendWindow && !slow.lagGrew && !t.grewOver(thresholds.LongTrendWindow, noise, 0)
	stillOutpaced := t.Outpaced && !caughtUp && !steady
	growsByCommit := slow.outpaced && (old || r.Behind.Value > timeseries.Scale(commitInterval, thresholds.SlowCommitFactor))
	t.Outpaced = !shrinking && (stillOutpaced || growsByCommit || r.StallTimeout.Learned && t.growing(r.Behind.Value, commitInterval, noise))
	r.Outpaced = t.Outpaced

	switch {
	case r.Incomplete:
		r.CatchUp = cluster.Missing[time.Duration](partlyUnread)
	case caughtUp && !t.Outpaced:
		r.CatchUp = cluster.Infer[time.Duration](0, cluster.Exact, "no further behind than the time between its commits")
	case shrinking:
		gain := r.ConsumeRate.Value - r.ProduceRate.Value
		r.CatchUp = cluster.Infer(timeseries.Seconds(float64(r.Records.Value)/gain), cluster.Exact, "the backlog divided by the rate at which it shrinks")
	default:
		r.CatchUp = cluster.Missing[time.Duration]("never at this rate: the backlog is not shrinking")
	}
}

func (t *Tracker) addFlow(moved totals, now time.Time) {
	switch {
	case len(t.Totals.Points) == 0:
		t.Totals.Add(now, moved)
	case moved == totals{}:
		t.Totals.Extend(now, func(a, b totals) bool { return a == b })
	default:
		last := t.Totals.Last().Value
		t.Totals.Add(now, totals{last.Produced + moved.Produced, last.Consumed + moved.Consumed})
	}
}

// growing reports whether the backlog keeps growing. It looks back as far as the
// backlog is old, so that a single burst is seen only while it drains. Growth is first
// reported when every part of that window shows it, and then for as long as the whole does.
func (t *Tracker) growing(behind, commitInterval time.Duration, noise float64) bool {
	shortest := max(thresholds.MinTrendWindow, thresholds.TrendCommits*commitInterval)
	if behind < timeseries.Scale(shortest, thresholds.MinAgeShare) || behind < thresholds.MinAgeCommits*commitInterval || t.Totals.Span() < shortest {
		return false
	}
	return t.grewOver(min(max(behind, shortest), t.Totals.Span()), noise, thresholds.MinShortfall) ||
		behind >= thresholds.OldBacklog && t.grewOver(min(thresholds.LongTrendWindow, t.Totals.Span()), noise, 0)
}

func (t *Tracker) grewOver(window time.Duration, noise, shortfall float64) bool {
	if produced, consumed := t.between(window, 0); produced-consumed <= noise+shortfall*produced {
		return false
	}
	if t.Outpaced {
		return true
	}
	for part := range thresholds.TrendParts {
		end := time.Duration(part) * window / thresholds.TrendParts
		if produced, consumed := t.between(end+window/thresholds.TrendParts, end); produced <= consumed {
			return false
		}
	}
	return true
}

// between returns the records that were written and read from one age to a younger one.
func (t *Tracker) between(from, to time.Duration) (produced, consumed float64) {
	at := func(age time.Duration) (produced, consumed float64) {
		a, b, fraction := t.Totals.Around(age)
		return timeseries.Interpolate(a.Produced, b.Produced, fraction), timeseries.Interpolate(a.Consumed, b.Consumed, fraction)
	}
	producedFrom, consumedFrom := at(from)
	producedTo, consumedTo := at(to)
	return producedTo - producedFrom, consumedTo - consumedFrom
}
