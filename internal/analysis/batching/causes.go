package batching

import (
	"fmt"
	"slices"
	"time"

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
	sizes := measured("In the sample, records per batch average %s. The average batch is %s, of which %s is header.",
		human.Number(s.recordsPerBatch()), human.Bytes(s.bytesPerBatch()), human.Percent(cluster.BatchHeaderBytes/s.bytesPerBatch()))
	f := finding{BatchProblem: insight.BatchProblem{Cause: cause, Summary: summary, Facts: append([]insight.Fact{sizes}, facts...)}}
	f.Producers, f.Anonymous = producerIDs(s.producers)
	return f
}

func (f finding) withAdvice(steps ...string) finding {
	for _, text := range steps {
		f.Advice = append(f.Advice, insight.Advice{Text: text})
	}
	return f
}

func (f finding) withPlan(plan insight.BatchPlan, after insight.Prediction) finding {
	f.plan, f.savedBytes = cluster.Some(plan), after.SavedBytesPerSecond.Expected
	return f
}

// withMaxSaving ranks a finding by the headers beyond those that a single producer and
// partition would need.
func (s *producerSample) withMaxSaving(f finding) finding {
	f.savedBytes = max(s.rate.Batches-s.minBatchRate(), 0) * cluster.BatchHeaderBytes
	return f
}

// anonymous reports whether some batches have no producer id.
func (s *producerSample) anonymous() bool { return s.counted.Idempotent < s.counted.Batches }

// lingerCaveats says why linger may help less than predicted.
func (s *producerSample) lingerCaveats() (facts []insight.Fact) {
	if s.anonymous() {
		facts = append(facts, unknown("Without idempotence, producers cannot be told apart. If there are many, linger helps less."))
	}
	if s.counted.Transactional > 0 {
		facts = append(facts, unknown("A commit sends its batches at once, so linger helps only within a transaction."))
	}
	return facts
}

const deliveryTimeoutAdvice = "In Java, delivery.timeout.ms must be at least linger.ms plus request.timeout.ms."

func (s *producerSample) noLinger(plan insight.BatchPlan, after insight.Prediction) finding {
	f := s.problem(insight.NoLinger, "Batches are sent before more records can join them: there is little or no linger.",
		measured("In nine batches out of ten, the first and last records are at most %s apart.", human.Duration(max(s.minLinger(), time.Millisecond))))
	f.Facts = append(f.Facts, s.lingerCaveats()...)
	return f.withPlan(plan, after).withAdvice("Let the producer wait for more records. " +
		"If the application flushes, or waits for each send, remove that first. " + deliveryTimeoutAdvice)
}

// singleRecords has the same summary and steps whichever cause is likelier, as the headers prove neither.
func (s *producerSample) singleRecords(likelier, other insight.BatchCause) finding {
	f := s.problem(likelier, "Each record is sent in a batch of its own: the producer has little or no linger, or the application waits for each send.")
	f.Alternative = other
	if likelier == insight.SynchronousSend {
		f.Facts = append(f.Facts, inferred("The application probably waits for each send: batches are always at least a round trip apart, and no burst follows a delay. "+
			"A loop that sleeps between sends looks the same."))
	}
	f.Facts = append(f.Facts, s.lingerCaveats()...)
	return f.withAdvice(
		"Batch headers do not show which it is. To find out, look in the code for a wait after each send, "+
			"such as send(...).get(), flush(), await, SyncProducer or ProduceSync.",
		"If there is one, remove it first: linger would only slow each send. "+sendAsyncAdvice,
		"Once the application does not wait, raise the linger. "+deliveryTimeoutAdvice)
}

func (s *producerSample) fullBatches(plan insight.BatchPlan, after insight.Prediction) finding {
	limit := inferred("Most batches stop growing near %s, which suggests a limit. The setting itself cannot be seen.", human.Bytes(quantile(s.bytes, 0.9)))
	if s.sample.BrokerCodec {
		limit = inferred("Most batches stop growing near %s records, which suggests a limit. The broker recompresses them, so the size sent cannot be seen.",
			human.Number(quantile(s.records, 0.9)))
	}
	f := s.problem(insight.FullBatches, "Batches are sent because they are full: they appear to hit batch.size.", limit)
	return f.withPlan(plan, after).withAdvice("Raise the batch size; more linger alone would change nothing. " +
		"Java takes a whole batch.size out of buffer.memory for each partition that it is writing to.")
}

const sendAsyncAdvice = "Send without waiting, and handle each outcome in a callback or wait once for many records. " +
	"With idempotence, order is kept with up to five requests in flight."

func (s *producerSample) spreadThin() finding {
	producers := human.Count(len(s.producers), "producer id")
	if s.anonymous() {
		producers = "producers that cannot be counted, as they lack idempotence"
	}
	f := s.withMaxSaving(s.problem(insight.SpreadThin, "Traffic is spread too thinly over partitions or producers for batches to fill.",
		inferred("%s records a second go to a topic of %s, from %s.", human.Number(s.rate.Records), human.Count(len(s.topic.Partitions), "partition"), producers),
		inferred("A batch holds one producer's records for one partition, so even a linger of %s would not halve the batches.", human.Duration(slices.Max(advisedLingers))),
	))
	f.Facts = append(f.Facts, inferred("With one producer and one partition, up to %s a second of batch headers would be saved.", human.Bytes(f.savedBytes)))
	return f.withAdvice("Share one producer within each process, and leave out the key and partition of records whose order does not matter, " +
		"so that the library fills one partition at a time. Otherwise, use fewer partitions or a linger of several seconds.")
}

const (
	advisedCodec   = cluster.Zstd
	compressAdvice = "Compress in the producer. First check that every consumer can read zstd: it needs Kafka 2.1 or later, " +
		"and an extra package in KafkaJS, kafka-python and aiokafka. lz4 takes less CPU and saves less."
)

// A codecSaving is the bytes a second that a codec saves, and their share of all bytes.
type codecSaving struct{ bytes, share float64 }

// compressionSaving predicts what advisedCodec would save on top of a plan.
func (s *producerSample) compressionSaving(plan insight.BatchPlan) cluster.Maybe[codecSaving] {
	if len(s.sample.Compression) == 0 || s.sample.BrokerCodec {
		return cluster.Maybe[codecSaving]{}
	}
	before := whatif.Predict(s.sample, plan)
	if before.Missing != "" {
		return cluster.Maybe[codecSaving]{}
	}
	plan.Codec = cluster.Some(advisedCodec)
	saved := before.BytesPerSecond.Expected - whatif.Predict(s.sample, plan).BytesPerSecond.Expected
	return cluster.Some(codecSaving{saved, saved / before.BytesPerSecond.Expected})
}

// noCompression advises a codec, on top of the plan that other findings advise, if any.
func (s *producerSample) noCompression(base cluster.Maybe[insight.BatchPlan]) (finding, bool) {
	if s.uncompressed < minCompressionSaving {
		return finding{}, false
	}
	plan := base.Value
	if !base.Known {
		plan = s.currentPlan()
	}
	saved, predicted := s.compressionSaving(plan).Get()
	if predicted && (saved.share < 1-maxBytesLeft || saved.bytes < minCompressionSaving) || !predicted && s.uncompressed < busyBytesPerSecond {
		return finding{}, false
	}

	f := s.problem(insight.NoCompression, "Records are written uncompressed, then copied to every replica and consumer.",
		inferred("%s a second is written without compression.", human.Bytes(s.uncompressed)))
	f.Producers, f.Anonymous = producerIDs(slices.DeleteFunc(slices.Clone(s.producers), func(p *summary) bool { return p.uncompressed == 0 }))
	switch {
	case s.sample.BrokerCodec:
		return f.withAdvice("The topic's compression.type makes the broker undo any compression. Set it to producer, and compress in the producers."), true
	case predicted:
		f.Facts = append(f.Facts, inferred("Sampled records shrink by %s under zstd.", human.Percent(saved.share)))
	default:
		f.Facts = append(f.Facts, unknown("What compression saves depends on the records. A prediction "+compressionPrerequisite(s.sample)+"."))
	}
	plan.Codec = cluster.Some(advisedCodec)
	codec := clientlib.ProducerChange{Codec: plan.Codec}
	f.Advice = []insight.Advice{{Text: compressAdvice, Settings: codec.JavaSettings()}}
	f.Snippets, f.plan, f.savedBytes = codec.Snippets(), cluster.Some(plan), saved.bytes
	return f, true
}

// compressionPrerequisite says what a sample lacks for compression to be predicted.
func compressionPrerequisite(sample insight.BatchSample) string {
	if len(sample.Compression) == 0 && !sample.BrokerCodec {
		return "needs a test compression of sampled records: set sampling.compression.enabled"
	}
	return "needs batches with the times and the codec that their producers gave them"
}

// currentPlan returns settings that would leave the batches about as they are.
func (s *producerSample) currentPlan() insight.BatchPlan {
	return insight.BatchPlan{
		Linger: s.minLinger().Round(time.Millisecond), BatchBytes: powerOfTwoAbove(max(quantile(s.bytes, 1), defaultBatchBytes)), OnlyWhereBetter: true,
	}
}
