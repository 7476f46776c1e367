package fold

import "time"

// Habit learns how long something usually takes at worst. It follows a longer
// time at once and forgets it slowly.
type Habit struct {
	Longest time.Duration
	At      time.Time
}

// Usual returns the longest time that is still remembered.
func (h Habit) Usual(now time.Time) time.Duration {
	// Something that happens once a day must be remembered for days.
	halfLife := max(time.Hour, 10*h.Longest)
	return Scale(h.Longest, Decay(now.Sub(h.At), halfLife))
}

// Learn takes in one more occurrence.
func (h *Habit) Learn(took time.Duration, now time.Time) {
	if took >= h.Usual(now) {
		*h = Habit{Longest: took, At: now}
	}
}
