package series

import (
	"bytes"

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

// Samples encodes one entity's samples of one cycle. The zero value is empty.
type Samples struct{ parts [partCount]partWriter }

type partWriter struct {
	part
	metric history.Metric
	key    []byte
}

// Reset empties s and keeps its memory.
func (s *Samples) Reset() {
	for i := range s.parts {
		p := &s.parts[i]
		*p = partWriter{part: part{p.layout[:0], p.values[:0]}, key: p.key[:0]}
	}
}

// Add adds a sample. It takes least space when its key equals the previous one's.
func (s *Samples) Add(metric history.Metric, key []byte, value int64) {
	p := &s.parts[mainPart]
	if ofPartitions(metric) {
		p = &s.parts[partitionPart]
	}
	head := (int64(metric) - int64(p.metric)) << 1
	if bytes.Equal(key, p.key) {
		p.layout = pack.AppendInt(p.layout, head)
	} else {
		p.layout = pack.AppendKey(pack.AppendInt(p.layout, head|1), p.key, key)
		p.key = append(p.key[:0], key...)
	}
	p.values, p.metric = pack.AppendInt(p.values, value), metric
}

// TickWriter encodes the samples of several entities in one cycle.
type TickWriter struct{ main, partitions []byte }

// Reset starts a tick, after which the next is due in interval.
func (w *TickWriter) Reset(interval int64) {
	w.main = pack.AppendInt(pack.Begin(w.main, pack.Tick), interval)
	w.partitions = pack.Begin(w.partitions, pack.TickPartitions)
}

// Add adds an entity.
func (w *TickWriter) Add(entity int64, s *Samples) {
	w.main = s.parts[mainPart].appendTo(pack.AppendInt(w.main, entity))
	w.partitions = s.parts[partitionPart].appendTo(w.partitions)
}

// Finish returns the blobs, which are valid until Reset.
func (w *TickWriter) Finish() (main, partitions []byte) {
	w.main, w.partitions = pack.Finish(w.main), pack.Finish(w.partitions)
	return w.main, w.partitions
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
