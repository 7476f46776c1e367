package timeseries

import "time"

// DecayingMax learns how long something usually takes at worst. It follows a longer
// time at once and forgets it slowly.
type DecayingMax struct {
	Longest time.Duration
	At      time.Time
}

// Value returns the longest time that is still remembered.
func (h DecayingMax) Value(now time.Time) time.Duration {
	// Something that happens once a day must be remembered for days.
	halfLife := max(time.Hour, 10*h.Longest)
	return Scale(h.Longest, Decay(now.Sub(h.At), halfLife))
}

// Add takes in one more occurrence.
func (h *DecayingMax) Add(took time.Duration, now time.Time) {
	if took >= h.Value(now) {
		*h = DecayingMax{Longest: took, At: now}
	}
}
