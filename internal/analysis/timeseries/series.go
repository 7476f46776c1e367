package timeseries

import (
	"math"
	"slices"
	"time"
)

// MaxPoints bounds a Series. Over a week of history, neighbouring points are then
// about a third of their age apart.
const MaxPoints = 48

// Point is a value in a Series.
type Point[T any] struct {
	Age   time.Duration // before the newest point
	Value T
	// AfterGap is set if observation stopped for a while between the previous point and this one.
	AfterGap bool
}

// Series is a bounded history: dense in the recent past and ever sparser before it.
type Series[T any] struct {
	At     time.Time  // of the newest point
	Points []Point[T] // oldest first
}

// Add appends a point, and drops any later ones, which a clock that stepped back leaves. To make
// room it may drop another, and then returns the age up to which interpolation has changed.
func (s *Series[T]) Add(at time.Time, value T) (revised time.Duration) {
	points, passed := s.Points, at.Sub(s.At)
	for i := range points {
		points[i].Age += passed
	}
	for len(points) > 0 && points[len(points)-1].Age <= 0 {
		points = points[:len(points)-1]
	}
	if len(points) == MaxPoints {
		i := leastUseful(points)
		revised = points[i-1].Age
		points[i+1].AfterGap = points[i+1].AfterGap || points[i].AfterGap
		points = slices.Delete(points, i, i+1)
	}
	if n := len(points); n == cap(points) && 2*n > MaxPoints { // append would allocate far more than MaxPoints
		points = append(make([]Point[T], 0, MaxPoints), points...)
	}
	s.At, s.Points = at, append(points, Point[T]{Value: value})
	return revised
}

// Extend is Add for a value that has not changed. It keeps only the first and
// last point of such a stretch.
func (s *Series[T]) Extend(at time.Time, same func(a, b T) bool) (revised time.Duration) {
	last := s.Last().Value
	if n := len(s.Points); n >= 2 && same(s.Points[n-2].Value, last) {
		s.Points = s.Points[:n-1]
	}
	return s.Add(at, last)
}

// Forget drops the points that are not needed for any value from that time on.
func (s *Series[T]) Forget(before time.Time) {
	oldest, n := s.At.Sub(before), 0
	for n+1 < len(s.Points) && s.Points[n+1].Age >= oldest {
		n++
	}
	s.Points = slices.Delete(s.Points, 0, n)
}

// leastUseful returns the inner point whose removal leaves the smallest gap for its age.
func leastUseful[T any](points []Point[T]) int {
	least, smallest := 1, math.Inf(1)
	for i := 1; i < len(points)-1; i++ {
		gap := float64(points[i-1].Age-points[i+1].Age) / float64(points[i+1].Age)
		if gap < smallest {
			least, smallest = i, gap
		}
	}
	return least
}

// Last returns the newest point of a series that is not empty.
func (s *Series[T]) Last() *Point[T] { return &s.Points[len(s.Points)-1] }

// Span returns the time from the oldest point to the newest.
func (s *Series[T]) Span() time.Duration {
	if len(s.Points) == 0 {
		return 0
	}
	return s.Points[0].Age
}

// Around returns the points on either side of an age, and how far it lies from
// the first to the second. An age outside the series gives its nearest end twice.
func (s *Series[T]) Around(age time.Duration) (before, after T, fraction float64) {
	p, i := s.Points, len(s.Points)-1
	for i > 0 && p[i].Age < age {
		i--
	}
	if i == len(p)-1 || p[i].Age < age {
		return p[i].Value, p[i].Value, 0
	}
	return p[i].Value, p[i+1].Value, float64(p[i].Age-age) / float64(p[i].Age-p[i+1].Age)
}

// Interpolate returns the value that lies that fraction of the way from a to b.
func Interpolate(a, b int64, fraction float64) float64 { return float64(a) + float64(b-a)*fraction }

// Version2 is a Series as checkpoints held it up to version 2.
type Version2[T any] []struct {
	At       time.Time
	Value    T
	AfterGap bool
}

// Upgrade returns the series.
func (old Version2[T]) Upgrade() (s Series[T]) {
	for _, p := range old {
		s.Add(p.At, p.Value)
		s.Last().AfterGap = p.AfterGap
	}
	return s
}
