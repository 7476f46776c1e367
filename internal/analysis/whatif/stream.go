package whatif

import (
	"cmp"
	"slices"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// A stream is what one producer id wrote to one partition, which is all that can
// share a batch. Its times are in milliseconds.
type stream struct {
	producer  int64
	batches   []arrival
	perSecond float64 // how often the topic takes in each of batches, on average
	// overlaps is set if batches were open at once, as only several producers' can be.
	overlaps bool
	// withOthers is set if the producer also writes to other partitions.
	withOthers bool
}

// An arrival is a sampled batch, seen as records that came evenly over its spread.
type arrival struct {
	insight.SampledBatch
	gap      float64 // from its start to that of the next
	endsRun  bool    // the next was not seen, so gap is an estimate
	unpacked float64 // a record's bytes before compression, as far as is known
}

// streamsOf returns the streams of the batches that have times, in a fixed order.
func streamsOf(sample insight.BatchSample) []*stream {
	type key struct {
		producer  int64
		partition int32
	}
	var streams []*stream
	byKey, partitions := map[key]*stream{}, map[int64]int{}
	for _, run := range sample.Runs {
		if !(run.PerSecond > 0) {
			continue
		}
		batches := slices.DeleteFunc(slices.Clone(run.Batches), func(b insight.SampledBatch) bool { return !b.Timed || b.Records < 1 })
		slices.SortStableFunc(batches, func(a, b insight.SampledBatch) int {
			return cmp.Or(cmp.Compare(a.Producer, b.Producer), cmp.Compare(a.Start, b.Start))
		})
		for i, b := range batches {
			s := byKey[key{b.Producer, run.Partition}]
			if s == nil {
				s = &stream{producer: b.Producer}
				byKey[key{b.Producer, run.Partition}], streams = s, append(streams, s)
				partitions[b.Producer]++
			}
			a := arrival{SampledBatch: b, endsRun: i+1 == len(batches) || batches[i+1].Producer != b.Producer}
			if !a.endsRun {
				a.gap = float64(batches[i+1].Start) - float64(b.Start)
				s.overlaps = s.overlaps || a.gap < float64(b.Spread)/2
			}
			a.unpacked = payloadPerRecord(b) / ratio(sample.Compression, b.Codec, float64(b.Records))
			s.batches = append(s.batches, a)
			s.perSecond += (run.PerSecond - s.perSecond) / float64(len(s.batches))
		}
	}
	for _, s := range streams {
		s.withOthers = partitions[s.producer] > 1
		s.closeGaps(cmp.Or(sample.Coverage, 1))
	}
	return streams
}

func payloadPerRecord(b insight.SampledBatch) float64 {
	return max(float64(b.Bytes-cluster.BatchHeaderBytes), 1) / float64(b.Records)
}

// closeGaps joins the runs into one loop. The ends of runs get the usual gap, or
// what the partition's measured rate leaves over if that is more: a run may hold
// a burst, and not the pause after it.
func (s *stream) closeGaps(coverage float64) {
	var seen, ends float64
	for _, a := range s.batches {
		if seen += a.gap; a.endsRun {
			ends++
		}
	}
	usual := seen / max(float64(len(s.batches))-ends, 1)
	leftOver := (1000/(s.perSecond*coverage) - seen) / ends
	for i := range s.batches {
		if a := &s.batches[i]; a.endsRun {
			a.gap = max(usual, leftOver, float64(a.Spread))
		}
	}
}

// unpacked returns the stream's bytes before compression, without headers.
func (s *stream) unpacked() (bytes float64) {
	for _, a := range s.batches {
		bytes += float64(a.Records) * a.unpacked
	}
	return bytes
}
