package batching

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/whatif"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

const (
	// defaultBatchBytes is Java's batch.size, and the least that is advised.
	defaultBatchBytes = 16 << 10
	// mostBatchBytes is the most that is advised: half of what a broker takes by default.
	mostBatchBytes = 512 << 10
	// Batches are small below smallBytes, and thin below thinRecords.
	smallBytes  = 4 << 10
	thinRecords = 3
	// littleLinger is more than the libraries' defaults leave between a batch's records.
	littleLinger = 15 * time.Millisecond
	// A cure is worth advising if it leaves this share of the batches, or of the bytes.
	worthBatches = 0.5
	worthBytes   = 0.85
)

// lingers are those that may be advised, rising.
var lingers = []time.Duration{20 * time.Millisecond, 50 * time.Millisecond, 100 * time.Millisecond}

// A producerSample is one or more producers whose batches are judged together.
type producerSample struct {
	*sum
	sample insight.BatchSample
	topic  *cluster.Topic
	// The sizes of its batches and, where they have times, their spreads in
	// milliseconds. Each is sorted.
	records, bytes, spreads []int32
}

func newSuspect(sample insight.BatchSample, topic *cluster.Topic) *producerSample {
	s := &producerSample{sum: sumOf(sample), sample: sample, topic: topic}
	for _, run := range sample.Runs {
		for _, b := range run.Batches {
			s.records, s.bytes = append(s.records, b.Records), append(s.bytes, b.Bytes)
			if b.Timed {
				s.spreads = append(s.spreads, b.Spread)
			}
		}
	}
	slices.Sort(s.records)
	slices.Sort(s.bytes)
	slices.Sort(s.spreads)
	return s
}

func quantile(sorted []int32, share float64) float64 {
	if len(sorted) == 0 {
		return 0
	}
	return float64(sorted[int(share*float64(len(sorted)-1))])
}

// wait is about the longest that its batches stay open, and so the least that its
// linger can be.
func (s *producerSample) wait() time.Duration {
	return time.Duration(quantile(s.spreads, 0.9)) * time.Millisecond
}

func (s *producerSample) recordsPerBatch() float64 { return s.rate.Records / s.rate.Batches }
func (s *producerSample) bytesPerBatch() float64   { return s.rate.Bytes / s.rate.Batches }

// smallBatches finds why there are more batches than there need be.
func (s *producerSample) smallBatches() (finding, bool) {
	if s.rate.Batches < busyBatchesPerSecond || len(s.spreads) < leastSampled {
		return finding{}, false
	}
	if whatif.Synchronous(s.sample) {
		return s.synchronousSend(), true
	}
	plan, after := s.choosePlan()
	helps := after.Missing == "" && after.BatchesPerSecond.Expected <= worthBatches*after.Now.BatchesPerSecond
	small := s.bytesPerBatch() < smallBytes || s.recordsPerBatch() < 2
	switch {
	case helps && s.fills():
		return s.fullBatches(plan, after), true
	case helps && small && s.wait() < littleLinger:
		return s.noLinger(plan, after), true
	case small && s.recordsPerBatch() < thinRecords && s.pooled() <= worthBatches*worthBatches*s.rate.Batches && !helps:
		return s.spreadThin(), true
	}
	return finding{}, false
}

// pooled returns the batches a second if all its records could share them.
func (s *producerSample) pooled() float64 {
	return max(1/slices.Max(lingers).Seconds(), s.rate.Bytes/mostBatchBytes)
}

// fills reports whether its batches end because they are full. Most are then of
// one size. A steady producer's are too, so the size must also be one that people
// set, or the time that they take must vary far more than the size does.
func (s *producerSample) fills() bool {
	if quantile(s.records, 0.5) < 2 || s.bytesPerBatch() >= mostBatchBytes/2 {
		return false
	}
	ceiling := quantile(s.bytes, 1)
	record := (s.rate.Bytes - cluster.BatchHeaderBytes*s.rate.Batches) / s.rate.Records
	if s.uncompressed > 0 && !s.sample.BrokerCodec && quantile(s.bytes, 0.4) > ceiling-2*record && roundSizeAbove(ceiling) < ceiling+2*record {
		return true
	}
	// Under a codec the limit is on bytes that cannot be seen, which records stand for.
	sizes := min(variation(s.records), variation(s.bytes))
	return sizes <= 0.1 && quantile(s.records, 0.5) >= 8 && variation(s.spreads) >= max(3*sizes, 0.15) && quantile(s.spreads, 0.9) >= 4
}

// variation is the width of the upper part of sorted, as a share of its top. The
// lower part holds the batches that a pause cut short.
func variation(sorted []int32) float64 {
	return 1 - quantile(sorted, 0.35)/max(quantile(sorted, 0.95), 1)
}

// roundSizeAbove returns the least power of two, or number with one digit before
// its zeros, that is at least bytes and 1,000.
func roundSizeAbove(bytes float64) float64 {
	bytes = max(bytes, 1000)
	decade := math.Pow10(int(math.Log10(bytes)))
	return min(float64(powerOfTwoAbove(bytes)), math.Ceil(bytes/decade)*decade)
}

func powerOfTwoAbove(bytes float64) int64 { return 1 << bits.Len64(uint64(max(math.Ceil(bytes), 1))-1) }

// choosePlan returns the least linger that does nearly all that the most would,
// with a batch size that does not cut it short.
func (s *producerSample) choosePlan() (plan insight.BatchPlan, after insight.Prediction) {
	const nearlyAll = 0.9
	most := min(mostBatchBytes, cmp.Or(s.topic.Config.Value.MaxMessageBytes, mostBatchBytes))
	predict := func(linger time.Duration) (insight.BatchPlan, insight.Prediction) {
		plan := insight.BatchPlan{Linger: max(linger, s.wait().Round(10*time.Millisecond)), BatchBytes: most}
		return plan, whatif.Predict(s.sample, plan)
	}
	saved := func(p insight.Prediction) float64 { return p.Now.BatchesPerSecond - p.BatchesPerSecond.Expected }
	plan, after = predict(slices.Max(lingers))
	for _, linger := range lingers[:len(lingers)-1] {
		if shorter, outcome := predict(linger); saved(outcome) >= nearlyAll*saved(after) {
			plan, after = shorter, outcome
			break
		}
	}

	headroom := 2.0
	if s.uncompressed < s.rate.Bytes/2 {
		headroom = 8 // some libraries count bytes before compression
	}
	needed := max(headroom*after.RecordsPerBatch.High*s.rate.Bytes/s.rate.Records, 2*quantile(s.bytes, 1), defaultBatchBytes)
	plan.BatchBytes = min(powerOfTwoAbove(needed), most)
	return plan, whatif.Predict(s.sample, plan)
}

// producers returns the ids in the sample, the busiest first.
func (s *producerSample) producers() (ids []int64) {
	for _, p := range sumsByProducer(s.sample) {
		if p.id != cluster.NoProducer {
			ids = append(ids, p.id)
		}
	}
	return ids
}
