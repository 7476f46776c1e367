package series

import (
	"bytes"
	"slices"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/store/internal/pack"
)

// The blobs of a tick.
const (
	mainPart = iota
	partitionPart
	partCount
)

// part is an entity's samples in one blob. The layout lists each value's metric and key.
// It is separate because it seldom changes between ticks, and is then not decoded again.
type part struct{ layout, values []byte }

func (p *part) appendTo(buf []byte) []byte {
	return pack.AppendSection(pack.AppendSection(buf, p.layout), p.values)
}

func readPart(r *pack.Reader) part { return part{r.Bytes(r.Uint()), r.Bytes(r.Uint())} }

// each passes the part's samples to visit, up to any damage. The key is valid during the call.
func (p *part) each(visit func(metric history.Metric, key []byte, value int64)) {
	var metric history.Metric
	var key []byte
	for layout, values := pack.NewReader(p.layout), pack.NewReader(p.values); layout.More(); {
		metric, key = readName(&layout, metric, key)
		value := values.Int()
		if layout.Err() != nil || values.Err() != nil {
			return
		}
		visit(metric, key, value)
	}
}

// readName reads the metric and key that follow those in a layout.
func readName(layout *pack.Reader, metric history.Metric, key []byte) (history.Metric, []byte) {
	head := layout.Int()
	if head&1 != 0 {
		key = layout.Key(key)
	}
	return metric + history.Metric(head>>1), key
}

// BlockKeys is the most members, and the most partitions, that a block has of one entity.
// Each block is stored and sealed apart, so this bounds the memory of a seal.
const BlockKeys = 128

// Samples encodes one entity's samples of one cycle. The zero value is empty.
type Samples struct{ parts [partCount]partWriter }

type partWriter struct {
	blocks []part
	keys   int // in the last block
	metric history.Metric
	key    []byte
}

// Reset empties s and keeps its memory.
func (s *Samples) Reset() {
	for i := range s.parts {
		s.parts[i].blocks = s.parts[i].blocks[:0]
	}
}

// Add adds a sample. Those without a key must come first, and those of one key together.
func (s *Samples) Add(metric history.Metric, key []byte, value int64) {
	w := &s.parts[mainPart]
	if ofPartitions(metric) {
		w = &s.parts[partitionPart]
	}
	if len(w.blocks) == 0 || w.keys == BlockKeys && !bytes.Equal(key, w.key) {
		w.startBlock()
	}
	p := &w.blocks[len(w.blocks)-1]
	head := (int64(metric) - int64(w.metric)) << 1
	if bytes.Equal(key, w.key) {
		p.layout = pack.AppendInt(p.layout, head)
	} else {
		p.layout = pack.AppendKey(pack.AppendInt(p.layout, head|1), w.key, key)
		w.key = append(w.key[:0], key...)
		w.keys++
	}
	p.values, w.metric = pack.AppendInt(p.values, value), metric
}

func (w *partWriter) startBlock() {
	*w = partWriter{blocks: extend(w.blocks), key: w.key[:0]}
	p := &w.blocks[len(w.blocks)-1]
	p.layout, p.values = p.layout[:0], p.values[:0]
}

// extend lengthens a list by one. The item may be one that was cut off earlier, with its buffers.
func extend[T any](list []T) []T { return slices.Grow(list, 1)[:len(list)+1] }

// AddTick adds the samples of a tick.
func (s *Samples) AddTick(t Tick) {
	for _, p := range t.parts {
		p.each(s.Add)
	}
}

func (w *partWriter) block(n int) *part {
	if n < len(w.blocks) {
		return &w.blocks[n]
	}
	return &part{}
}

// Blobs are the two blobs of a row of ticks or detail.
type Blobs struct{ Main, Partitions []byte }

// TickWriter encodes the samples of several entities in one cycle.
type TickWriter struct {
	interval int64
	blocks   []Blobs
}

// Reset starts a tick, after which the next is due in interval.
func (w *TickWriter) Reset(interval int64) { w.interval, w.blocks = interval, w.blocks[:0] }

// Add adds an entity.
func (w *TickWriter) Add(entity int64, s *Samples) {
	main, partitions := &s.parts[mainPart], &s.parts[partitionPart]
	for n := range max(1, len(main.blocks), len(partitions.blocks)) {
		if n == len(w.blocks) {
			w.blocks = extend(w.blocks)
			w.blocks[n].Main = pack.AppendInt(pack.Begin(w.blocks[n].Main, pack.Tick), w.interval)
			w.blocks[n].Partitions = pack.Begin(w.blocks[n].Partitions, pack.TickPartitions)
		}
		b := &w.blocks[n]
		b.Main = main.block(n).appendTo(pack.AppendInt(b.Main, entity))
		b.Partitions = partitions.block(n).appendTo(b.Partitions)
	}
}

// Finish returns the blobs of each block, which are valid until Reset.
func (w *TickWriter) Finish() []Blobs {
	for n, b := range w.blocks {
		w.blocks[n] = Blobs{pack.Finish(b.Main), pack.Finish(b.Partitions)}
	}
	return w.blocks
}

// Tick is one entity's samples of one cycle, still encoded.
type Tick struct {
	At, Interval int64
	parts        [partCount]part
}

// SplitTick passes each entity's tick to visit. The ticks alias the blobs. If
// partitions is nil or damaged, the ticks lack those samples.
func SplitTick(at int64, main, partitions []byte, visit func(entity int64, t Tick)) error {
	r, err := pack.Open(main, pack.Tick)
	if err != nil {
		return err
	}
	second, _ := pack.Open(partitions, pack.TickPartitions) // an empty reader, on error
	for interval := r.Int(); r.More(); {
		entity, t := r.Int(), Tick{At: at, Interval: interval}
		t.parts[mainPart] = readPart(&r)
		if second.More() {
			t.parts[partitionPart] = readPart(&second)
		}
		visit(entity, t)
	}
	return r.Err()
}
