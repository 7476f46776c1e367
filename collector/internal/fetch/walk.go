package fetch

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"iter"
	"math"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// HeaderBytes is the size of a record batch's header.
const HeaderBytes = cluster.BatchHeaderBytes

// Byte offsets of the header's fields.
const (
	atLength          = 8
	afterLength       = 12 // the length counts from here
	atMagic           = 16 // the same in every message format
	atChecksum        = 17
	atAttributes      = 21 // the checksum covers from here on
	atLastOffsetDelta = 23
	atFirstTimestamp  = 27
	atMaxTimestamp    = 35
	atProducerID      = 43
	atRecordCount     = 57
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

// Next returns the offset after the batch.
func (b *Batch) Next() int64 { return b.BaseOffset + int64(b.Offsets) }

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
			next, rest = b.Next(), rest[b.Bytes:]
		}
	}
}

func parseBatch(data []byte) (b Batch, ok bool) {
	attributes := binary.BigEndian.Uint16(data[atAttributes:])
	// The two sums may overflow, to negative numbers that are refused below.
	b.Bytes = int32At(data, atLength) + afterLength
	b.Offsets = int32At(data, atLastOffsetDelta) + 1
	b.BaseOffset = int64At(data, 0)
	b.Records = int32At(data, atRecordCount)
	b.Codec = cluster.Codec(attributes & codecMask)
	b.Control = attributes&controlBit != 0
	b.Transactional = attributes&transactionalBit != 0
	b.ProducerID = max(int64At(data, atProducerID), cluster.NoProducer)
	if millis := int64At(data, atMaxTimestamp); millis >= 0 {
		b.MaxTime = time.UnixMilli(millis)
		if first := int64At(data, atFirstTimestamp); first >= 0 && first <= millis && attributes&(logAppendTimeBit|deleteHorizonBit) == 0 {
			b.FirstTime = time.UnixMilli(first)
		}
	}

	if data[atMagic] != batchMagic || b.Bytes < HeaderBytes || int(b.Codec) >= cluster.Codecs ||
		b.Offsets < 1 || b.Records < 0 || b.Records > b.Offsets || b.BaseOffset > math.MaxInt64-math.MaxInt32 {
		return b, false
	}
	if int(b.Bytes) > len(data) {
		return b, true
	}
	b.Whole, b.Body = true, data[HeaderBytes:b.Bytes]
	return b, crc32.Checksum(data[atAttributes:b.Bytes], castagnoli) == binary.BigEndian.Uint32(data[atChecksum:])
}

func int32At(data []byte, at int) int32 { return int32(binary.BigEndian.Uint32(data[at:])) }
func int64At(data []byte, at int) int64 { return int64(binary.BigEndian.Uint64(data[at:])) }
