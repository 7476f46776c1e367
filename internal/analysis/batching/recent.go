package batching

import (
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/growth"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

const (
	// Busy topics share totalKeptBatches (4 MiB) evenly, within the per-topic limits.
	totalKeptBatches               = 128 << 10
	minKeptBatches, maxKeptBatches = 32, 2048
	maxKeptRuns                    = 32
	// maxRunAge is how much older than a topic's latest run another may be.
	maxRunAge = 2 * time.Minute

	// A timestamp further than this from the collection is not a send time.
	maxClockSkew = 5 * time.Minute
	// Nor are the timestamps of a batch that seems to have stayed open longer than this.
	maxSpread = time.Minute
)

// recentRuns holds a topic's latest runs, oldest first. Their batches are shared with
// insights, so they must never be modified.
type recentRuns []keptRun

type keptRun struct {
	insight.SampledRun
	offsets float64 // the offsets that its batches span, transaction markers included
}

func toSampled(b cluster.Batch) insight.SampledBatch {
	return insight.SampledBatch{Producer: b.ProducerID, Records: b.Records, Bytes: b.Bytes, Codec: b.Codec, Transactional: b.Transactional}
}

// add appends a run that was read at now. Unless the run is a backlog, it was written
// at most age earlier.
func (r *recentRuns) add(run cluster.BatchRun, now time.Time, age time.Duration) {
	sent := producerBatches(run.Batches)
	if len(sent) == 0 {
		return
	}
	kept := keptRun{
		SampledRun: insight.SampledRun{Partition: run.Partition, At: now, Batches: make([]insight.SampledBatch, len(sent))},
		offsets:    float64(endOffset(run.Batches[len(run.Batches)-1]) - sent[0].BaseOffset),
	}
	var origin time.Time
	for i, b := range sent {
		s := toSampled(b)
		spread := b.MaxTime.Sub(b.FirstTime)
		s.Timed = spread <= maxSpread && now.Sub(b.FirstTime).Abs() <= age+maxClockSkew
		if s.Timed {
			if origin.IsZero() {
				origin = b.FirstTime
			}
			s.Start, s.Spread = int32(b.FirstTime.Sub(origin).Milliseconds()), int32(spread.Milliseconds())
		}
		kept.Batches[i] = s
	}
	*r = append(*r, kept)
}

// trim keeps the latest runs that hold at most limit batches.
func (r *recentRuns) trim(limit int) {
	runs := *r
	from := len(runs)
	for ; from > 0 && limit > 0 && len(runs)-from < maxKeptRuns; from-- {
		run := &runs[from-1]
		if runs[len(runs)-1].At.Sub(run.At) > maxRunAge {
			break
		}
		if n := len(run.Batches); n > limit {
			kept := slices.Clone(run.Batches[:limit])
			run.offsets *= recordsIn(kept) / recordsIn(run.Batches)
			run.Batches = kept
		}
		limit -= len(run.Batches)
	}
	*r = slices.Delete(runs, 0, from)
}

// hasTimed reports whether at least that many batches have send times.
func (r recentRuns) hasTimed(batches int) bool {
	for i := range r {
		for _, b := range r[i].Batches {
			if b.Timed {
				batches--
			}
			if batches == 0 {
				return true
			}
		}
	}
	return false
}

func recordsIn(batches []insight.SampledBatch) (records float64) {
	for _, b := range batches {
		records += float64(b.Records)
	}
	return records
}

// sample returns the runs, each weighted by its partition's rate.
func (r recentRuns) sample(log *growth.Log) (sample insight.BatchSample) {
	offsets := make(map[int32]float64, len(r))
	var covered float64
	for _, run := range r {
		if offsets[run.Partition] == 0 {
			covered += log.Rate(run.Partition).Value
		}
		offsets[run.Partition] += run.offsets
	}
	if covered > 0 {
		sample.Coverage = covered / log.TotalRate().Value
	}
	sample.Runs = make([]insight.SampledRun, len(r))
	for i, run := range r {
		if covered > 0 {
			run.PerSecond = log.Rate(run.Partition).Value / offsets[run.Partition] / sample.Coverage
		}
		sample.Runs[i] = run.SampledRun
	}
	return sample
}
