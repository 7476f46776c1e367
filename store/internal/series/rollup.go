package series

import (
	"math"
	"slices"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/store/internal/pack"
)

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

// Encode returns s as a rollup blob, which does not store keys.
func (s *Set) Encode() []byte {
	blob := pack.Begin(nil, pack.Rollup)
	var body []byte
	var list []int64
	for _, id := range s.normalize() {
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
	lists := &s.lists
	for r.More() {
		id, body := ID{Metric: history.Metric(r.Uint())}, r.Section()
		if !keep(id.Metric) {
			continue
		}
		for field := range lists {
			lists[field] = body.Ints(lists[field])
			if body.Err() != nil || len(lists[field]) != len(lists[0]) {
				return pack.ErrDamaged
			}
		}
		cells := slices.Grow(s.cellsOf(id), len(lists[0]))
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
