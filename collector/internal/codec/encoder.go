package codec

import (
	"bytes"
	"compress/gzip" // closer than a faster one to zlib, which Java and librdkafka use
	"io"

	"github.com/klauspost/compress/snappy/xerial"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// An encoder compresses with producers' default settings.
type encoder struct {
	streams    [cluster.Codecs]stream
	compressed bytes.Buffer
}

type stream interface {
	io.WriteCloser
	Reset(io.Writer)
}

func newEncoder() (*encoder, error) {
	// Like the C library, compress literals even where nothing repeats.
	zstdStream, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false),
		zstd.WithAllLitEntropyCompression(true), zstd.WithWindowSize(1<<20), zstd.WithLowerEncoderMem(true))
	if err != nil {
		return nil, err
	}
	lz4Stream := lz4.NewWriter(nil)
	e := &encoder{streams: [...]stream{cluster.Gzip: gzip.NewWriter(nil), cluster.LZ4: lz4Stream, cluster.Zstd: zstdStream}}
	return e, lz4Stream.Apply(lz4.BlockSizeOption(lz4.Block64Kb), lz4.ChecksumOption(false))
}

// compress returns bytes that are valid until its next call.
func (e *encoder) compress(codec cluster.Codec, plain []byte) ([]byte, error) {
	e.compressed.Reset()
	switch codec {
	case cluster.Uncompressed:
		return plain, nil
	case cluster.Snappy:
		return xerial.Encode(e.compressed.AvailableBuffer(), plain), nil
	}
	s := e.streams[codec]
	s.Reset(&e.compressed)
	if _, err := s.Write(plain); err != nil {
		return nil, err
	}
	err := s.Close()
	return e.compressed.Bytes(), err
}
