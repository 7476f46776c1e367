package batching

import (
	"fmt"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/analysis/whatif"
	"github.com/rackpulse/rackpulse/internal/clientlib"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Headers do not show a producer's settings, so no text here claims to know them.

func measured(format string, args ...any) insight.Fact {
	return insight.Fact{Text: fmt.Sprintf(format, args...), Evidence: cluster.Measured}
}

func inferred(format string, args ...any) insight.Fact {
	return insight.Fact{Text: fmt.Sprintf(format, args...), Evidence: cluster.Inferred}
}

func unknown(text string) insight.Fact { return insight.Fact{Text: text} }

func (s *producerSample) problem(cause insight.BatchCause, summary string, facts ...insight.Fact) finding {
	sizes := measured("In a sample of %s batches, records a batch average %s and the size %s, of which %s is header.",
		human.Int(int64(s.counted.Batches)), human.Number(s.recordsPerBatch()), human.Bytes(s.bytesPerBatch()),
		human.Percent(cluster.BatchHeaderBytes/s.bytesPerBatch()))
	return finding{BatchProblem: insight.BatchProblem{
		Cause: cause, Summary: summary, Producers: producerIDs(summarizeByProducer(s.sample)), Facts: append([]insight.Fact{sizes}, facts...),
	}}
}

// withPlan adds advised settings to a finding, with their predicted effect.
func (f finding) withPlan(plan insight.BatchPlan, after insight.Prediction, advice string) finding {
	f.Facts = append(f.Facts, inferred("With a linger of %s and batches of up to %s, %s batches a second would become %s, and a record would wait %s longer.",
		human.Duration(plan.Linger), human.Bytes(float64(plan.BatchBytes)), human.Number(after.Now.BatchesPerSecond),
		human.Number(after.BatchesPerSecond.Expected), human.Duration(timeseries.Seconds(max(after.AddedLatencySeconds.Expected, 0)))))
	f.Advice = []insight.Advice{{Text: advice, Settings: clientlib.ChangeTo(plan).JavaSettings()}}
	f.Snippets, f.plan = clientlib.ChangeTo(plan).Snippets(), cluster.Some(plan)
	f.savedBatches = after.Now.BatchesPerSecond - after.BatchesPerSecond.Expected
	f.savedBytes = saving(max(after.SavedBytesPerSecond.Expected, 0))
	return f
}

// withMaxSaving adds advice to a finding, and counts as waste every batch beyond those
// that a single producer and partition would need.
func (s *producerSample) withMaxSaving(f finding, advice ...insight.Advice) finding {
	f.Advice, f.savedBatches = advice, max(s.rate.Batches-s.minBatchRate(), 0)
	f.savedBytes = saving(f.savedBatches * cluster.BatchHeaderBytes)
	return f
}

// anonymous reports whether some batches have no producer id.
func (s *producerSample) anonymous() bool { return s.counted.Idempotent < s.counted.Batches }

func (s *producerSample) noLinger(plan insight.BatchPlan, after insight.Prediction) finding {
	f := s.problem(insight.NoLinger, "Batches leave before more records can join them: there is little or no linger.",
		measured("Nine batches in ten hold at most %s of traffic.", human.Duration(max(s.minLinger(), time.Millisecond))))
	if s.anonymous() {
		f.Facts = append(f.Facts, unknown("Without idempotence, producers cannot be told apart. If there are many, linger helps less."))
	}
	if s.counted.Transactional > 0 {
		f.Facts = append(f.Facts, unknown("A commit sends its batches at once, so linger helps only within a transaction."))
	}
	return f.withPlan(plan, after, "Let the producer wait for more records. If the application flushes, or waits for each send, remove that first. "+
		"In Java, delivery.timeout.ms must be at least linger.ms plus request.timeout.ms.")
}

func (s *producerSample) fullBatches(plan insight.BatchPlan, after insight.Prediction) finding {
	f := s.problem(insight.FullBatches, "Batches leave because they are full: they appear to hit batch.size.",
		inferred("Most stop near %s, which suggests a limit. The setting itself cannot be seen.", human.Bytes(quantile(s.bytes, 0.9))))
	return f.withPlan(plan, after, "Raise the batch size; more linger alone would change nothing. "+
		"Java takes a whole batch.size out of buffer.memory for each partition that it is writing to.")
}

const sendAsyncAdvice = "Send without waiting, and handle each outcome in a callback or wait once for many records. " +
	"No linger helps until then: it only slows each send. With idempotence, order is kept with up to five requests in flight. " +
	"Lowering acks would shorten the wait, but can lose records."

const synchronousSummary = "The producer appears to wait for each record's reply before it sends the next."

func (s *producerSample) synchronousSend() finding {
	return s.withMaxSaving(s.problem(insight.SynchronousSend, synchronousSummary,
		inferred("No batch holds two records, none follows another by less than a round trip, and lost time is never made up."),
		unknown("A loop that sleeps between sends looks the same from the log. There, linger does help."),
	), insight.Advice{Text: sendAsyncAdvice})
}

func (s *producerSample) spreadThin() finding {
	producers := human.Count(len(producerIDs(summarizeByProducer(s.sample))), "producer id")
	if s.anonymous() {
		producers = "producers that cannot be counted, as they lack idempotence"
	}
	return s.withMaxSaving(s.problem(insight.SpreadThin, "Traffic is spread too thinly over partitions or producers for batches to fill.",
		inferred("%s records a second go to a topic of %s, from %s.", human.Number(s.rate.Records), human.Count(len(s.topic.Partitions), "partition"), producers),
		inferred("A batch holds one producer's records for one partition, so even a linger of %s would not halve the batches.", human.Duration(slices.Max(advisedLingers))),
	), insight.Advice{Text: "Share one producer within each process, and send records that need no order without a key or a partition, " +
		"so that the library fills one partition at a time. Otherwise it takes fewer partitions, or a linger of seconds."})
}

// noCompression advises a codec, on top of the plan that another finding advises, if any.
func (s *producerSample) noCompression(base cluster.Maybe[insight.BatchPlan]) (finding, bool) {
	if s.uncompressed < busyBytesPerSecond {
		return finding{}, false
	}
	f := s.problem(insight.NoCompression, "Records are written uncompressed, then copied to every replica and consumer.",
		inferred("%s a second has no codec.", human.Bytes(s.uncompressed)))
	f.Producers = producerIDs(slices.DeleteFunc(summarizeByProducer(s.sample), func(p *summary) bool { return p.uncompressed == 0 }))
	if s.sample.BrokerCodec {
		f.Advice = []insight.Advice{{Text: "The topic's compression.type makes the broker undo any compression. Set it to producer, and compress in the producers."}}
		return f, true
	}

	plan := base.Value
	if !base.Known {
		plan = s.currentPlan()
	}
	before := whatif.Predict(s.sample, plan)
	plan.Codec = cluster.Some(cluster.Zstd)
	if after := whatif.Predict(s.sample, plan); after.Compression {
		left := after.BytesPerSecond.Expected / before.BytesPerSecond.Expected
		if left > maxBytesLeft {
			return finding{}, false
		}
		f.Facts = append(f.Facts, inferred("Sampled records shrink by %s under zstd.", human.Percent(1-left)))
		f.savedBytes = saving(before.BytesPerSecond.Expected - after.BytesPerSecond.Expected)
	} else {
		f.Facts = append(f.Facts, unknown("What compression saves depends on the records. A prediction "+compressionPrerequisite(s.sample)+"."))
	}
	codec := clientlib.ProducerChange{Codec: plan.Codec}
	f.Advice = []insight.Advice{{Text: "Compress in the producer. zstd needs consumers from Kafka 2.1 on; lz4 takes less CPU and saves less.", Settings: codec.JavaSettings()}}
	f.Snippets, f.plan = codec.Snippets(), cluster.Some(plan)
	return f, true
}

// compressionPrerequisite says what a sample lacks for compression to be predicted.
func compressionPrerequisite(sample insight.BatchSample) string {
	if len(sample.Compression) == 0 && !sample.BrokerCodec {
		return "needs a trial on sampled records, which sampling.compression.enabled allows"
	}
	return "needs batches with the times and the codec that their producers gave them"
}

// currentPlan returns settings that would leave the batches about as they are.
func (s *producerSample) currentPlan() insight.BatchPlan {
	return insight.BatchPlan{Linger: s.minLinger().Round(time.Millisecond), BatchBytes: powerOfTwoAbove(max(quantile(s.bytes, 1), defaultBatchBytes))}
}
