package batching

import (
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/growth"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

const (
	// The busy topics share keptBatches, which take 4 MiB, within these bounds.
	keptBatches         = 128 << 10
	leastKept, mostKept = 32, 2048
	keptRuns            = 32
	// keptFor is how much older than a topic's latest run another may be.
	keptFor = 2 * time.Minute

	// A timestamp further than this from the collection is not the time of sending.
	clockDoubt = 5 * time.Minute
	// Nor are those of a batch that seems to have stayed open this long.
	longestSpread = time.Minute
)

// recent is a topic's latest runs, oldest first. Insights share their batches, so
// those never change.
type recent []recentRun

type recentRun struct {
	insight.SampledRun
	offsets float64 // that its batches stand for, markers included
}

func compact(b cluster.Batch) insight.SampledBatch {
	return insight.SampledBatch{Producer: b.ProducerID, Records: b.Records, Bytes: b.Bytes, Codec: b.Codec, Transactional: b.Transactional}
}

// add takes in a run that was read at now, and written within age before that
// unless it is a backlog.
func (r *recent) add(run cluster.BatchRun, now time.Time, age time.Duration) {
	sent := asSent(run.Batches)
	if len(sent) == 0 {
		return
	}
	kept := recentRun{
		SampledRun: insight.SampledRun{Partition: run.Partition, At: now, Batches: make([]insight.SampledBatch, len(sent))},
		offsets:    float64(end(run.Batches[len(run.Batches)-1]) - sent[0].BaseOffset),
	}
	var origin time.Time
	for i, b := range sent {
		s := compact(b)
		spread := b.MaxTime.Sub(b.FirstTime)
		if s.Timed = spread <= longestSpread && now.Sub(b.FirstTime).Abs() <= age+clockDoubt; s.Timed {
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
func (r *recent) trim(limit int) {
	runs := *r
	from := len(runs)
	for ; from > 0 && limit > 0 && len(runs)-from < keptRuns; from-- {
		run := &runs[from-1]
		if runs[len(runs)-1].At.Sub(run.At) > keptFor {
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

func recordsIn(batches []insight.SampledBatch) (records float64) {
	for _, b := range batches {
		records += float64(b.Records)
	}
	return records
}

// sample weighs each run by its partition's rate.
func (r recent) sample(log *growth.Log) (sample insight.BatchSample) {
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
