package series

import (
	"bytes"
	"math/bits"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/store/internal/pack"
)

// Detail is every sample of one entity over some ticks. The zero value is empty.
type Detail struct {
	times, intervals []int64
	columns          []column
	index            map[ID]int
	layouts          [partCount]cachedLayout
}

// cachedLayout caches the latest tick's layout, and the column that each of its values goes to.
type cachedLayout struct {
	layout  []byte
	indexes []int
}

type column struct {
	ID
	present bitmap  // by tick
	values  []int64 // one for each bit that is set
}

type bitmap []byte

func (b *bitmap) has(i int) bool { return i/8 < len(*b) && (*b)[i/8]&(1<<(i%8)) != 0 }

func (b *bitmap) set(i int) {
	for len(*b) <= i/8 {
		*b = append(*b, 0)
	}
	(*b)[i/8] |= 1 << (i % 8)
}

func (b *bitmap) count() (n int) {
	for _, octet := range *b {
		n += bits.OnesCount8(octet)
	}
	return n
}

// Reset empties d. It keeps the columns, as the next ticks usually have the same ones.
func (d *Detail) Reset() {
	d.times, d.intervals = d.times[:0], d.intervals[:0]
	for i := range d.columns {
		c := &d.columns[i]
		c.present, c.values = c.present[:0], c.values[:0]
	}
}

// Clear is Reset for the ticks of another entity.
func (d *Detail) Clear() {
	d.Reset()
	d.columns = d.columns[:0]
	for i, p := range d.layouts {
		d.layouts[i] = cachedLayout{p.layout[:0], p.indexes[:0]}
	}
	clear(d.index)
}

// Add appends a tick. If it is malformed, the samples before the damage are kept.
// keep must be the same for every tick.
func (d *Detail) Add(t Tick, keep Filter) {
	for i, part := range t.parts {
		p := &d.layouts[i]
		if !bytes.Equal(part.layout, p.layout) {
			p.layout, p.indexes = append(p.layout[:0], part.layout...), d.columnIndexes(p.indexes[:0], part.layout, keep)
		}
		d.addValues(pack.NewReader(part.values), p.indexes)
	}
	d.times, d.intervals = append(d.times, t.At), append(d.intervals, t.Interval)
}

func (d *Detail) addValues(values pack.Reader, indexes []int) {
	tick := len(d.times)
	for _, at := range indexes {
		value := values.Int()
		if values.Err() != nil {
			return
		}
		if at != skipped {
			c := &d.columns[at]
			c.present.set(tick)
			c.values = append(c.values, value)
		}
	}
}

// skipped is the column index of a value that is filtered out, or that repeats a series.
const skipped = -1

// columnIndexes appends the column index of each value in a layout, up to the last that is wanted.
func (d *Detail) columnIndexes(indexes []int, layout []byte, keep Filter) []int {
	var metric history.Metric
	var taken bitmap
	key, wanted := []byte(nil), 0
	for r := pack.NewReader(layout); r.More(); {
		metric, key = readName(&r, metric, key)
		indexes = append(indexes, skipped)
		if r.Err() != nil || !keep(metric) {
			continue
		}
		if at := d.find(metric, key); !taken.has(at) {
			taken.set(at)
			wanted = len(indexes)
			indexes[wanted-1] = at
		}
	}
	return indexes[:wanted]
}

// find returns the index of a column, adding it if need be.
func (d *Detail) find(metric history.Metric, key []byte) int {
	if at, ok := d.index[ID{metric, string(key)}]; ok {
		return at
	}
	if d.index == nil {
		d.index = map[ID]int{}
	}
	at := len(d.columns)
	d.columns = extend(d.columns)
	d.columns[at].ID = ID{metric, string(key)}
	d.index[d.columns[at].ID] = at
	return at
}

// Empty reports whether d has no sample.
func (d *Detail) Empty() bool { return d.Samples() == 0 }

// Excerpt returns every nth tick in [from, to]. Each one's interval is multiplied by
// nth, so that the omitted ticks do not show as gaps.
func (d *Detail) Excerpt(from, to int64, nth int) *Detail {
	var out Detail
	var kept bitmap
	inRange := 0
	for i, at := range d.times {
		if at < from || at > to {
			continue
		}
		if inRange%nth == 0 {
			kept.set(i)
			out.times, out.intervals = append(out.times, at), append(out.intervals, d.intervals[i]*int64(nth))
		}
		inRange++
	}
	for _, c := range d.columns {
		part := column{ID: c.ID}
		tick, value := 0, 0
		for i := range d.times {
			if kept.has(i) && c.present.has(i) {
				part.present.set(tick)
				part.values = append(part.values, c.values[value])
			}
			if kept.has(i) {
				tick++
			}
			if c.present.has(i) {
				value++
			}
		}
		out.columns = append(out.columns, part)
	}
	return &out
}

// Samples returns the number of samples in d.
func (d *Detail) Samples() (n int) {
	for i := range d.columns {
		n += len(d.columns[i].values)
	}
	return n
}

// Ticks returns the number of ticks in d.
func (d *Detail) Ticks() int { return len(d.times) }
