package batching

import (
	"math"
	"math/bits"
	"slices"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// batchStats sums sampled batches. Its counts are weights, so they need not be whole.
type batchStats struct {
	// Offsets and WireBytes cover all that a consumer fetches, transaction markers included.
	Offsets, WireBytes float64
	// The rest covers only producers' batches. Singles counts those with one record.
	Batches, Singles, Records, Bytes float64
	Idempotent, Transactional        float64
	ByCodec                          [cluster.Codecs]float64
	ByRecords, ByBytes               histogram
	Squares                          runSquares
}

func statsOf(batches []cluster.Batch) batchStats {
	// Compaction leaves holes between batches too, which cost a consumer nothing.
	s := batchStats{Offsets: float64(endOffset(batches[len(batches)-1]) - batches[0].BaseOffset)}
	for _, b := range batches {
		s.WireBytes += float64(b.Bytes)
	}
	for _, b := range producerBatches(batches) {
		s.count(toSampled(b), 1)
	}
	s.Squares = squaresOf(&s)
	return s
}

func endOffset(b cluster.Batch) int64 { return b.BaseOffset + int64(b.Offsets) }

// producerBatches returns the batches that are still as producers sent them. It drops
// all up to the last sign of compaction, which leaves small batches intact more often
// than large ones and so would bias the sample.
func producerBatches(batches []cluster.Batch) []cluster.Batch {
	var from int
	for i, b := range batches {
		if b.Records != b.Offsets || i > 0 && b.BaseOffset > endOffset(batches[i-1]) {
			from = i + 1
		}
	}
	return slices.DeleteFunc(slices.Clone(batches[from:]), func(b cluster.Batch) bool {
		return b.Control || int(b.Codec) >= cluster.Codecs
	})
}

func (s *batchStats) count(b insight.SampledBatch, weight float64) {
	s.Batches += weight
	s.Records += float64(b.Records) * weight
	s.Bytes += float64(b.Bytes) * weight
	s.ByCodec[b.Codec] += weight
	s.ByRecords.count(b.Records, recordsUnit, weight)
	s.ByBytes.count(b.Bytes, bytesUnit, weight)
	if b.Records == 1 {
		s.Singles += weight
	}
	if b.Producer != cluster.NoProducer {
		s.Idempotent += weight
	}
	if b.Transactional {
		s.Transactional += weight
	}
}

func (s *batchStats) add(other *batchStats, weight float64) {
	s.Offsets += other.Offsets * weight
	s.WireBytes += other.WireBytes * weight
	s.Batches += other.Batches * weight
	s.Singles += other.Singles * weight
	s.Records += other.Records * weight
	s.Bytes += other.Bytes * weight
	s.Idempotent += other.Idempotent * weight
	s.Transactional += other.Transactional * weight
	for i, n := range other.ByCodec {
		s.ByCodec[i] += n * weight
	}
	s.ByRecords.add(&other.ByRecords, weight)
	s.ByBytes.add(&other.ByBytes, weight)
	s.Squares.add(&other.Squares, weight)
}

// busy reports whether this traffic, repeated perSecond times a second, is worth a large sample.
func (s *batchStats) busy(perSecond float64) bool {
	return s.Batches*perSecond >= busyBatchesPerSecond || s.Bytes*perSecond >= busyBytesPerSecond
}

// describe returns the figures that need no rate, but for the distributions.
func (s *batchStats) describe(brokerCodec bool) insight.Batching {
	const source = "batch headers sampled from the log"
	stored := source
	if brokerCodec {
		stored = source + ", after the broker applied the topic's compression.type"
	}
	mostCommon := cluster.Codec(slices.Index(s.ByCodec[:], slices.Max(s.ByCodec[:])))
	b := insight.Batching{
		RecordsPerBatch:    cluster.Measure(s.Records/s.Batches, source),
		BytesPerBatch:      cluster.Measure(s.Bytes/s.Batches, stored),
		SingleRecordShare:  cluster.Measure(s.Singles/s.Batches, source),
		HeaderShare:        cluster.Measure(cluster.BatchHeaderBytes*s.Batches/s.Bytes, stored),
		Codec:              cluster.Measure(mostCommon.String(), stored),
		IdempotentShare:    cluster.Measure(s.Idempotent/s.Batches, source),
		TransactionalShare: cluster.Measure(s.Transactional/s.Batches, source),
	}
	for codec, n := range s.ByCodec {
		b.CodecShares[codec] = n / s.Batches
	}
	return b
}

// The upper limits of a histogram's first bucket.
const (
	recordsUnit = 1
	bytesUnit   = 128
)

// A histogram holds weights in buckets whose limits double; the last is unbounded.
// It is kept small because every partition has two.
type histogram [16]float32

func (h *histogram) count(size, unit int32, weight float64) {
	h[min(bits.Len32(uint32(max(size-1, 0)/unit)), len(h)-1)] += float32(weight)
}

func (h *histogram) add(other *histogram, weight float64) {
	for i, n := range other {
		h[i] += n * float32(weight)
	}
}

func (h *histogram) distribution(unit int64) (buckets insight.Distribution) {
	// A size that is no longer seen decays, but never reaches zero.
	const minShare = 1e-4
	var total float64
	for _, n := range h {
		total += float64(n)
	}
	first, last := len(h), -1
	for i, n := range h {
		if float64(n) > minShare*total {
			first, last = min(first, i), i
		}
	}
	buckets = slices.Grow(buckets, max(last+1-first, 0))
	for i := first; i <= last; i++ {
		b := insight.Bucket{From: unit<<i/2 + 1, To: unit << i, Share: float64(h[i]) / total}
		switch i {
		case 0:
			b.From = 1
		case len(h) - 1:
			b.To = math.MaxInt32
		}
		buckets = append(buckets, b)
	}
	return buckets
}
