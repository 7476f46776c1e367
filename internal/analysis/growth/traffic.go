package growth

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

const (
	jumpFactor   = 3
	smallestJump = 10 // records a second
	// A bursty topic jumps all the time, so it is reported once in this long.
	jumpQuiet = 30 * time.Minute
)

// traffic notices a topic's rate leaving its usual level.
type traffic struct {
	Usual    float64
	Watched  time.Duration
	JumpedAt time.Time
}

func (t *traffic) observe(rate cluster.Figure[float64], tick timeseries.Tick) (from, to float64, jumped bool) {
	if rate.Evidence != cluster.Measured {
		return 0, 0, false
	}
	from, to = t.Usual, rate.Value
	t.Watched += tick.Observed()
	if t.Watched <= tick.RateWindow() { // the rate is still the mean of all that was seen
		t.Usual = to
		return 0, 0, false
	}
	t.Usual = to + (from-to)*timeseries.Decay(tick.Observed(), 10*tick.RateWindow())

	low, high := min(from, to), max(from, to)
	if high < jumpFactor*low || high-low < smallestJump || tick.Now.Sub(t.JumpedAt) < jumpQuiet {
		return 0, 0, false
	}
	t.JumpedAt = tick.Now
	return from, to, true
}
