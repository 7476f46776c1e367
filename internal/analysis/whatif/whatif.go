// Package whatif predicts what other producer settings would do to a topic, by
// batching its sampled records again. It keeps no state, so pages can call it.
package whatif

import (
	"cmp"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Predict clamps a plan to these limits.
const (
	MaxLingerMillis = 60_000
	MaxBatchBytes   = 16 << 20
)

// BatchLimit returns the largest batch size that can be tried on a topic.
func BatchLimit(topic *cluster.Topic) int64 {
	return min(cmp.Or(topic.Config.Value.MaxMessageBytes, MaxBatchBytes), MaxBatchBytes)
}

// maxSimulationSteps bounds the work of one prediction under one sendPolicy.
const maxSimulationSteps = 100_000

// Predict applies a plan to every producer in the sample.
func Predict(sample insight.BatchSample, plan insight.BatchPlan) insight.Prediction {
	streams := streamsOf(sample)
	if len(streams) == 0 {
		return insight.Prediction{Missing: "needs recent traffic, sampled with the times at which its producers sent it; " +
			"LogAppendTime, compaction and timestamps that the application sets all hide those"}
	}
	plan.Linger = min(max(plan.Linger, 0), MaxLingerMillis*time.Millisecond)
	plan.BatchBytes = min(max(plan.BatchBytes, 0), MaxBatchBytes)
	if sample.BrokerCodec || int(plan.Codec.Value) >= cluster.Codecs {
		plan.Codec = cluster.Maybe[cluster.Codec]{}
	}

	p := predictor{simulator: simulator{plan: plan, trial: sample.Compression, maxSteps: maxSimulationSteps / len(streams)}}
	sticky := stickyRates(streams)
	for _, s := range streams {
		p.add(s, sticky[s.producer])
	}
	return p.prediction(sample)
}

// A predictor sums the streams' totals per second, now and under the plan.
type predictor struct {
	simulator
	now, expected totals
	fewest, most  totals // the outcomes with the fewest and the most batches
	sampled       int
	// Whether any producer lacks an id, fills one partition at a time, or keeps its own settings.
	anonymous, sticky, kept bool
}

func (p *predictor) add(s *stream, stickyRate float64) {
	p.sampled += len(s.batches)
	p.now.add(s.sampled, s.perSecond)

	fewest, most := p.rebatch(s, sendLate), p.rebatch(s, sendEarly)
	if fewest.batches > most.batches {
		fewest, most = most, fewest
	}
	expected := average(fewest, most)
	if stickyRate > 0 {
		p.sticky = true
		expected = p.rebatchSticky(s, stickyRate)
		if expected.batches < fewest.batches {
			fewest = expected
		}
	}
	// At worst, each batch without a producer id came from a different producer.
	if separate := p.keepBatches(s); s.producer == cluster.NoProducer && separate.batches > most.batches {
		p.anonymous = true
		most = separate
		if s.overlaps {
			expected = average(expected, separate)
		}
	}
	if p.plan.OnlyWhereBetter && expected.batches >= s.sampled.batches {
		p.kept = true
		expected = p.keepSettings(s)
		fewest, most = expected, expected
	}
	p.fewest.add(fewest, s.perSecond)
	p.most.add(most, s.perSecond)
	p.expected.add(expected, s.perSecond)
}

func average(a, b totals) (t totals) {
	t.add(a, 0.5)
	t.add(b, 0.5)
	return t
}

func (p *predictor) prediction(sample insight.BatchSample) insight.Prediction {
	rangeOf := func(of func(totals) float64) insight.Range {
		all := []float64{of(p.fewest), of(p.expected), of(p.most)}
		return insight.Range{Low: slices.Min(all), Expected: all[1], High: slices.Max(all)}
	}
	out := insight.Prediction{
		RecordsPerBatch:     rangeOf(func(t totals) float64 { return t.records / t.batches }),
		BatchesPerSecond:    rangeOf(func(t totals) float64 { return t.batches }),
		BytesPerSecond:      rangeOf(func(t totals) float64 { return t.bytes }),
		SavedBytesPerSecond: rangeOf(func(t totals) float64 { return p.now.bytes - t.bytes }),
		AddedLatencySeconds: rangeOf(func(t totals) float64 { return (t.wait - p.now.wait) / t.records / 1000 }),
		Compression:         len(p.trial) > 0,
		Sampled:             p.sampled,
		Notes:               p.notes(sample),
	}
	out.Now.RecordsPerBatch, out.Now.BatchesPerSecond, out.Now.BytesPerSecond = p.now.records/p.now.batches, p.now.batches, p.now.bytes
	return out
}

func (p *predictor) notes(sample insight.BatchSample) (notes []string) {
	note := func(applies bool, text string) {
		if applies {
			notes = append(notes, text)
		}
	}
	note(len(p.trial) == 0, "Compression is left out: each record is assumed to stay its present size, whatever the codec or batch. "+
		"Set sampling.compression.enabled to predict it.")
	note(sample.BrokerCodec, "The topic's compression.type decides the codec in the log, so the producer's codec is not counted.")
	note(p.anonymous, "Producers without idempotence cannot be told apart. The range covers both extremes: one producer for all their batches, and a different producer for each batch.")
	note(sample.BrokerCodec, "Sizes are as the broker stored them. Producers may send more or fewer bytes, and reach batch.size sooner or later.")
	note(p.kept, "Where a producer's own linger and size already give fewer batches, it is assumed to keep those settings.")
	note(p.now.records < 2*p.now.batches, "The application is assumed not to wait for each send.")
	note(p.plan.Linger < 5*time.Millisecond, "With so little linger, batches depend on how fast brokers answer, and may be larger than this.")
	note(p.sticky, "A producer appears to fill one partition at a time, as for records without a key, and is assumed to go on doing so.")
	note(!p.sticky, "Records are assumed to go to the same partitions as now. Those without a key may batch better, as a library then fills one partition at a time.")
	return notes
}

// Only narrows a sample to one producer id, or to the batches without one.
func Only(sample insight.BatchSample, producer cluster.Maybe[int64]) insight.BatchSample {
	id := int64(cluster.NoProducer)
	if producer.Known {
		id = producer.Value
	}
	return Where(sample, func(producer int64) bool { return producer == id })
}

// Where narrows a sample to the producer ids that keep accepts.
func Where(sample insight.BatchSample, keep func(producer int64) bool) insight.BatchSample {
	narrowed := sample
	narrowed.Runs = nil
	for _, run := range sample.Runs {
		all := run.Batches
		run.Batches = nil
		for _, b := range all {
			if keep(b.Producer) {
				run.Batches = append(run.Batches, b)
			}
		}
		if len(run.Batches) > 0 {
			narrowed.Runs = append(narrowed.Runs, run)
		}
	}
	return narrowed
}
