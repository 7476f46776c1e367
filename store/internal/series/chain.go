package series

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"github.com/rackpulse/rackpulse/store/internal/pack"
)

const (
	// ShardSize is the number of entities in a row of changes. With one row per cluster, a
	// group's chart would read every group; one row per entity would slow a cycle.
	// It is part of the format.
	ShardSize = 16
	// MaxChain is the most cycles in a chain.
	MaxChain = 720
)

// Chain is consecutive cycles within one hour. The first stores every sample, and each of
// the others what differs from the cycle before.
type Chain struct{ times, intervals []int64 }

// Len returns the number of cycles.
func (c *Chain) Len() int { return len(c.times) }

// Start returns the time of the first cycle, which must exist.
func (c *Chain) Start() int64 { return c.times[0] }

// Hour returns the start of the hour of a chain that has a cycle.
func (c *Chain) Hour() int64 { return Floor(c.Start(), Hour) }

// Takes reports whether a cycle at that time may follow those of c.
func (c *Chain) Takes(at int64) bool {
	return c.Len() == 0 || c.Len() < MaxChain && at > c.times[c.Len()-1] && at < c.Hour()+Hour
}

// Encode returns c as a blob.
func (c *Chain) Encode() []byte {
	return pack.Finish(pack.AppendInts(pack.AppendInts(pack.Begin(nil, pack.Chain), c.times), c.intervals))
}

// DecodeChain reads what Encode wrote. A damaged chain has no cycles.
func DecodeChain(blob []byte) Chain {
	r, err := pack.Open(blob, pack.Chain)
	c := Chain{r.Ints(nil), r.Ints(nil)}
	if err != nil || r.Err() != nil || len(c.times) != len(c.intervals) {
		return Chain{}
	}
	return c
}

// Place is where a row of changes belongs in its cycle.
type Place struct{ Shard, Block int64 }

// Compare orders places by shard, and then by block.
func (p Place) Compare(other Place) int {
	return cmp.Or(cmp.Compare(p.Shard, other.Shard), cmp.Compare(p.Block, other.Block))
}

// ChainWriter encodes the cycles of one chain. The zero value has none yet.
type ChainWriter struct {
	Chain
	entities map[int64]*EntityWriter
	present  int // entities in this cycle
	rows     map[Place]*Blobs
	scratch  []byte
}

// EntityWriter holds an entity's latest samples.
type EntityWriter struct {
	chain *ChainWriter
	id    int64
	cycle int // the latest that it was in
	parts [partCount][]block
}

// Begin starts a cycle, after which the next is due in interval. The chain must take it.
func (w *ChainWriter) Begin(at, interval int64) {
	if w.entities == nil {
		w.entities, w.rows = map[int64]*EntityWriter{}, map[Place]*Blobs{}
	}
	w.times, w.intervals, w.present = append(w.times, at), append(w.intervals, interval), 0
}

// Entity puts an entity in the cycle, with the samples that it had in the previous one.
func (w *ChainWriter) Entity(id int64) *EntityWriter {
	e := w.entities[id]
	if e == nil {
		e = &EntityWriter{chain: w, id: id}
		w.entities[id] = e
	}
	e.Stay()
	return e
}

// Finish ends the cycle, and passes its rows to store in the order of their places. A place
// where nothing changed has no row.
func (w *ChainWriter) Finish(store func(Place, Blobs)) {
	if w.present < len(w.entities) {
		for id, e := range w.entities {
			if e.cycle != w.Len() {
				e.Set(MainPart, &Samples{})
				e.Set(PartitionPart, &Samples{})
				delete(w.entities, id)
			}
		}
	}
	for _, place := range slices.SortedFunc(maps.Keys(w.rows), Place.Compare) {
		row := w.rows[place]
		store(place, Blobs{pack.Finish(row[MainPart]), pack.Finish(row[PartitionPart])})
	}
	clear(w.rows)
}

// Stay puts an entity of the previous cycle in this one, like ChainWriter.Entity.
func (e *EntityWriter) Stay() {
	if w := e.chain; e.cycle != w.Len() {
		e.cycle = w.Len()
		w.present++
	}
}

// Set replaces one part of the entity's samples.
func (e *EntityWriter) Set(part Part, s *Samples) {
	stored := e.parts[part]
	for n := range max(len(stored), len(s.blocks)) {
		if n == len(stored) {
			stored = append(stored, block{})
		}
		var next block
		if n < len(s.blocks) {
			next = s.blocks[n]
		}
		e.change(part, int64(n), &stored[n], next)
	}
	e.parts[part] = stored[:len(s.blocks)]
}

// change writes how next differs from stored, and updates stored.
func (e *EntityWriter) change(part Part, n int64, stored *block, next block) {
	newLayout := !bytes.Equal(stored.layout, next.layout)
	if !newLayout && slices.Equal(stored.values, next.values) {
		return
	}
	w := e.chain
	blob := &w.row(Place{e.id / ShardSize, n})[part]
	head := int(e.id%ShardSize) << 1
	if newLayout {
		*blob = pack.AppendSection(pack.AppendUint(*blob, head|1), next.layout)
		*stored = block{bytes.Clone(next.layout), make([]int64, len(next.values))}
	} else {
		*blob = pack.AppendUint(*blob, head)
	}
	w.scratch = pack.AppendDifferences(w.scratch[:0], stored.values, next.values)
	*blob = pack.AppendSection(*blob, w.scratch)
	copy(stored.values, next.values)
}

func (w *ChainWriter) row(p Place) *Blobs {
	if w.rows[p] == nil {
		w.rows[p] = &Blobs{pack.Begin(nil, pack.Changes), pack.Begin(nil, pack.Changes)}
	}
	return w.rows[p]
}
