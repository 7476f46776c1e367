// Package timeseries holds what every part of analysis needs to carry state from one
// snapshot to the next.
package timeseries

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math"
	"time"
)

// Tick is the step from one look at something to the next.
type Tick struct {
	Now      time.Time
	Previous time.Time // zero on the first look
	Interval time.Duration
}

// Continuous reports whether Now follows Previous closely enough that nothing
// much can have been missed. It is false after a restart, an outage or a clock
// that stepped.
func (t Tick) Continuous() bool {
	gap := t.Now.Sub(t.Previous)
	return gap > 0 && gap <= 3*t.Interval+10*time.Second
}

// Observed returns the time since Previous, or zero if it was not watched. Clocks
// that add it up do not run while the cluster is out of sight.
func (t Tick) Observed() time.Duration {
	if !t.Continuous() {
		return 0
	}
	return t.Now.Sub(t.Previous)
}

// RateWindow is the span that rates are averaged over.
func (t Tick) RateWindow() time.Duration { return max(time.Minute, 3*t.Interval) }

// Decay returns the weight that is left after age.
func Decay(age, halfLife time.Duration) float64 {
	return math.Exp2(-float64(max(age, 0)) / float64(halfLife))
}

// Scale multiplies a duration by a fraction.
func Scale(d time.Duration, by float64) time.Duration { return time.Duration(float64(d) * by) }

// Seconds converts to a duration, stopping at a century so that it cannot overflow.
func Seconds(s float64) time.Duration {
	const century = 100 * 365 * 24 * 3600
	return time.Duration(min(s, century) * float64(time.Second))
}

// ID names something that began at a time, the same way on every run.
func ID(at time.Time, parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d%q", at.UnixMilli(), parts))
	return hex.EncodeToString(sum[:8])
}
