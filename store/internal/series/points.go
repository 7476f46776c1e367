package series

import (
	"math"
	"sort"
	"time"

	"github.com/rackpulse/rackpulse/internal/history"
)

// View is the range and resolution in which a set is charted.
type View struct {
	From, To  int64
	Latest    int64 // the latest tick; its bucket is not full yet
	MaxPoints int   // at least 1
	// Scale returns how many stored units make one of a metric's own.
	Scale func(history.Metric) float64
}

// Series returns the series that have a point in view, sorted by metric and key. It
// empties the set.
func (s *Set) Series(v View) []history.Series {
	ids := s.normalize()
	grid := s.clip(v)
	var all []history.Series
	for _, id := range ids {
		if cells := s.cells[id]; len(cells) > 0 {
			points := s.points(merge(cells, grid), v.Latest, v.Scale(id.Metric))
			all = append(all, history.Series{Metric: id.Metric, Key: id.Key, Points: points})
			cellPool.Put(&cells)
		}
	}
	clear(s.cells)
	return all
}

// Condense merges cells that will share a point of the view, whatever is added
// later. Calling it between blobs keeps a long range from filling memory.
func (s *Set) Condense(v View) {
	if s.longest() <= 2*max(s.condensedLen, v.MaxPoints) {
		return
	}
	s.normalize()
	if grid := s.clip(v); grid > s.step {
		grid = divisorOfWider(grid)
		for id, cells := range s.cells {
			s.cells[id] = merge(cells, grid)
		}
		s.condensed = true
	}
	s.condensedLen = s.longest()
}

func (s *Set) longest() (n int) {
	for _, cells := range s.cells {
		n = max(n, len(cells))
	}
	return n
}

// clip drops the cells outside the view, and returns the length of a point. All series
// share it, so that their points line up. The set must be normalized.
func (s *Set) clip(v View) (grid int64) {
	first, last := int64(math.MaxInt64), int64(math.MinInt64)
	for id, cells := range s.cells {
		cells = cells[sort.Search(len(cells), func(i int) bool { return cells[i].at+s.step > v.From }):]
		cells = cells[:sort.Search(len(cells), func(i int) bool { return cells[i].at > v.To })]
		s.cells[id] = cells
		if len(cells) > 0 {
			first, last = min(first, cells[0].at), max(last, cells[len(cells)-1].last)
		}
	}
	if s.longest() > v.MaxPoints || s.condensed {
		return gridFor(first, last, v.MaxPoints)
	}
	return s.step
}

func (s *Set) points(cells []cell, latest int64, scale float64) []history.Point {
	points := make([]history.Point, len(cells))
	for i, c := range cells {
		points[i] = history.Point{
			At:   time.UnixMilli(c.at).UTC(),
			Span: time.Duration(s.end(cells[i:], latest)-c.at) * time.Millisecond,
			Min:  float64(c.min) / scale,
			Mean: min(float64(c.min)+c.excess/float64(c.count), float64(c.max)) / scale,
			Max:  float64(c.max) / scale,
		}
	}
	return points
}

// end returns the time at which the first cell's point ends: the next cell's start,
// unless that is over half an interval late.
func (s *Set) end(cells []cell, latest int64) int64 {
	c := cells[0]
	bucketEnd := c.last + s.step
	if len(cells) > 1 {
		if next := cells[1]; next.at-bucketEnd < max(c.interval, next.interval)*3/2 {
			return next.at
		}
	} else if c.last <= latest && latest < bucketEnd {
		return latest + c.interval
	}
	return max(bucketEnd, c.last+c.interval)
}

// gridSeconds are round steps, so that points keep their boundaries as a range moves.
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

// divisorOfWider returns the longest step that divides grid and every wider one.
func divisorOfWider(grid int64) int64 {
	divisor := Day
	for _, seconds := range gridSeconds {
		for rest := seconds * 1000; seconds*1000 >= grid && rest != 0; {
			divisor, rest = rest, divisor%rest
		}
	}
	return divisor
}
