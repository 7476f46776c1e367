package offsetslog

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy/xerial"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/twmb/franz-go/pkg/kbin"

	"github.com/rackpulse/rackpulse/collector/internal/fetch"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// maxBatchBytes caps a batch once decompressed. Kafka's default cap is 1 MiB.
const maxBatchBytes = 16 << 20

var errTooLarge = fmt.Errorf("a batch decompresses to more than %d MiB", maxBatchBytes>>20)

const (
	codecNone cluster.Codec = iota
	codecGzip
	codecSnappy
	codecLZ4
	codecZstd
)

// A record points into its batch, so only copies of its parts may be kept.
type record struct {
	offset     int64
	key, value []byte // value is nil in a tombstone
}

// decoder holds what is reused from batch to batch.
type decoder struct {
	room int // the decompressed bytes that are left to this part of the pass

	plain  bytes.Buffer
	gzip   gzip.Reader
	lz4    *lz4.Reader
	zstd   *zstd.Decoder
	events []event
	// The names in the latest commit. The next is likely to share them.
	group, topic string
}

// eachRecord visits the records of a whole batch.
func (d *decoder) eachRecord(b *fetch.Batch, visit func(record)) error {
	body, err := d.decompress(b.Codec, b.Body)
	if err != nil {
		return fmt.Errorf("the %s batch at offset %d: %w", b.Codec, b.BaseOffset, err)
	}
	d.room -= len(body)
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

// decompress returns bytes that are valid until its next call.
func (d *decoder) decompress(codec cluster.Codec, body []byte) ([]byte, error) {
	if codec == codecNone {
		return body, nil
	}
	d.plain.Reset()
	if codec == codecSnappy {
		return d.unsnappy(body)
	}
	stream, err := d.open(codec, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if _, err := d.plain.ReadFrom(io.LimitReader(stream, maxBatchBytes+1)); err != nil {
		return nil, err
	}
	if d.plain.Len() > maxBatchBytes {
		d.plain = bytes.Buffer{}
		return nil, errTooLarge
	}
	return d.plain.Bytes(), nil
}

func (d *decoder) open(codec cluster.Codec, body io.Reader) (_ io.Reader, err error) {
	switch codec {
	case codecGzip:
		return &d.gzip, d.gzip.Reset(body)
	case codecLZ4:
		if d.lz4 == nil {
			d.lz4 = lz4.NewReader(nil)
		}
		d.lz4.Reset(body)
		return d.lz4, nil
	case codecZstd:
		if d.zstd == nil {
			// At a concurrency of one it starts no goroutine, and needs no Close.
			d.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxBatchBytes))
			if err != nil {
				return nil, err
			}
		}
		return d.zstd, d.zstd.Reset(body)
	default:
		return nil, fetch.ErrDamaged
	}
}

// unsnappy tries ever larger buffers, since the size is not stated up front.
func (d *decoder) unsnappy(body []byte) ([]byte, error) {
	for size := 64 << 10; size <= maxBatchBytes; size *= 4 {
		d.plain.Grow(size)
		plain, err := xerial.DecodeCapped(d.plain.AvailableBuffer()[:0:size], body)
		if !errors.Is(err, xerial.ErrDstTooSmall) {
			return plain, err
		}
	}
	d.plain = bytes.Buffer{}
	return nil, errTooLarge
}
