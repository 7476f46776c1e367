package batching

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/whatif"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

const (
	// Below both of these rates, poor batching wastes too little to report.
	busyBatchesPerSecond = 10
	busyBytesPerSecond   = 100 << 10
	// minSampled is the fewest sampled batches that a diagnosis needs.
	minSampled = 12
	// maxSeparateProducers is how many of a topic's producers are diagnosed one by one.
	maxSeparateProducers = 8
)

// A finding is a problem, with what its fix would save each second.
type finding struct {
	insight.BatchProblem
	plan         cluster.Maybe[insight.BatchPlan]
	savedBatches float64
	savedBytes   cluster.Figure[float64]
}

const savingBasis = "what the advice would save, by regrouping the sampled records"

func saving(bytes float64) cluster.Figure[float64] {
	return cluster.Infer(bytes, cluster.Exact, savingBasis)
}

// findings holds at most one finding for each cause, the most wasteful first.
type findings []finding

// diagnose checks each busy producer separately, and then the rest together.
func diagnose(sample insight.BatchSample, topic *cluster.Topic) (found findings) {
	var separate []int64
	for _, p := range summarizeByProducer(sample) {
		if p.rate.Batches >= busyBatchesPerSecond && p.counted.Batches >= minSampled && len(separate) < maxSeparateProducers {
			separate = append(separate, p.id)
			own := whatif.Where(sample, func(id int64) bool { return id == p.id })
			found.add(newProducerSample(own, topic).smallBatches())
		}
	}
	rest := whatif.Where(sample, func(id int64) bool { return !slices.Contains(separate, id) })
	found.add(newProducerSample(rest, topic).smallBatches())

	var plan cluster.Maybe[insight.BatchPlan]
	for _, f := range found {
		plan = cmp.Or(plan, f.plan)
	}
	found.add(newProducerSample(sample, topic).noCompression(plan))
	slices.SortStableFunc(found, func(a, b finding) int { return cmp.Compare(b.savedBytes.Value, a.savedBytes.Value) })
	return found
}

// add merges a finding into an earlier one with the same cause, whose text is kept.
func (fs *findings) add(f finding, found bool) {
	if !found {
		return
	}
	i := slices.IndexFunc(*fs, func(earlier finding) bool { return earlier.Cause == f.Cause })
	if i < 0 {
		*fs = append(*fs, f)
		return
	}
	earlier := &(*fs)[i]
	earlier.Producers = append(earlier.Producers, f.Producers...)
	earlier.savedBatches += f.savedBatches
	earlier.savedBytes.Value += f.savedBytes.Value
}

// fill sets b's problems, plan and waste. With no findings, the waste is zero only if
// the sample was large enough to show a problem.
func (fs findings) fill(b *insight.Batching, sample insight.BatchSample) {
	if len(fs) == 0 && b.BatchesPerSecond.Value >= busyBatchesPerSecond && countTimed(sample) < minSampled {
		none := cluster.Missing[float64]("needs more sampled batches with the times at which their producers sent them")
		b.Waste = insight.Waste{BytesPerSecond: none, RequestsPerSecond: none}
		return
	}
	var saved cluster.Sum[float64]
	var batches float64
	saved.Add(saving(0))
	for _, f := range fs {
		b.Problems = append(b.Problems, f.BatchProblem)
		// A plan with a codec includes the other plan, so it wins.
		if f.plan.Known && (!b.Suggested.Known || f.plan.Value.Codec.Known) {
			b.Suggested = f.plan
		}
		batches += f.savedBatches
		saved.Add(f.savedBytes)
	}
	bytes := saved.Total(savingBasis, savingBasis+"; compression is left out")
	if bytes.Bound == cluster.AtLeast && bytes.Value == 0 {
		bytes = cluster.Missing[float64](compressionPrerequisite(sample))
	}
	b.Waste = insight.Waste{
		BytesPerSecond:    bytes,
		RequestsPerSecond: cluster.Infer(batches, cluster.AtMost, "the batches that the advice would save; a request may hold several"),
	}
}

const (
	// maxDrift is the share by which a topic's rate or batch size may change before it
	// is diagnosed again immediately.
	maxDrift = 0.1
	// refreshesPerCycle is how many other topics with new samples are diagnosed again.
	refreshesPerCycle = 8
)

// cachedDiagnosis keeps a topic's findings, since computing them simulates the sample many times.
type cachedDiagnosis struct {
	findings  findings
	shape     trafficShape
	sampledAt time.Time
	due       bool // for a refresh
}

// trafficShape holds the cheap figures that show whether a topic's traffic has changed.
type trafficShape struct {
	recordsPerSecond, bytesPerBatch float64
	enoughSampled                   bool
}

func (d *cachedDiagnosis) validFor(now trafficShape) bool {
	near := func(is, was float64) bool { return math.Abs(is-was) <= maxDrift*was }
	return !d.due && now.enoughSampled == d.shape.enoughSampled &&
		near(now.recordsPerSecond, d.shape.recordsPerSecond) && near(now.bytesPerBatch, d.shape.bytesPerBatch)
}

// markForRefresh marks as due the oldest diagnoses whose topics have a newer sample.
// It overwrites the busy slice.
func markForRefresh(busy []*topicSample) {
	outdated := slices.DeleteFunc(busy, func(t *topicSample) bool {
		return t.diagnosis.due || t.diagnosis.sampledAt.Equal(t.At) // it stays due while its rate is unknown
	})
	slices.SortStableFunc(outdated, func(a, b *topicSample) int { return a.diagnosis.sampledAt.Compare(b.diagnosis.sampledAt) })
	for _, t := range outdated[:min(len(outdated), refreshesPerCycle)] {
		t.diagnosis.due = true
	}
}
