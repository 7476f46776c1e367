package fetch

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
	"pgregory.net/rapid"

	"github.com/rackpulse/rackpulse/collector/internal/fetch/fetchtest"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

func walkAll(data []byte) (batches []cluster.Batch, err error) {
	for b, err := range Walk(data) {
		if err != nil {
			return batches, err
		}
		batches = append(batches, b.Batch)
	}
	return batches, nil
}

// drawLog returns a log, its batches and where each begins.
func drawLog(t *rapid.T) (log []byte, batches []cluster.Batch, starts []int) {
	var next int64
	for range rapid.IntRange(1, 8).Draw(t, "batches") {
		b := cluster.Batch{
			BaseOffset: next + rapid.Int64Range(0, 5).Draw(t, "gap"),
			Offsets:    rapid.Int32Range(1, 1000).Draw(t, "offsets"),
			Codec:      cluster.Codec(rapid.IntRange(0, 4).Draw(t, "codec")),
			Control:    rapid.Bool().Draw(t, "control"),
			MaxTime:    time.UnixMilli(rapid.Int64Range(0, 1<<42).Draw(t, "time")),
		}
		b.Records = rapid.Int32Range(0, b.Offsets).Draw(t, "records")
		attributes := int16(b.Codec)
		if b.Control {
			attributes |= 0x30
		}
		first := rapid.Int64Range(0, b.MaxTime.UnixMilli()).Draw(t, "first time")
		rewritten := rapid.SampledFrom([]int16{0, logAppendTimeBit, deleteHorizonBit}).Draw(t, "rewritten")
		attributes |= rewritten
		if rewritten == 0 {
			b.FirstTime = time.UnixMilli(first)
		}
		b.ProducerID, b.Transactional = rapid.Int64Min(cluster.NoProducer).Draw(t, "producer"), b.Control
		raw := fetchtest.Encode(kmsg.RecordBatch{
			FirstOffset: b.BaseOffset, Attributes: attributes, LastOffsetDelta: b.Offsets - 1, NumRecords: b.Records,
			ProducerID: b.ProducerID, FirstTimestamp: first,
			MaxTimestamp: b.MaxTime.UnixMilli(), Records: rapid.SliceOfN(rapid.Byte(), 0, 100).Draw(t, "body"),
		})
		b.Bytes, next = int32(len(raw)), b.BaseOffset+int64(b.Offsets)
		starts, log, batches = append(starts, len(log)), append(log, raw...), append(batches, b)
	}
	return log, batches, starts
}

func TestWalkYieldsEveryWholeHeader(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		log, batches, starts := drawLog(t)
		cut := rapid.IntRange(0, len(log)).Draw(t, "cut")
		whole, _ := slices.BinarySearch(starts, cut-60)
		if got, err := walkAll(log[:cut]); err != nil || !slices.Equal(got, batches[:whole]) {
			t.Fatalf("got %v, %v; want %v", got, err, batches[:whole])
		}
	})
}

func TestWalkStopsAtDamage(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		log, batches, starts := drawLog(t)
		i := rapid.IntRange(0, len(batches)-1).Draw(t, "batch")
		log[starts[i]+rapid.IntRange(atMagic, int(batches[i].Bytes)-1).Draw(t, "byte")] ^= rapid.ByteMin(1).Draw(t, "bits")
		if got, err := walkAll(log); err == nil || !slices.Equal(got, batches[:i]) {
			t.Fatalf("got %v, %v; want %v and an error", got, err, batches[:i])
		}
	})
}

func TestWalkRefusesOldFormats(t *testing.T) {
	v0, v1 := kmsg.MessageV0{MessageSize: 14}, kmsg.MessageV1{MessageSize: 122, Magic: 1, Value: make([]byte, 100)}
	for _, log := range [][]byte{v0.AppendTo(nil), v1.AppendTo(nil)} {
		if got, err := walkAll(log); len(got) > 0 || !errors.Is(err, ErrOldFormat) {
			t.Errorf("got %v, %v", got, err)
		}
	}
}

func FuzzWalk(f *testing.F) {
	batch := fetchtest.Batch(3, []byte("records"), time.UnixMilli(1))
	f.Add(batch)
	f.Add(batch[:HeaderBytes])
	f.Add(slices.Concat(batch, batch))
	f.Fuzz(func(t *testing.T, data []byte) {
		var at int
		var next int64
		for b, err := range Walk(data) {
			if err != nil {
				return
			}
			if b.BaseOffset < next || NextOffset(b.Batch) <= b.BaseOffset || b.Records < 0 || b.Records > b.Offsets || b.Bytes < HeaderBytes {
				t.Fatalf("impossible batch %+v", b)
			}
			if b.Whole && !slices.Equal(b.Body, data[at+HeaderBytes:at+int(b.Bytes)]) {
				t.Fatalf("the batch at byte %d has the wrong body: %+v", at, b)
			}
			at, next = at+int(b.Bytes), NextOffset(b.Batch)
		}
	})
}
