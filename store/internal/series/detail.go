package series

import (
	"bytes"
	"math/bits"
	"slices"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/store/internal/pack"
)

// Detail is every sample of one block of one entity over some ticks. A tick is one cycle, or
// several in a row that have the same samples. The zero value is empty.
type Detail struct {
	ticks   []tick
	columns []column
	index   map[ID]int
	current [partCount]currentSamples
}

// tick is a cycle and its repeats. Those are taken to be evenly spaced, and never
// reach into the next five minutes.
type tick struct {
	at, interval  int64
	repeats, span int64 // span is the time from the first cycle to the last
}

// cycleAt returns the time of the tick's nth cycle.
func (t *tick) cycleAt(nth int64) int64 {
	if nth == 0 {
		return t.at
	}
	return t.at + t.span*nth/t.repeats
}

// currentSamples are one part of the samples that the next tick will have.
type currentSamples struct {
	block
	indexes []int // the column that each value goes to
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

// within reports whether only the first n bits may be set.
func (b *bitmap) within(n int) bool {
	for i := n; i < 8*len(*b); i++ {
		if b.has(i) {
			return false
		}
	}
	return true
}

func (b *bitmap) count() (n int) {
	for _, octet := range *b {
		n += bits.OnesCount8(octet)
	}
	return n
}

// Reset empties d. It keeps the columns, as the next ticks usually have the same ones.
func (d *Detail) Reset() {
	d.ticks = d.ticks[:0]
	for i := range d.columns {
		c := &d.columns[i]
		c.present, c.values = c.present[:0], c.values[:0]
	}
}

// Clear is Reset for the ticks of another entity.
func (d *Detail) Clear() {
	d.Reset()
	d.setLayout(MainPart, nil, All)
	d.setLayout(PartitionPart, nil, All)
	d.columns = d.columns[:0]
	clear(d.index)
}

// setLayout says which series the current values of a part are of, and sets them to zero.
func (d *Detail) setLayout(part Part, layout []byte, keep Filter) {
	c := &d.current[part]
	if !bytes.Equal(layout, c.layout) {
		c.layout, c.indexes = append(c.layout[:0], layout...), d.columnIndexes(c.indexes[:0], layout, keep)
	}
	c.values = append(c.values[:0], make([]int64, len(c.indexes))...)
}

func (d *Detail) hasCurrent() bool {
	return len(d.current[MainPart].indexes)+len(d.current[PartitionPart].indexes) > 0
}

// record appends a tick with the current samples.
func (d *Detail) record(at, interval int64) {
	for part := range d.current {
		current := &d.current[part]
		for i, index := range current.indexes {
			if index != skipped {
				c := &d.columns[index]
				c.present.set(len(d.ticks))
				c.values = append(c.values, current.values[i])
			}
		}
	}
	d.ticks = append(d.ticks, tick{at: at, interval: interval})
}

// continuesLast reports whether a cycle came on time after the last tick, so that it may count as a repeat.
func (d *Detail) continuesLast(at, interval int64) bool {
	if len(d.ticks) == 0 {
		return false
	}
	last := &d.ticks[len(d.ticks)-1]
	late := at - (last.at + (last.repeats+1)*interval)
	return interval == last.interval && max(late, -late) <= interval/10 && at < Floor(last.at, FiveMinutes)+FiveMinutes
}

func (d *Detail) repeatLast(at int64) {
	last := &d.ticks[len(d.ticks)-1]
	last.repeats, last.span = last.repeats+1, at-last.at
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
func (d *Detail) Empty() bool {
	return !slices.ContainsFunc(d.columns, func(c column) bool { return len(c.values) > 0 })
}

// each returns an iterator over the column's values, with the index of the tick of each.
func (c *column) each(yield func(tick int, value int64) bool) {
	for i, values := 0, c.values; len(values) > 0; i++ {
		if !c.present.has(i) {
			continue
		}
		if !yield(i, values[0]) {
			return
		}
		values = values[1:]
	}
}

// Excerpt returns every nth cycle in [from, to]. Each one's interval is multiplied by
// nth, so that the omitted cycles do not show as gaps.
func (d *Detail) Excerpt(from, to int64, nth int) *Detail {
	var out Detail
	starts := make([]int, len(d.ticks)+1) // where the cycles of each tick begin in out
	inRange := 0
	for i, t := range d.ticks {
		for n := range t.repeats + 1 {
			at := t.cycleAt(n)
			if at < from || at > to {
				continue
			}
			if inRange%nth == 0 {
				out.ticks = append(out.ticks, tick{at: at, interval: t.interval * int64(nth)})
			}
			inRange++
		}
		starts[i+1] = len(out.ticks)
	}
	for _, c := range d.columns {
		part := column{ID: c.ID}
		for i, value := range c.each {
			for kept := starts[i]; kept < starts[i+1]; kept++ {
				part.present.set(kept)
				part.values = append(part.values, value)
			}
		}
		out.columns = append(out.columns, part)
	}
	return &out
}

// Samples returns the number of samples in d, repeats included.
func (d *Detail) Samples() (n int) {
	for _, c := range d.columns {
		for i := range c.each {
			n += 1 + int(d.ticks[i].repeats)
		}
	}
	return n
}

// Size returns the most values that d's ticks can have.
func (d *Detail) Size() int { return len(d.ticks) * len(d.columns) }

// Ticks returns the number of ticks in d.
func (d *Detail) Ticks() int { return len(d.ticks) }
