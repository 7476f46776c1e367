package lag

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

const (
	// A backlog younger than this is not called growing, whatever it does.
	youngBacklog = 15 * time.Second
	oldBacklog   = 5 * time.Minute
	longestTrend = 30 * time.Minute
)

// totals counts the records that were written to a group's partitions and read
// from them. Unlike lag, it does not jump with a reset or a new partition.
type totals struct{ Produced, Consumed int64 }

// followFlow adds a cycle's movement, and fills in the report's rates and trend.
func (t *Tracker) followFlow(r *Report, moved totals, tick timeseries.Tick) {
	if !r.Records.Known() {
		return
	}
	t.addFlow(moved, tick.Now)

	// Rates must span a few commits, or they show when the group commits and not
	// how fast it reads.
	sawtooth := max(t.Rhythm.Sawtooth.Value(tick.Now), tick.Interval)
	window := min(max(tick.RateWindow(), 3*sawtooth), t.Flow.Span())
	if window == 0 {
		const step = "needs a second collection"
		r.ProduceRate, r.ConsumeRate = cluster.Missing[float64](step), cluster.Missing[float64](step)
		r.CatchUp = cluster.Missing[time.Duration](step)
		return
	}
	produced, consumed := t.between(tick.Now.Add(-window), tick.Now)
	r.ProduceRate = cluster.Measure(produced/window.Seconds(), "growth of the end offsets")
	r.ConsumeRate = cluster.Measure(consumed/window.Seconds(), "advance of the commits")
	if t.AdvancedAt.IsZero() && r.Records.Value > 0 && window < leastPatience {
		r.ConsumeRate = cluster.Missing[float64]("no commit has been seen yet")
	}

	// noise is the swing in lag that the timing of commits explains.
	noise := r.ProduceRate.Value * sawtooth.Seconds()
	shrinking := consumed-produced > noise
	t.Outpaced = !shrinking && t.Rhythm.learned() && t.growing(r.Behind.Value, sawtooth, noise, tick.Now)
	r.Outpaced = t.Outpaced

	switch {
	case r.Records.Bound == cluster.AtLeast:
		r.CatchUp = cluster.Missing[time.Duration](partlyUnread)
	case r.Behind.Known() && r.Behind.Bound == cluster.Exact && r.Behind.Value <= max(youngBacklog, 2*sawtooth) && !t.Outpaced:
		r.CatchUp = cluster.Infer[time.Duration](0, cluster.Exact, "no further behind than the time between its commits")
	case shrinking:
		gain := r.ConsumeRate.Value - r.ProduceRate.Value
		r.CatchUp = cluster.Infer(timeseries.Seconds(float64(r.Records.Value)/gain), cluster.Exact, "the backlog over the rate at which it shrinks")
	default:
		r.CatchUp = cluster.Missing[time.Duration]("never at this rate: the backlog is not shrinking")
	}
}

func (t *Tracker) addFlow(moved totals, now time.Time) {
	switch {
	case len(t.Flow) == 0:
		t.Flow.Add(now, moved)
	case moved == totals{}:
		t.Flow.Extend(now, func(a, b totals) bool { return a == b })
	default:
		last := t.Flow.Last().Value
		t.Flow.Add(now, totals{last.Produced + moved.Produced, last.Consumed + moved.Consumed})
	}
}

// growing looks back as far as the backlog is old. A burst is then seen only
// draining, and a steady shortfall only growing. It takes growth in each third of
// that time to begin, and growth overall to go on.
func (t *Tracker) growing(behind, sawtooth time.Duration, noise float64, now time.Time) bool {
	shortest := max(2*youngBacklog, 3*sawtooth)
	if behind < shortest/2 || behind < 2*sawtooth || t.Flow.Span() < shortest {
		return false
	}
	window := min(max(behind, shortest), t.Flow.Span())
	smallestShortfall := 0.02
	if behind >= oldBacklog { // a slow drift, or one hot partition among many
		window, smallestShortfall = min(longestTrend, t.Flow.Span()), 0
	}
	if produced, consumed := t.between(now.Add(-window), now); produced-consumed <= noise+smallestShortfall*produced {
		return false
	}
	if t.Outpaced {
		return true
	}
	for third := range 3 {
		end := now.Add(time.Duration(-third) * window / 3)
		if produced, consumed := t.between(end.Add(-window/3), end); produced <= consumed {
			return false
		}
	}
	return true
}

func (t *Tracker) between(from, to time.Time) (produced, consumed float64) {
	at := func(when time.Time) (produced, consumed float64) {
		a, b, fraction := t.Flow.Around(when)
		return timeseries.Interpolate(a.Produced, b.Produced, fraction), timeseries.Interpolate(a.Consumed, b.Consumed, fraction)
	}
	producedFrom, consumedFrom := at(from)
	producedTo, consumedTo := at(to)
	return producedTo - producedFrom, consumedTo - consumedFrom
}
