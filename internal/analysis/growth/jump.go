package growth

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

const (
	jumpFactor = 3
	minJump    = 10 // records a second
	// jumpCooldown is the least time between reports, as a bursty topic jumps all the time.
	jumpCooldown = 30 * time.Minute
)

// jumpDetector notices when a topic's record rate leaves its usual level.
type jumpDetector struct {
	Usual    float64       // a moving average of the rate
	Watched  time.Duration // how long the rate has been observed
	JumpedAt time.Time
}

func (d *jumpDetector) observe(rate cluster.Figure[float64], tick timeseries.Tick) (from, to float64, jumped bool) {
	if rate.Evidence != cluster.Measured {
		return 0, 0, false
	}
	from, to = d.Usual, rate.Value
	d.Watched += tick.Observed()
	if d.Watched <= tick.RateWindow() { // so far the rate is itself the mean of the whole history
		d.Usual = to
		return 0, 0, false
	}
	d.Usual = to + (from-to)*timeseries.Decay(tick.Observed(), 10*tick.RateWindow())

	low, high := min(from, to), max(from, to)
	if high < jumpFactor*low || high-low < minJump || tick.Now.Sub(d.JumpedAt) < jumpCooldown {
		return 0, 0, false
	}
	d.JumpedAt = tick.Now
	return from, to, true
}
