package timeseries

import (
	"math"
	"slices"
	"time"
)

// MaxPoints bounds a Trail. It spaces a week of marks about a third of their
// age apart.
const MaxPoints = 48

// Point is a value at a time.
type Point[T any] struct {
	At    time.Time
	Value T
}

// Series is a bounded history, oldest first: dense in the recent past and ever
// sparser before it.
type Series[T any] []Point[T]

// Add appends a mark, and forgets any that a clock stepping back left ahead of it.
func (t *Series[T]) Add(at time.Time, value T) {
	marks := *t
	for len(marks) > 0 && !marks[len(marks)-1].At.Before(at) {
		marks = marks[:len(marks)-1]
	}
	if n := len(marks); n == cap(marks) && 2*n > MaxPoints { // append would leave much room unused for good
		marks = append(make(Series[T], 0, MaxPoints+1), marks...)
	}
	marks = append(marks, Point[T]{at, value})
	if len(marks) > MaxPoints {
		i := marks.leastMissed()
		marks = slices.Delete(marks, i, i+1)
	}
	*t = marks
}

// Extend is Add for a value that has not changed. Two marks describe any such stretch.
func (t *Series[T]) Extend(at time.Time, same func(a, b T) bool) {
	last := t.Last().Value
	if n := len(*t); n >= 2 && same((*t)[n-2].Value, last) {
		*t = (*t)[:n-1]
	}
	t.Add(at, last)
}

// leastMissed returns the inner mark whose loss leaves the smallest hole for its age.
func (t Series[T]) leastMissed() int {
	now := t.Last().At
	least, smallest := 1, math.Inf(1)
	for i := 1; i < len(t)-2; i++ {
		hole := float64(t[i+1].At.Sub(t[i-1].At)) / float64(now.Sub(t[i+1].At))
		if hole < smallest {
			least, smallest = i, hole
		}
	}
	return least
}

// Last returns the newest mark of a trail that is not empty.
func (t Series[T]) Last() Point[T] { return t[len(t)-1] }

// Span returns the time from the oldest mark to the newest.
func (t Series[T]) Span() time.Duration {
	if len(t) == 0 {
		return 0
	}
	return t.Last().At.Sub(t[0].At)
}

// Around returns the marks on either side of a time, and how far it lies from
// the first to the second. A time outside the trail gives its nearest end twice.
func (t Series[T]) Around(at time.Time) (before, after T, fraction float64) {
	i := len(t) - 1
	for i > 0 && t[i].At.After(at) {
		i--
	}
	if i == len(t)-1 || t[i].At.After(at) {
		return t[i].Value, t[i].Value, 0
	}
	return t[i].Value, t[i+1].Value, float64(at.Sub(t[i].At)) / float64(t[i+1].At.Sub(t[i].At))
}

// Interpolate interpolates from a to b.
func Interpolate(a, b int64, fraction float64) float64 { return float64(a) + float64(b-a)*fraction }
