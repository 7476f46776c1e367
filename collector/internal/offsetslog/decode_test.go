package offsetslog

import (
	"bytes"
	"errors"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/klauspost/compress/snappy/xerial"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/rackpulse/rackpulse/collector/internal/codec"
	"github.com/rackpulse/rackpulse/collector/internal/fetch"
	"github.com/rackpulse/rackpulse/collector/internal/fetch/fetchtest"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

type compressed struct {
	codec cluster.Codec
	body  []byte
}

// compressions returns plain in every codec, and in Java's framing of snappy.
func compressions(tb testing.TB, plain []byte) []compressed {
	tb.Helper()
	all := []compressed{{cluster.Snappy, xerial.Encode(nil, plain)}}
	for _, codec := range []kgo.CompressionCodec{kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression()} {
		compressor, err := kgo.DefaultCompressor(codec)
		if err != nil {
			tb.Fatal(err)
		}
		body, used := compressor.Compress(new(bytes.Buffer), plain)
		all = append(all, compressed{cluster.Codec(used), body})
	}
	return all
}

func TestDecompressionIsCapped(t *testing.T) {
	var d decoder
	for _, c := range compressions(t, make([]byte, maxBatchBytes+1)) {
		if _, err := d.Decompress(c.codec, c.body, maxBatchBytes); err == nil || c.codec != cluster.Zstd && !errors.Is(err, codec.ErrTooLarge) {
			t.Errorf("%s: got %v", c.codec, err)
		}
	}
	plain := bytes.Repeat([]byte("offsets "), 100_000)
	for _, c := range compressions(t, plain) {
		if got, err := d.Decompress(c.codec, c.body, maxBatchBytes); err != nil || !bytes.Equal(got, plain) {
			t.Errorf("%s: got %d bytes, %v", c.codec, len(got), err)
		}
	}
}

func TestCompressedCommitsAreRead(t *testing.T) {
	f := start(t)
	f.cycle()
	for _, c := range compressions(t, fetchtest.Body(commitNow(1), commitNow(2))) {
		f.Append(topicName, 0, fetchtest.Encode(kmsg.RecordBatch{
			PartitionLeaderEpoch: -1, ProducerID: -1, Attributes: int16(c.codec), NumRecords: 2, LastOffsetDelta: 1, Records: c.body,
		}))
		if got := offsetsOf(f.cycle(classic()).Log); !slices.Equal(got, []int64{1, 2}) {
			t.Errorf("%s: got %v", c.codec, got)
		}
	}
}

func TestDamagedBatchLeavesAGap(t *testing.T) {
	f := start(t)
	f.cycle()
	f.Append(topicName, 0, fetchtest.Batch(2, fetchtest.Body(commitNow(1)), time.Now()))
	damaged := time.Now()
	if log := f.cycle(classic()).Log; log.ReadTo.After(damaged) || len(log.Commits) > 0 {
		t.Errorf("got %+v", log)
	}
	f.wantState(cluster.SourcePartial)
	if log := f.cycle(classic()).Log; log.Since.Before(damaged) {
		t.Errorf("the span from %v covers the damage", log.Since)
	}
}

func FuzzRecord(f *testing.F) {
	for _, r := range append(realRecords(f), classicRecord(0, 1, "m"), classicRecord(4, 1, "m")) {
		f.Add(r.Key, r.Value)
	}
	f.Fuzz(func(t *testing.T, key, value []byte) {
		// Zeroing the input after decoding reveals any result that still points into
		// it.
		read := func(wipe bool) (event, metadataCache) {
			rec := record{key: slices.Clone(key), value: slices.Clone(value)}
			p, part := &pass{Reader: &Reader{}}, &partition{metadata: metadataCache{}}
			e, _ := p.readEvent(part, rec, time.UnixMilli(1))
			if wipe {
				clear(rec.key)
				clear(rec.value)
			}
			return e, part.metadata
		}
		want, wantMetadata := read(false)
		got, gotMetadata := read(true)
		if got != want || !reflect.DeepEqual(gotMetadata, wantMetadata) {
			t.Fatalf("got %+v and %v; want %+v and %v", got, gotMetadata, want, wantMetadata)
		}
	})
}

func FuzzBatch(f *testing.F) {
	plain := fetchtest.Body(commitNow(1), epochRecord(1))
	for _, c := range append(compressions(f, plain), compressed{cluster.Uncompressed, plain}) {
		f.Add(uint8(c.codec), int32(2), c.body)
	}
	var d decoder
	f.Fuzz(func(t *testing.T, codec uint8, count int32, body []byte) {
		b := fetch.Batch{Batch: cluster.Batch{Codec: cluster.Codec(codec), Records: max(count, 0)}, Body: body}
		var visited int32
		if err := d.eachRecord(&b, func(record) { visited++ }); err == nil && visited != b.Records {
			t.Fatalf("visited %d of %d records", visited, b.Records)
		}
	})
}
