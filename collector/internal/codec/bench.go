package codec

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/twmb/franz-go/pkg/kbin"

	"github.com/rackpulse/rackpulse/collector/internal/fetch"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

const (
	// A trial takes no more batches once it has this much.
	enoughRecords = 2048
	enoughBytes   = 256 << 10
	// A step compresses batches until it has done this many, or this many bytes.
	stepBatches = 16
	stepBytes   = 32 << 10
)

// A Bench regroups and compresses records to learn what they would weigh. Only
// sizes leave it: not even an error does, as one could quote a record.
type Bench struct {
	room    int // the decompressed bytes that it may still look at
	decoder Decoder
	encoder *encoder
}

// NewBench returns a bench that decompresses at most limit bytes in its life.
func NewBench(limit int) *Bench { return &Bench{room: limit} }

// Spent reports whether the limit has been reached.
func (b *Bench) Spent() bool { return b.room <= 0 }

// A record is split where its place in a batch ends and its contents begin.
type record struct {
	millis   int64
	contents []byte
}

// Try makes a trial of whole batches. It is empty if none could be read.
func (b *Bench) Try(batches []fetch.Batch) (trial cluster.CompressionTrial) {
	records := b.unpack(batches)
	if len(records) == 0 {
		return nil
	}
	mean := float64(len(pack(records))) / float64(len(records))
	for size := 1; size < 2*len(records); size *= 2 {
		step, err := b.step(records, min(size, len(records)), mean)
		if err != nil {
			return nil
		}
		trial = append(trial, step)
	}
	return trial
}

func (b *Bench) unpack(batches []fetch.Batch) (records []record) {
	before := b.room
	for i := range batches {
		if b.Spent() || len(records) >= enoughRecords || before-b.room >= enoughBytes {
			break
		}
		plain, err := b.decoder.Decompress(batches[i].Codec, batches[i].Body, b.room)
		if err != nil {
			b.room = 0 // it may have taken that much to fail
			break
		}
		b.room -= len(plain)
		records = append(records, split(&batches[i], bytes.Clone(plain))...)
	}
	return records[:min(len(records), enoughRecords)]
}

// split returns the first records of a batch, or none if they are damaged.
func split(batch *fetch.Batch, plain []byte) (records []record) {
	all := kbin.Reader{Src: plain}
	for range min(batch.Records, enoughRecords) {
		r := kbin.Reader{Src: all.Span(int(all.Varint()))}
		r.Int8() // attributes
		millis := batch.FirstTime.UnixMilli() + r.Varlong()
		r.Varint() // offset delta
		if !all.Ok() || !r.Ok() {
			return nil
		}
		records = append(records, record{millis, r.Src})
	}
	return records
}

// pack encodes records as the body of one batch.
func pack(records []record) (body []byte) {
	var place []byte
	for i, r := range records {
		place = binary.AppendVarint(append(place[:0], 0), r.millis-records[0].millis)
		place = binary.AppendVarint(place, int64(i))
		body = binary.AppendVarint(body, int64(len(place)+len(r.contents)))
		body = append(append(body, place...), r.contents...)
	}
	return body
}

// step scales what it finds to the mean record, as it may look at only a few.
func (b *Bench) step(records []record, size int, meanBytes float64) (step cluster.CompressionStep, err error) {
	if b.encoder == nil {
		if b.encoder, err = newEncoder(); err != nil {
			return step, err
		}
	}
	var sums [cluster.Codecs]int
	for batch := range slices.Chunk(records[:size*min(len(records)/size, stepBatches)], size) {
		plain := pack(batch)
		for codec := range sums {
			packed, err := b.encoder.compress(cluster.Codec(codec), plain)
			if err != nil {
				return step, err
			}
			sums[codec] += len(packed)
		}
		if sums[cluster.Uncompressed] >= stepBytes {
			break
		}
	}
	step.Records = size
	for codec, sum := range sums {
		step.BytesPerRecord[codec] = meanBytes * float64(sum) / float64(sums[cluster.Uncompressed])
	}
	return step, nil
}
