package batching

import (
	"cmp"
	"slices"

	"github.com/rackpulse/rackpulse/internal/analysis/whatif"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// judgedAlone is the most producers of a topic that are diagnosed one by one.
const judgedAlone = 8

// A finding is a problem with what its cure would save each second.
type finding struct {
	insight.BatchProblem
	plan    cluster.Maybe[insight.BatchPlan]
	batches float64
	bytes   cluster.Maybe[float64]
}

// findings has at most one for each cause, the most wasteful first.
type findings []finding

// diagnose judges each busy producer alone, and then the rest as one crowd.
func diagnose(sample insight.BatchSample, topic *cluster.Topic) (found findings) {
	var alone []int64
	for _, p := range sumsByProducer(sample) {
		if p.rate.Batches >= busyBatchesPerSecond && p.plain.Batches >= leastSampled && len(alone) < judgedAlone {
			alone = append(alone, p.id)
			own := whatif.Where(sample, func(id int64) bool { return id == p.id })
			found.add(newSuspect(own, topic).smallBatches())
		}
	}
	crowd := whatif.Where(sample, func(id int64) bool { return !slices.Contains(alone, id) })
	found.add(newSuspect(crowd, topic).smallBatches())

	var plan cluster.Maybe[insight.BatchPlan]
	for _, f := range found {
		plan = cmp.Or(plan, f.plan)
	}
	found.add(newSuspect(sample, topic).noCompression(plan))
	slices.SortStableFunc(found, func(a, b finding) int { return cmp.Compare(b.bytes.Value, a.bytes.Value) })
	return found
}

// add merges a finding into an earlier one of its cause, whose words then stand.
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
	earlier.batches += f.batches
	earlier.bytes.Value += f.bytes.Value
}

// fill sets a batching's problems, plan and waste. Finding nothing means
// no waste only if the sample could have shown some.
func (fs findings) fill(b *insight.Batching, sample insight.BatchSample) {
	if len(fs) == 0 && b.BatchesPerSecond.Value >= busyBatchesPerSecond && timed(sample) < leastSampled {
		none := cluster.Missing[float64]("needs more sampled batches with the times at which their producers sent them")
		b.Waste = insight.Waste{BytesPerSecond: none, RequestsPerSecond: none}
		return
	}
	const rule = "what the advice would save, by regrouping the sampled records"
	bytes, batches := cluster.Infer(0.0, cluster.Exact, rule), 0.0
	for _, f := range fs {
		b.Problems = append(b.Problems, f.BatchProblem)
		// The plan that adds a codec builds on the other.
		if f.plan.Known && (!b.Suggested.Known || f.plan.Value.Codec.Known) {
			b.Suggested = f.plan
		}
		batches += f.batches
		if bytes.Value += f.bytes.Value; !f.bytes.Known {
			bytes.Bound, bytes.Basis = cluster.AtLeast, rule+"; compression is left out"
		}
	}
	if bytes.Bound == cluster.AtLeast && bytes.Value == 0 {
		bytes = cluster.Missing[float64](toPredictCompression(sample))
	}
	b.Waste = insight.Waste{
		BytesPerSecond:    bytes,
		RequestsPerSecond: cluster.Infer(batches, cluster.AtMost, "the batches that the advice would save; a request may hold several"),
	}
}
