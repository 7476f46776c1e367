package whatif

import (
	"cmp"
	"slices"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// A stream is what one producer id wrote to one partition. Only records of the same
// stream can share a batch. Times are in milliseconds.
type stream struct {
	producer       int64
	batches        []timedBatch
	sampled        totals  // of batches, as they were sent
	uncompressed   float64 // their bytes before compression, without headers
	perSecond      float64 // the mean of their runs' PerSecond
	overlaps       bool    // some were open at the same time, so several producers wrote them
	multiPartition bool    // the producer also writes to other partitions
}

// A timedBatch is a sampled batch whose records are assumed to have arrived evenly.
type timedBatch struct {
	insight.SampledBatch
	gap         float64 // from its start to the next batch's start
	lastInRun   bool    // the next batch was not sampled, so gap is an estimate
	recordBytes float64 // per record; before compression, if there is a trial
}

func (s *stream) add(b timedBatch) {
	records := float64(b.Records)
	s.batches = append(s.batches, b)
	s.sampled.add(totals{1, records, float64(b.Bytes), records * float64(b.Spread) / 2}, 1)
	s.uncompressed += records * b.recordBytes
}

// streamsOf splits the batches that have send times into streams, in a fixed order.
func streamsOf(sample insight.BatchSample) []*stream {
	type key struct {
		producer  int64
		partition int32
	}
	var streams []*stream
	byKey, partitions := map[key]*stream{}, map[int64]int{}
	var batches []insight.SampledBatch
	for _, run := range sample.Runs {
		if !(run.PerSecond > 0) {
			continue
		}
		batches = slices.DeleteFunc(append(batches[:0], run.Batches...), func(b insight.SampledBatch) bool { return !b.Timed || b.Records < 1 })
		slices.SortStableFunc(batches, func(a, b insight.SampledBatch) int {
			return cmp.Or(cmp.Compare(a.Producer, b.Producer), cmp.Compare(a.Start, b.Start))
		})
		var s *stream
		for i, b := range batches {
			if i == 0 || b.Producer != s.producer {
				s = byKey[key{b.Producer, run.Partition}]
			}
			if s == nil {
				s = &stream{producer: b.Producer}
				byKey[key{b.Producer, run.Partition}], streams = s, append(streams, s)
				partitions[b.Producer]++
			}
			if len(s.batches) == cap(s.batches) { // make room for the producer's whole part of the run
				others := slices.IndexFunc(batches[i:], func(next insight.SampledBatch) bool { return next.Producer != b.Producer })
				s.batches = slices.Grow(s.batches, cmp.Or(max(others, 0), len(batches)-i))
			}
			timed := timedBatch{SampledBatch: b, lastInRun: i+1 == len(batches) || batches[i+1].Producer != b.Producer}
			if !timed.lastInRun {
				timed.gap = float64(batches[i+1].Start) - float64(b.Start)
				s.overlaps = s.overlaps || timed.gap < float64(b.Spread)/2
			}
			payload := max(float64(b.Bytes-cluster.BatchHeaderBytes), 1)
			timed.recordBytes = payload / float64(b.Records) / compressionRatio(sample.Compression, b.Codec, float64(b.Records))
			s.add(timed)
			s.perSecond += (run.PerSecond - s.perSecond) / float64(len(s.batches))
		}
	}
	for _, s := range streams {
		s.multiPartition = partitions[s.producer] > 1
		s.estimateGaps(cmp.Or(sample.Coverage, 1))
	}
	return streams
}

// estimateGaps sets the gap after the last batch of each run, so that the runs can be
// simulated as one loop. It uses the mean gap, or the time that the partition's
// measured rate leaves over if that is longer: a run may hold a burst without the
// pause that follows it.
func (s *stream) estimateGaps(coverage float64) {
	var seen, ends float64
	for _, b := range s.batches {
		seen += b.gap
		if b.lastInRun {
			ends++
		}
	}
	mean := seen / max(float64(len(s.batches))-ends, 1)
	leftOver := (1000/(s.perSecond*coverage) - seen) / ends
	for i := range s.batches {
		if b := &s.batches[i]; b.lastInRun {
			b.gap = max(mean, leftOver, float64(b.Spread))
		}
	}
}
