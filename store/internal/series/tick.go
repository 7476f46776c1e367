package series

import (
	"bytes"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/store/internal/pack"
)

// Samples encodes what one entity showed in one cycle. The zero value is empty.
type Samples struct {
	// The layout names the values. It is apart because it seldom differs from the
	// last tick's, and then need not be read again.
	layout, values []byte
	metric         history.Metric
	key            []byte
}

// Reset empties s and keeps its memory.
func (s *Samples) Reset() { *s = Samples{layout: s.layout[:0], values: s.values[:0], key: s.key[:0]} }

// Add adds a sample. It takes least room when it is like the one before.
func (s *Samples) Add(metric history.Metric, key []byte, value int64) {
	head := (int64(metric) - int64(s.metric)) << 1
	if bytes.Equal(key, s.key) {
		s.layout = pack.AppendInt(s.layout, head)
	} else {
		s.layout = pack.AppendKey(pack.AppendInt(s.layout, head|1), s.key, key)
		s.key = append(s.key[:0], key...)
	}
	s.values, s.metric = pack.AppendInt(s.values, value), metric
}

// TickWriter encodes the samples of several entities in one cycle.
type TickWriter struct{ buf []byte }

// Reset starts a tick, after which the next is due in interval.
func (w *TickWriter) Reset(interval int64) {
	w.buf = pack.AppendInt(pack.Begin(w.buf, pack.Tick), interval)
}

// Add adds an entity.
func (w *TickWriter) Add(entity int64, s *Samples) {
	w.buf = pack.AppendSection(pack.AppendSection(pack.AppendInt(w.buf, entity), s.layout), s.values)
}

// Finish returns the blob, which is valid until Reset.
func (w *TickWriter) Finish() []byte {
	w.buf = pack.Finish(w.buf)
	return w.buf
}

// Tick is one entity's part of a tick blob, still encoded.
type Tick struct {
	At, Interval   int64
	layout, values []byte
}

// SplitTick hands each entity's part of a blob to visit. The parts refer to blob.
func SplitTick(at int64, blob []byte, visit func(entity int64, t Tick)) error {
	r, err := pack.Open(blob, pack.Tick)
	if err != nil {
		return err
	}
	for interval := r.Int(); r.More(); {
		visit(r.Int(), Tick{at, interval, r.Bytes(r.Uint()), r.Bytes(r.Uint())})
	}
	return r.Err()
}
