// Package whatif predicts what other producer settings would do to a topic, by
// regrouping its sampled records. It needs no state, so pages call it.
package whatif

import (
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// The bounds to which a plan is held.
const (
	MaxLingerMillis = 60_000
	MaxBatchBytes   = 16 << 20
)

// replaySteps bounds the work of one prediction under one habit.
const replaySteps = 100_000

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

	f := forecast{replay: replay{plan: plan, trial: sample.Compression, steps: replaySteps / len(streams)}}
	waiting, sticky := synchronous(streams), stickyRates(streams)
	for _, s := range streams {
		f.add(s, waiting[s.producer], sticky[s.producer])
	}
	p := f.prediction()
	p.Notes = f.notes(sample)
	return p
}

// A forecast sums, by the second, what streams do and may do.
type forecast struct {
	replay
	now, expected outcome
	// fewest has the fewest batches, and most the most.
	fewest, most                   outcome
	sampled                        int
	anonymous, synchronous, sticky bool
}

func (f *forecast) add(s *stream, waits bool, stickyRate float64) {
	f.sampled += len(s.batches)
	f.now.add(asSampled(s), s.perSecond)

	var fewest, most, expected outcome
	if waits {
		f.synchronous = true
		most = f.recompressed(s)
		most.wait = most.records * float64(f.plan.Linger.Milliseconds())
		fewest = most
	} else {
		fewest, most = f.under(patient).regrouped(s), f.under(eager).regrouped(s)
		if fewest.batches > most.batches {
			fewest, most = most, fewest
		}
	}
	expected = midway(fewest, most)
	if stickyRate > 0 {
		f.sticky = true
		expected = f.pooled(s, stickyRate)
		if expected.batches < fewest.batches {
			fewest = expected
		}
	}
	// At worst, each batch without a producer id came from another producer.
	if apart := f.recompressed(s); s.producer == cluster.NoProducer && apart.batches > most.batches {
		f.anonymous = true
		apart.wait = apart.records * float64(f.plan.Linger.Milliseconds())
		if most = apart; s.overlaps {
			expected = midway(expected, apart)
		}
	}
	f.fewest.add(fewest, s.perSecond)
	f.most.add(most, s.perSecond)
	f.expected.add(expected, s.perSecond)
}

func midway(a, b outcome) (o outcome) {
	o.add(a, 0.5)
	o.add(b, 0.5)
	return o
}

func (f *forecast) prediction() insight.Prediction {
	spread := func(of func(outcome) float64) insight.Range {
		all := []float64{of(f.fewest), of(f.expected), of(f.most)}
		return insight.Range{Low: slices.Min(all), Expected: all[1], High: slices.Max(all)}
	}
	p := insight.Prediction{
		RecordsPerBatch:     spread(func(o outcome) float64 { return o.records / o.batches }),
		BatchesPerSecond:    spread(func(o outcome) float64 { return o.batches }),
		BytesPerSecond:      spread(func(o outcome) float64 { return o.bytes }),
		SavedBytesPerSecond: spread(func(o outcome) float64 { return f.now.bytes - o.bytes }),
		AddedLatencySeconds: spread(func(o outcome) float64 { return (o.wait - f.now.wait) / o.records / 1000 }),
		Compression:         len(f.trial) > 0,
		Sampled:             f.sampled,
	}
	p.Now.RecordsPerBatch, p.Now.BatchesPerSecond, p.Now.BytesPerSecond = f.now.records/f.now.batches, f.now.batches, f.now.bytes
	return p
}

func (f *forecast) notes(sample insight.BatchSample) (notes []string) {
	note := func(applies bool, text string) {
		if applies {
			notes = append(notes, text)
		}
	}
	note(len(f.trial) == 0, "Compression is left out: each record is taken to weigh what it does now, whatever the codec or batch. "+
		"Set sampling.compression.enabled to predict it.")
	note(sample.BrokerCodec, "The topic's compression.type decides the codec in the log, so a producer's is left out.")
	note(f.anonymous, "Producers without idempotence cannot be told apart. The range runs from one such producer to one for each batch.")
	note(f.synchronous, "A producer that waits for each send keeps its single records. Linger would only slow it down.")
	note(f.plan.Linger < 5*time.Millisecond, "With so little linger, batches depend on how fast brokers answer, and may be larger than this.")
	note(f.sticky, "A producer appears to fill one partition at a time, as for records without a key, and is taken to go on doing so.")
	note(!f.sticky, "Records are taken to keep their partitions. Those without a key may batch better, as a library then fills one partition at a time.")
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
