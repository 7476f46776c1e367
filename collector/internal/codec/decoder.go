// Package codec is the only code that decompresses records, always up to a limit.
package codec

import (
	"bytes"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy/xerial"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/rackpulse/rackpulse/collector/internal/fetch"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// maxWindowBytes caps the window size that a zstd frame may require.
const maxWindowBytes = 16 << 20

// ErrTooLarge says that a batch is over the limit once decompressed.
var ErrTooLarge = errors.New("it decompresses to more than the limit")

// Decoder reuses its buffers between batches. Its zero value is ready to use.
type Decoder struct {
	plain bytes.Buffer
	gzip  gzip.Reader
	lz4   *lz4.Reader
	zstd  *zstd.Decoder
}

// Decompress returns at most limit bytes, which are valid until its next call.
func (d *Decoder) Decompress(codec cluster.Codec, body []byte, limit int) ([]byte, error) {
	plain, err := d.inflate(codec, body, limit)
	if len(plain) > limit || errors.Is(err, xerial.ErrDstTooSmall) {
		d.plain = bytes.Buffer{}
		return nil, ErrTooLarge
	}
	return plain, err
}

// inflate decompresses at most limit+1 bytes.
func (d *Decoder) inflate(codec cluster.Codec, body []byte, limit int) (_ []byte, err error) {
	d.plain.Reset()
	var stream io.Reader
	switch codec {
	case cluster.Uncompressed:
		return body, nil
	case cluster.Snappy:
		return d.decodeSnappy(body, limit)
	case cluster.Gzip:
		stream, err = &d.gzip, d.gzip.Reset(bytes.NewReader(body))
	case cluster.LZ4:
		if d.lz4 == nil {
			d.lz4 = lz4.NewReader(nil)
		}
		d.lz4.Reset(bytes.NewReader(body))
		stream = d.lz4
	case cluster.Zstd:
		if d.zstd == nil {
			// At a concurrency of one it starts no goroutine, and needs no Close.
			d.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxWindowBytes))
			if err != nil {
				return nil, err
			}
		}
		stream, err = d.zstd, d.zstd.Reset(bytes.NewReader(body))
	default:
		err = fetch.ErrDamaged
	}
	if err != nil {
		return nil, err
	}
	if _, err := d.plain.ReadFrom(io.LimitReader(stream, int64(limit)+1)); err != nil {
		return nil, err
	}
	return d.plain.Bytes(), nil
}

// decodeSnappy retries with larger buffers, since the total size is not stored.
func (d *Decoder) decodeSnappy(body []byte, limit int) ([]byte, error) {
	for size := min(64<<10, limit); ; size = min(4*size, limit) {
		d.plain.Grow(size)
		plain, err := xerial.DecodeCapped(d.plain.AvailableBuffer()[:0:size], body)
		if size == limit || !errors.Is(err, xerial.ErrDstTooSmall) {
			return plain, err
		}
	}
}
