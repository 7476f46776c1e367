package timeseries

import (
	"math"
	"slices"
	"time"
)

// MaxPoints bounds a Series. Over a week of history, neighbouring points are then
// about a third of their age apart.
const MaxPoints = 48

// Point is a value at a time.
type Point[T any] struct {
	At    time.Time
	Value T
	// AfterGap is set if observation stopped for a while between the previous point and this one.
	AfterGap bool
}

// Series is a bounded history, oldest first: dense in the recent past and ever
// sparser before it.
type Series[T any] []Point[T]

// Add appends a point, and drops any later ones, which a clock that stepped back leaves.
func (s *Series[T]) Add(at time.Time, value T) {
	points := *s
	for len(points) > 0 && !points[len(points)-1].At.Before(at) {
		points = points[:len(points)-1]
	}
	if n := len(points); n == cap(points) && 2*n > MaxPoints { // append would allocate far more than MaxPoints
		points = append(make(Series[T], 0, MaxPoints+1), points...)
	}
	points = append(points, Point[T]{At: at, Value: value})
	if len(points) > MaxPoints {
		i := points.leastUseful()
		points[i+1].AfterGap = points[i+1].AfterGap || points[i].AfterGap
		points = slices.Delete(points, i, i+1)
	}
	*s = points
}

// Extend is Add for a value that has not changed. It keeps only the first and
// last point of such a stretch.
func (s *Series[T]) Extend(at time.Time, same func(a, b T) bool) {
	last := s.Last().Value
	if n := len(*s); n >= 2 && same((*s)[n-2].Value, last) {
		*s = (*s)[:n-1]
	}
	s.Add(at, last)
}

// leastUseful returns the inner point whose removal leaves the smallest gap for its age.
func (s Series[T]) leastUseful() int {
	now := s.Last().At
	least, smallest := 1, math.Inf(1)
	for i := 1; i < len(s)-2; i++ {
		gap := float64(s[i+1].At.Sub(s[i-1].At)) / float64(now.Sub(s[i+1].At))
		if gap < smallest {
			least, smallest = i, gap
		}
	}
	return least
}

// Last returns the newest point of a series that is not empty.
func (s Series[T]) Last() Point[T] { return s[len(s)-1] }

// Span returns the time from the oldest point to the newest.
func (s Series[T]) Span() time.Duration {
	if len(s) == 0 {
		return 0
	}
	return s.Last().At.Sub(s[0].At)
}

// Around returns the points on either side of a time, and how far it lies from
// the first to the second. A time outside the series gives its nearest end twice.
func (s Series[T]) Around(at time.Time) (before, after T, fraction float64) {
	i := len(s) - 1
	for i > 0 && s[i].At.After(at) {
		i--
	}
	if i == len(s)-1 || s[i].At.After(at) {
		return s[i].Value, s[i].Value, 0
	}
	return s[i].Value, s[i+1].Value, float64(at.Sub(s[i].At)) / float64(s[i+1].At.Sub(s[i].At))
}

// Interpolate returns the value that lies that fraction of the way from a to b.
func Interpolate(a, b int64, fraction float64) float64 { return float64(a) + float64(b-a)*fraction }
