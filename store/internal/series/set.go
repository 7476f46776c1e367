package series

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/store/internal/pack"
)

// cell sums up the samples of one series in a run of buckets, mostly one.
type cell struct {
	at, last int64 // the starts of the first bucket and the last
	interval int64 // the longest that a sample's successor was due after
	count    int64
	min, max int64
	// excess is the sum of the samples' distances from min. Unlike their sum it is
	// small for a steady series, however high that stands.
	excess float64
}

func (c *cell) add(other cell) {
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
}

// Exact is the step at which each sample has a bucket of its own.
const Exact = 1

// NewSet returns an empty set with buckets of that length.
func NewSet(step int64) *Set { return &Set{step: step, cells: map[ID][]cell{}} }

// Empty reports whether s has no sample.
func (s *Set) Empty() bool { return len(s.cells) == 0 }

// AddDetail adds those series of d that keep selects.
func (s *Set) AddDetail(d *Detail, keep Filter) {
	buckets := make([]int64, len(d.times))
	for i, at := range d.times {
		buckets[i] = Floor(at, s.step)
	}
	for _, c := range d.columns {
		if len(c.values) == 0 || !keep(c.Metric) {
			continue
		}
		cells, values := s.cells[c.ID], c.values
		if s.step == Exact {
			cells = slices.Grow(cells, len(values))
		}
		for i, at := range buckets {
			if c.present.has(i) {
				v := values[0]
				cells = appendCell(cells, cell{at: at, last: at, interval: d.intervals[i], count: 1, min: v, max: v})
				values = values[1:]
			}
		}
		s.cells[c.ID] = cells
	}
}

// AddSet adds a set of the same step.
func (s *Set) AddSet(other *Set) {
	for id, cells := range other.cells {
		s.cells[id] = append(s.cells[id], cells...)
	}
}

func appendCell(cells []cell, c cell) []cell {
	if last := len(cells) - 1; last >= 0 && cells[last].at == c.at {
		cells[last].add(c)
		return cells
	}
	return append(cells, c)
}

// settle leaves each series with one cell a bucket, oldest first, and returns
// the series in order.
func (s *Set) settle() []ID {
	byTime := func(a, b cell) int { return cmp.Compare(a.at, b.at) }
	for id, cells := range s.cells {
		if !slices.IsSortedFunc(cells, byTime) {
			slices.SortFunc(cells, byTime)
		}
		merged := cells[:0]
		for _, c := range cells {
			merged = appendCell(merged, c)
		}
		s.cells[id] = merged
	}
	return slices.SortedFunc(maps.Keys(s.cells), ID.compare)
}

// A rollup holds a list of each of these for every series.
const (
	bucketField = iota
	intervalField
	countField
	minField
	spreadField
	excessField
	fieldCount
)

// Encode returns s as a rollup blob, which has no room for keys.
func (s *Set) Encode() []byte {
	blob := pack.Begin(nil, pack.Rollup)
	var body []byte
	var list []int64
	for _, id := range s.settle() {
		body = body[:0]
		for field := range fieldCount {
			list = list[:0]
			for i := range s.cells[id] {
				list = append(list, s.cells[id][i].field(field, s.step))
			}
			body = pack.AppendInts(body, list)
		}
		blob = pack.AppendSection(pack.AppendUint(blob, int(id.Metric)), body)
	}
	return pack.Finish(blob)
}

func (c *cell) field(field int, step int64) int64 {
	switch field {
	case bucketField:
		return c.at / step
	case intervalField:
		return c.interval
	case countField:
		return c.count
	case minField:
		return c.min
	case spreadField:
		return c.max - c.min
	}
	// A sum too big for an integer is kept as the bits of its negated float, which
	// read as a negative number.
	if c.excess >= math.MaxInt64 {
		return int64(math.Float64bits(-c.excess))
	}
	return int64(c.excess)
}

// AddRollup adds those series of a rollup blob that keep selects. The blob must
// come from a set of the same step.
func (s *Set) AddRollup(blob []byte, keep Filter) error {
	r, err := pack.Open(blob, pack.Rollup)
	if err != nil {
		return err
	}
	var lists [fieldCount][]int64
	for r.More() {
		id, body := ID{Metric: history.Metric(r.Uint())}, r.Section()
		if !keep(id.Metric) {
			continue
		}
		for field := range lists {
			if lists[field] = body.Ints(lists[field]); body.Err() != nil || len(lists[field]) != len(lists[0]) {
				return pack.ErrDamaged
			}
		}
		cells := slices.Grow(s.cells[id], len(lists[0]))
		for i, bucket := range lists[bucketField] {
			low, excess := lists[minField][i], float64(lists[excessField][i])
			if excess < 0 {
				excess = -math.Float64frombits(uint64(lists[excessField][i]))
			}
			cells = append(cells, cell{
				at: bucket * s.step, last: bucket * s.step, interval: lists[intervalField][i], count: lists[countField][i],
				min: low, max: low + lists[spreadField][i], excess: excess,
			})
		}
		s.cells[id] = cells
	}
	return r.Err()
}
