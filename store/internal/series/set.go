package series

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"sync"
)

// cell summarises the samples of one series in one bucket, or in several once merged.
type cell struct {
	at, last int64 // the starts of the first bucket and the last
	interval int64 // the longest collection interval among the samples
	count    int64
	min, max int64
	// excess is the sum of the samples' distances from min. Unlike their sum it is
	// small for a steady series, however large its values.
	excess float64
}

func (c *cell) add(other *cell) {
	low := min(c.min, other.min)
	c.excess = c.excessOver(low) + other.excessOver(low)
	c.min, c.max = low, max(c.max, other.max)
	c.at, c.last = min(c.at, other.at), max(c.last, other.last)
	c.count += other.count
	c.interval = max(c.interval, other.interval)
}

func (c *cell) excessOver(low int64) float64 {
	return c.excess + float64(c.count)*float64(uint64(c.min-low))
}

// Set is the series of one entity, in buckets of one length. Samples may be
// added in any order.
type Set struct {
	step  int64
	cells map[ID][]cell
	// condensed says that cells have been merged for a view, and may overlap.
	condensed bool
	// condensedLen is the length of the longest series after Condense, which runs again once that doubles.
	condensedLen int

	lists [fieldCount][]int64 // scratch
}

// Exact is the step at which each sample has a bucket of its own.
const Exact = 1

// NewSet returns an empty set with buckets of that length.
func NewSet(step int64) *Set { return &Set{step: step, cells: map[ID][]cell{}} }

// Empty reports whether s has no sample.
func (s *Set) Empty() bool { return len(s.cells) == 0 }

// cellPool reuses the cells of emptied sets, as one chart can take megabytes.
var cellPool = sync.Pool{New: func() any { return new([]cell) }}

func (s *Set) cellsOf(id ID) []cell {
	if cells, ok := s.cells[id]; ok {
		return cells
	}
	return (*cellPool.Get().(*[]cell))[:0]
}

// AddDetail adds those series of d that keep selects.
func (s *Set) AddDetail(d *Detail, keep Filter) {
	for _, c := range d.columns {
		if len(c.values) == 0 || !keep(c.Metric) {
			continue
		}
		cells := s.cellsOf(c.ID)
		for i, value := range c.each {
			t := &d.ticks[i]
			if s.step != Exact {
				cells = appendSamples(cells, Floor(t.at, s.step), t.interval, t.repeats+1, value)
				continue
			}
			for n := range t.repeats + 1 {
				cells = appendSamples(cells, t.cycleAt(n), t.interval, 1, value)
			}
		}
		s.cells[c.ID] = cells
	}
}

// appendSamples adds count samples of one value to the bucket that starts at at.
func appendSamples(cells []cell, at, interval, count, value int64) []cell {
	samples := cell{at: at, last: at, interval: interval, count: count, min: value, max: value}
	if last := len(cells) - 1; last >= 0 && cells[last].at == at {
		cells[last].add(&samples)
		return cells
	}
	return append(cells, samples)
}

// normalize sorts each series by time and merges cells of the same bucket. It returns
// the sorted ids.
func (s *Set) normalize() []ID {
	for id, cells := range s.cells {
		if !isNormalized(cells) {
			slices.SortFunc(cells, func(a, b cell) int { return cmp.Compare(a.at, b.at) })
			s.cells[id] = merge(cells, s.step)
		}
	}
	return slices.SortedFunc(maps.Keys(s.cells), ID.compare)
}

func isNormalized(cells []cell) bool {
	for i := 1; i < len(cells); i++ {
		if cells[i-1].at >= cells[i].at {
			return false
		}
	}
	return true
}

// merge combines sorted cells into one for each step of the grid. A merged cell still
// begins and ends with its samples, so only a gap inside one step is lost.
func merge(cells []cell, grid int64) []cell {
	merged := cells[:0]
	limit := int64(math.MinInt64)
	for i := range cells {
		if c := &cells[i]; c.at < limit {
			merged[len(merged)-1].add(c)
		} else {
			merged, limit = append(merged, *c), Floor(c.at, grid)+grid
		}
	}
	return merged
}
