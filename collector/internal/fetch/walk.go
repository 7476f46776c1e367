package fetch

import (
	"errors"
	"hash/crc32"
	"iter"
	"math"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// HeaderBytes is the size of a record batch's header.
const HeaderBytes = cluster.BatchHeaderBytes

// Byte offsets in a batch's header.
const (
	afterLength  = 12 // the length counts from here
	atMagic      = 16 // the same in every message format
	atAttributes = 21 // the checksum covers from here on
)

const (
	batchMagic       = 2
	codecMask        = 0x07
	logAppendTimeBit = 0x08
	transactionalBit = 0x10
	controlBit       = 0x20
	deleteHorizonBit = 0x40
)

// The errors that Walk yields.
var (
	ErrOldFormat = errors.New("the log is in a message format from before Kafka 0.11")
	ErrDamaged   = errors.New("a record batch is damaged")
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Batch is one record batch of a response.
type Batch struct {
	cluster.Batch
	// Whole is false for a last batch that was cut off after its header. Only a
	// whole batch has had its checksum verified, and has a Body.
	Whole bool
	Body  []byte // the records, still compressed
}

// NextOffset returns the offset after a batch.
func NextOffset(b cluster.Batch) int64 { return b.BaseOffset + int64(b.Offsets) }

// Walk yields each batch that has a complete header. At the first invalid batch it
// yields ErrOldFormat or ErrDamaged, and stops.
func Walk(records []byte) iter.Seq2[Batch, error] {
	return func(yield func(Batch, error) bool) {
		var next int64
		for rest := records; len(rest) > atMagic; {
			if rest[atMagic] < batchMagic {
				yield(Batch{}, ErrOldFormat)
				return
			}
			if len(rest) < HeaderBytes {
				return
			}
			b, ok := parseBatch(rest)
			if !ok || b.BaseOffset < next {
				yield(Batch{}, ErrDamaged)
				return
			}
			if !yield(b, nil) || !b.Whole {
				return
			}
			next, rest = NextOffset(b.Batch), rest[b.Bytes:]
		}
	}
}

// parseBatch reads the batch that data begins with. data must hold a whole header.
func parseBatch(data []byte) (b Batch, ok bool) {
	var raw kmsg.RecordBatch
	b.Whole = raw.ReadFrom(data) == nil // the header's fields are set even if the records are cut off
	b.Body = raw.Records
	// The two sums may overflow, to negative numbers that are refused below.
	b.Bytes, b.Offsets = raw.Length+afterLength, raw.LastOffsetDelta+1
	b.BaseOffset, b.Records = raw.FirstOffset, raw.NumRecords
	b.Codec = cluster.Codec(raw.Attributes & codecMask)
	b.Control = raw.Attributes&controlBit != 0
	b.Transactional = raw.Attributes&transactionalBit != 0
	b.ProducerID = max(raw.ProducerID, cluster.NoProducer)
	if raw.MaxTimestamp >= 0 {
		b.MaxTime = time.UnixMilli(raw.MaxTimestamp)
	}
	if first := raw.FirstTimestamp; first >= 0 && first <= raw.MaxTimestamp && raw.Attributes&(logAppendTimeBit|deleteHorizonBit) == 0 {
		b.FirstTime = time.UnixMilli(first)
	}

	if raw.Magic != batchMagic || b.Bytes < HeaderBytes || int(b.Codec) >= cluster.Codecs ||
		b.Offsets < 1 || b.Records < 0 || b.Records > b.Offsets || b.BaseOffset > math.MaxInt64-math.MaxInt32 {
		return b, false
	}
	return b, !b.Whole || crc32.Checksum(data[atAttributes:b.Bytes], castagnoli) == uint32(raw.CRC)
}
