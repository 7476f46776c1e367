package timeseries

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
)

// DecayingMax is the longest recent duration. It rises at once and falls slowly.
type DecayingMax struct {
	Longest time.Duration
	At      time.Time
}

// Value returns the maximum as it has decayed by now.
func (m DecayingMax) Value(now time.Time) time.Duration {
	if m.Longest == 0 {
		return 0
	}
	halfLife := max(thresholds.MinHalfLife, thresholds.HalfLifeFactor*m.Longest)
	return Scale(m.Longest, Decay(now.Sub(m.At), halfLife))
}

// Add records one more duration.
func (m *DecayingMax) Add(took time.Duration, now time.Time) {
	if took >= m.Value(now) {
		*m = DecayingMax{Longest: took, At: now}
	}
}
