package offsetslog

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kbin"

	"github.com/rackpulse/rackpulse/collector/internal/codec"
	"github.com/rackpulse/rackpulse/collector/internal/fetch"
)

// maxBatchBytes caps a batch once decompressed. Kafka's default cap is 1 MiB.
const maxBatchBytes = 16 << 20

// A record points into its batch, so only copies of its parts may be kept.
type record struct {
	offset     int64
	key, value []byte // value is nil in a tombstone
}

// decoder reuses its buffers between batches.
type decoder struct {
	bytesLeft int // how much more the current step of the pass may decompress

	codec.Decoder
	events []event
	// The names in the latest commit, reused to avoid allocating them for the next.
	group, topic string
}

// eachRecord visits the records of a whole batch.
func (d *decoder) eachRecord(b *fetch.Batch, visit func(record)) error {
	body, err := d.Decompress(b.Codec, b.Body, maxBatchBytes)
	if err != nil {
		return fmt.Errorf("the %s batch at offset %d: %w", b.Codec, b.BaseOffset, err)
	}
	d.bytesLeft -= len(body)
	all := kbin.Reader{Src: body}
	for range b.Records {
		r := kbin.Reader{Src: all.Span(int(all.Varint()))}
		r.Int8()    // attributes
		r.Varlong() // timestamp delta
		rec := record{offset: b.BaseOffset + int64(r.Varint()), key: r.VarintBytes(), value: r.VarintBytes()}
		if !all.Ok() || !r.Ok() {
			return fetch.ErrDamaged
		}
		visit(rec)
	}
	return nil
}
