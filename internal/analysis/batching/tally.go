package batching

import (
	"slices"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// tally sums sampled batches. Its counts are weights, so they need not be whole.
type tally struct {
	// Offsets and WireBytes cover all that a consumer fetches, markers included.
	Offsets, WireBytes float64
	// The rest covers producers' batches.
	Batches, Singles, Records, Bytes float64
	Idempotent, Transactional        float64
	ByCodec                          [cluster.Codecs]float64
	ByRecords, ByBytes               histogram
}

func tallyOf(batches []cluster.Batch) tally {
	// Compaction leaves holes between batches too, which cost a consumer nothing.
	t := tally{Offsets: float64(end(batches[len(batches)-1]) - batches[0].BaseOffset)}
	for _, b := range batches {
		t.WireBytes += float64(b.Bytes)
	}
	for _, b := range asSent(batches) {
		t.count(compact(b), 1)
	}
	return t
}

func end(b cluster.Batch) int64 { return b.BaseOffset + int64(b.Offsets) }

// asSent returns the batches that show what producers sent. That is none up to the
// last sign of compaction, which spares small batches more often than large.
func asSent(batches []cluster.Batch) []cluster.Batch {
	var from int
	for i, b := range batches {
		if b.Records != b.Offsets || i > 0 && b.BaseOffset > end(batches[i-1]) {
			from = i + 1
		}
	}
	return slices.DeleteFunc(slices.Clone(batches[from:]), func(b cluster.Batch) bool {
		return b.Control || int(b.Codec) >= cluster.Codecs
	})
}

func (t *tally) count(b insight.SampledBatch, weight float64) {
	t.Batches += weight
	t.Records += float64(b.Records) * weight
	t.Bytes += float64(b.Bytes) * weight
	t.ByCodec[b.Codec] += weight
	t.ByRecords.count(b.Records, recordsUnit, weight)
	t.ByBytes.count(b.Bytes, bytesUnit, weight)
	if b.Records == 1 {
		t.Singles += weight
	}
	if b.Producer != cluster.NoProducer {
		t.Idempotent += weight
	}
	if b.Transactional {
		t.Transactional += weight
	}
}

func (t *tally) add(other *tally, weight float64) {
	t.Offsets += other.Offsets * weight
	t.WireBytes += other.WireBytes * weight
	t.Batches += other.Batches * weight
	t.Singles += other.Singles * weight
	t.Records += other.Records * weight
	t.Bytes += other.Bytes * weight
	t.Idempotent += other.Idempotent * weight
	t.Transactional += other.Transactional * weight
	for i, n := range other.ByCodec {
		t.ByCodec[i] += n * weight
	}
	t.ByRecords.add(&other.ByRecords, weight)
	t.ByBytes.add(&other.ByBytes, weight)
}

func (t *tally) commonestCodec() cluster.Codec {
	return cluster.Codec(slices.Index(t.ByCodec[:], slices.Max(t.ByCodec[:])))
}

// describe returns all that a tally shows without a rate.
func (t *tally) describe(brokerCodec bool) insight.Batching {
	const source = "batch headers sampled from the log"
	stored := source
	if brokerCodec {
		stored += ", after the broker applied the topic's compression.type"
	}
	b := insight.Batching{
		RecordsPerBatch:    cluster.Measure(t.Records/t.Batches, source),
		BytesPerBatch:      cluster.Measure(t.Bytes/t.Batches, stored),
		SingleRecordShare:  cluster.Measure(t.Singles/t.Batches, source),
		HeaderShare:        cluster.Measure(cluster.BatchHeaderBytes*t.Batches/t.Bytes, stored),
		Codec:              cluster.Measure(t.commonestCodec().String(), stored),
		IdempotentShare:    cluster.Measure(t.Idempotent/t.Batches, source),
		TransactionalShare: cluster.Measure(t.Transactional/t.Batches, source),
		Records:            t.ByRecords.distribution(recordsUnit),
		Bytes:              t.ByBytes.distribution(bytesUnit),
	}
	for codec, n := range t.ByCodec {
		b.CodecShares[codec] = n / t.Batches
	}
	return b
}
