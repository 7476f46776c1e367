package series

import (
	"bytes"
	"slices"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/store/internal/pack"
)

// Part names one of the two blobs of a row.
type Part int

// The parts.
const (
	MainPart Part = iota
	PartitionPart
	partCount
)

// Blobs are the blobs of a row, by Part.
type Blobs [partCount][]byte

// BlockKeys is the most members, and the most partitions, that a block has of one entity.
// Each block is stored and sealed apart, so this bounds the memory of a seal.
const BlockKeys = 128

// block is some samples. The layout lists each value's metric and key. It is separate
// because it seldom changes between cycles.
type block struct {
	layout []byte
	values []int64
}

// readName reads the metric and key that follow those in a layout.
func readName(layout *pack.Reader, metric history.Metric, key []byte) (history.Metric, []byte) {
	head := layout.Int()
	if head&1 != 0 {
		key = layout.Key(key)
	}
	return metric + history.Metric(head>>1), key
}

// Samples holds one part of one entity's samples of one cycle. The zero value is empty.
type Samples struct {
	blocks []block
	keys   int // in the last block
	metric history.Metric
	key    []byte
}

// Reset empties s and keeps its memory.
func (s *Samples) Reset() { s.blocks = s.blocks[:0] }

// Add adds a sample. Those without a key must come first, and those of one key together.
func (s *Samples) Add(metric history.Metric, key []byte, value int64) {
	sameKey := bytes.Equal(key, s.key)
	if len(s.blocks) == 0 || s.keys == BlockKeys && !sameKey {
		s.startBlock()
		sameKey = len(key) == 0
	}
	b := &s.blocks[len(s.blocks)-1]
	head := (int64(metric) - int64(s.metric)) << 1
	if sameKey {
		b.layout = pack.AppendInt(b.layout, head)
	} else {
		b.layout = pack.AppendKey(pack.AppendInt(b.layout, head|1), s.key, key)
		s.key = append(s.key[:0], key...)
		s.keys++
	}
	b.values, s.metric = append(b.values, value), metric
}

func (s *Samples) startBlock() {
	*s = Samples{blocks: extend(s.blocks), key: s.key[:0]}
	b := &s.blocks[len(s.blocks)-1]
	b.layout, b.values = b.layout[:0], b.values[:0]
}

// extend lengthens a list by one. The item may be one that was cut off earlier, with its buffers.
func extend[T any](list []T) []T { return slices.Grow(list, 1)[:len(list)+1] }
