package series

import (
	"math"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/history"
)

// View says how a set is to be shown.
type View struct {
	From, To  int64
	Latest    int64 // the latest tick; its bucket is not full yet
	MaxPoints int   // at least 1
	// Scale returns how many stored units make one of a metric's own.
	Scale func(history.Metric) float64
}

// Series returns the series that have a point in view, by metric and key. It
// uses the set up.
func (s *Set) Series(v View) []history.Series {
	ids := s.settle()
	first, last, longest := int64(math.MaxInt64), int64(math.MinInt64), 0
	for id, cells := range s.cells {
		cells = slices.DeleteFunc(cells, func(c cell) bool { return c.at+s.step <= v.From || c.at > v.To })
		if s.cells[id] = cells; len(cells) > 0 {
			first, last = min(first, cells[0].at), max(last, cells[len(cells)-1].at)
			longest = max(longest, len(cells))
		}
	}
	// All series share one grid, so that their points line up.
	grid := s.step
	if longest > v.MaxPoints {
		grid = gridFor(first, last, v.MaxPoints)
	}

	var all []history.Series
	for _, id := range ids {
		if cells := s.cells[id]; len(cells) > 0 {
			points := s.points(cells, grid, v, v.Scale(id.Metric))
			all = append(all, history.Series{Metric: id.Metric, Key: id.Key, Points: points})
		}
	}
	return all
}

// points merges the cells in each step of the grid. A point begins and ends with
// its cells, so a gap is lost only if it lies inside one step.
func (s *Set) points(cells []cell, grid int64, v View, scale float64) []history.Point {
	points := make([]history.Point, 0, min(len(cells), v.MaxPoints))
	for len(cells) > 0 {
		sum, n := cells[0], 1
		for limit := (sum.at/grid + 1) * grid; n < len(cells) && cells[n].at < limit; n++ {
			sum.add(cells[n])
		}
		points = append(points, history.Point{
			At:   time.UnixMilli(sum.at).UTC(),
			Span: time.Duration(s.end(cells[n-1:], v.Latest)-sum.at) * time.Millisecond,
			Min:  float64(sum.min) / scale,
			Mean: min(float64(sum.min)+sum.excess/float64(sum.count), float64(sum.max)) / scale,
			Max:  float64(sum.max) / scale,
		})
		cells = cells[n:]
	}
	return points
}

// end returns the time up to which the first cell speaks: the next one's start,
// unless that is over half an interval late.
func (s *Set) end(cells []cell, latest int64) int64 {
	c := cells[0]
	bucketEnd := c.at + s.step
	if len(cells) > 1 {
		if next := cells[1]; next.at-bucketEnd < max(c.interval, next.interval)*3/2 {
			return next.at
		}
	} else if c.at <= latest && latest < bucketEnd {
		return latest + c.interval
	}
	return max(bucketEnd, c.at+c.interval)
}

// gridSeconds are round steps, so that points stay put while a range slides.
var gridSeconds = []int64{
	1, 2, 5, 10, 15, 20, 30, 45, 60, 90, 120, 180, 240, 300, 600, 900, 1200, 1800, 2700,
	3600, 2 * 3600, 3 * 3600, 4 * 3600, 6 * 3600, 8 * 3600, 12 * 3600,
}

func gridFor(first, last int64, maxPoints int) int64 {
	fits := func(grid int64) bool { return last/grid-first/grid < int64(maxPoints) }
	for _, seconds := range gridSeconds {
		if fits(seconds * 1000) {
			return seconds * 1000
		}
	}
	grid := Day
	for !fits(grid) {
		grid += Day
	}
	return grid
}
