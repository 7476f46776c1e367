package batching

import (
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Below these rates, poor batching wastes too little to mention.
const (
	busyBatchesPerSecond = 10
	busyBytesPerSecond   = 100 << 10
	// leastSampled is the fewest batches that a cause is read from.
	leastSampled = 12
)

// A sum adds up a sample, or one producer's part of it.
type sum struct {
	id          int64
	plain, rate tally // as counted, and by the second
	partitions  []int32
	at          time.Time
	// uncompressed is the bytes a second that have no codec.
	uncompressed float64
}

func sumOf(sample insight.BatchSample) *sum {
	var s sum
	for _, run := range sample.Runs {
		for _, b := range run.Batches {
			s.add(&run, b)
		}
	}
	return &s
}

func (s *sum) add(run *insight.SampledRun, b insight.SampledBatch) {
	s.plain.count(b, 1)
	s.rate.count(b, run.PerSecond)
	s.at = run.At
	if !slices.Contains(s.partitions, run.Partition) {
		s.partitions = append(s.partitions, run.Partition)
	}
	if b.Codec == cluster.Uncompressed {
		s.uncompressed += float64(b.Bytes) * run.PerSecond
	}
}

// shape weighs batches by traffic, unless there is none.
func (s *sum) shape() *tally {
	if s.rate.Batches > 0 {
		return &s.rate
	}
	return &s.plain
}

func (s *sum) busy() bool { return s.rate.busy(1) }

// busy reports whether a tally's traffic matters, if it comes so often a second.
func (t *tally) busy(perSecond float64) bool {
	return t.Batches*perSecond >= busyBatchesPerSecond || t.Bytes*perSecond >= busyBytesPerSecond
}
