package batching

import (
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/whatif"
	"github.com/rackpulse/rackpulse/internal/clientlib"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

const savingBasis = "what the settings first shown in the what-if would save, estimated by rebatching the sampled records"

// These are the least settings that are tried where none are advised.
const (
	generousLinger     = 100 * time.Millisecond
	generousBatchBytes = 128 << 10
)

// advice is a diagnosis with its settings filled in, and what they would save on a sample.
type advice struct {
	problems  []insight.BatchProblem
	suggested cluster.Maybe[insight.BatchPlan]
	plan      insight.BatchPlan
	waste     insight.Waste
}

func (a *advice) fill(b *insight.Batching) {
	b.Problems, b.Suggested, b.Plan, b.Waste = a.problems, a.suggested, a.plan, a.waste
}

// advise predicts one plan on the whole sample, as the what-if does. Where the diagnosis
// advises none, the waste is still what longer batches and a codec would save.
func (s *producerSample) advise(d diagnosis) advice {
	a := advice{problems: slices.Clone(d.Problems), plan: d.Plan.Value}
	if !d.Plan.Known {
		a.plan = s.generousPlan()
	}
	a.plan.BatchBytes = min(a.plan.BatchBytes, whatif.BatchLimit(s.topic))
	if d.Plan.Known {
		a.suggested = cluster.Some(a.plan)
	}
	after := whatif.Predict(s.sample, a.plan)
	for i := range a.problems {
		if needsLargerBatches(a.problems[i]) {
			addSettings(&a.problems[i], a.plan, after)
		}
	}
	a.waste = s.waste(a.problems, after)
	return a
}

func needsLargerBatches(p insight.BatchProblem) bool {
	return p.Cause == insight.NoLinger || p.Cause == insight.FullBatches
}

// addSettings gives a problem's last step the plan's linger and batch size.
func addSettings(p *insight.BatchProblem, plan insight.BatchPlan, after insight.Prediction) {
	change := clientlib.ProducerChange{Linger: cluster.Some(plan.Linger), BatchBytes: plan.BatchBytes, BatchesAreFull: p.Cause == insight.FullBatches}
	p.Advice, p.Snippets = slices.Clone(p.Advice), change.Snippets()
	p.Advice[len(p.Advice)-1].Settings = change.JavaSettings()
	if after.Missing == "" {
		p.Facts = append(slices.Clip(p.Facts), inferred("With a linger of %s and batches of up to %s, %s batches a second would become %s.",
			human.Duration(plan.Linger), human.Bytes(float64(plan.BatchBytes)),
			human.Number(after.Now.BatchesPerSecond), human.Number(after.BatchesPerSecond.Expected)))
	}
}

// generousPlan returns settings that are at least those that the batches show.
func (s *producerSample) generousPlan() insight.BatchPlan {
	// Rounding allows for a batch that stayed open a little past its linger.
	longest := (time.Duration(quantile(s.spreads, 0.99))*time.Millisecond + generousLinger/4).Round(generousLinger)
	plan := insight.BatchPlan{
		Linger: min(max(longest, generousLinger), whatif.MaxLingerMillis*time.Millisecond), OnlyWhereBetter: true,
		BatchBytes: powerOfTwoAbove(max(s.headroom()*quantile(s.bytes, 1), generousBatchBytes)),
	}
	if s.counted.ByCodec[advisedCodec] < s.counted.Batches {
		if saved, known := s.compressionSaving(plan).Get(); known && saved.bytes > 0 {
			plan.Codec = cluster.Some(advisedCodec)
		}
	}
	return plan
}

var noWaste = wasteOf(0, 0)

func wasteOf(bytes, batches float64) insight.Waste {
	return insight.Waste{
		BytesPerSecond:    cluster.Infer(max(bytes, 0), cluster.Exact, savingBasis),
		RequestsPerSecond: cluster.Infer(max(batches, 0), cluster.AtMost, "the batches that those settings would save; a request may hold several"),
	}
}

func unknownWaste(step string) insight.Waste {
	return insight.Waste{BytesPerSecond: cluster.Missing[float64](step), RequestsPerSecond: cluster.Missing[float64](step)}
}

func (s *producerSample) waste(problems []insight.BatchProblem, after insight.Prediction) insight.Waste {
	w := wasteOf(after.SavedBytesPerSecond.Expected, after.Now.BatchesPerSecond-after.BatchesPerSecond.Expected)
	if len(s.spreads) < minSampled && s.rate.Batches >= busyBatchesPerSecond || after.Missing != "" && s.rate.Batches > 0 {
		w = unknownWaste("needs more sampled batches with the times at which their producers sent them")
	}
	if hasCause(problems, insight.NoCompression) && (!after.Compression || s.sample.BrokerCodec) {
		if w.BytesPerSecond.Known() && slices.ContainsFunc(problems, needsLargerBatches) {
			w.BytesPerSecond.Bound, w.BytesPerSecond.Basis = cluster.AtLeast, savingBasis+"; compression is left out"
		} else {
			w.BytesPerSecond = cluster.Missing[float64](compressionPrerequisite(s.sample))
		}
	}
	return w
}
