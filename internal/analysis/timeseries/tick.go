// Package timeseries holds the bounded histories and the time arithmetic with which
// analysis carries state from one snapshot to the next.
package timeseries

import (
	"math"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
)

// Tick is the step from one observation of something to the next.
type Tick struct {
	Now      time.Time
	Previous time.Time // zero at the first observation
	Interval time.Duration
}

// Continuous reports whether Now follows Previous without a gap. It is false after
// a restart, an outage or a step of the clock.
func (t Tick) Continuous() bool {
	gap := t.Now.Sub(t.Previous)
	return gap > 0 && gap <= thresholds.GapIntervals*t.Interval+thresholds.GapSlack
}

// Observed returns the time since Previous, or zero after a gap. A duration that is
// summed from it therefore leaves out the time in which nothing was observed.
func (t Tick) Observed() time.Duration {
	if !t.Continuous() {
		return 0
	}
	return t.Now.Sub(t.Previous)
}

// RateWindow is the span that rates are averaged over.
func (t Tick) RateWindow() time.Duration {
	return max(thresholds.MinRateWindow, thresholds.RateIntervals*t.Interval)
}

// Decay returns the weight that is left after age.
func Decay(age, halfLife time.Duration) float64 {
	return math.Exp2(-float64(max(age, 0)) / float64(halfLife))
}

// Scale multiplies a duration by a fraction, to the nearest nanosecond.
func Scale(d time.Duration, by float64) time.Duration {
	return time.Duration(math.Round(float64(d) * by))
}

// Seconds converts to a duration, stopping at a century so that it cannot overflow.
func Seconds(s float64) time.Duration {
	const century = 100 * 365 * 24 * 3600
	return time.Duration(min(s, century) * float64(time.Second))
}
