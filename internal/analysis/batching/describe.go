package batching

import (
	"github.com/rackpulse/rackpulse/internal/analysis/growth"
	"github.com/rackpulse/rackpulse/internal/analysis/whatif"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Describe returns a topic's batching.
func (s Samples) Describe(topic *cluster.Topic, log *growth.Log) insight.Batching {
	var b insight.Batching
	if sample := s[topic.Name]; sample != nil && sample.Mix.Batches > 0 {
		b = sample.describe(topic, log)
	} else {
		b = unsampled(topic)
	}
	b.Skew, b.Busiest = skew(log)
	return b
}

func unsampled(topic *cluster.Topic) insight.Batching {
	const step = "no batch sampled yet: the topic needs records, sampling turned on, and the Read ACL"
	none := cluster.Missing[float64](step)
	return insight.Batching{
		RecordsPerBatch: none, BytesPerBatch: none, SingleRecordShare: none, HeaderShare: none,
		BatchesPerSecond: none, Codec: cluster.Missing[string](step), IdempotentShare: none, TransactionalShare: none,
		Plan: insight.BatchPlan{Linger: generousLinger, BatchBytes: min(generousBatchBytes, whatif.BatchLimit(topic))}, Waste: unknownWaste(step),
	}
}

func (t *topicSample) describe(topic *cluster.Topic, log *growth.Log) insight.Batching {
	b := t.Mix.describe(topic.Config.Value.BrokerCodec)
	b.Records, b.Bytes, b.Sampled, b.SampledAt = t.mixed.records, t.mixed.bytes, t.mixed.batches, t.At
	b.RecordsPerBatchMargin, b.BytesPerBatchMargin = t.Mix.margins()
	b.BatchesPerSecond = log.TotalRate()
	if rate := b.BatchesPerSecond; rate.Known() {
		b.BatchesPerSecond = cluster.Infer(rate.Value*t.Mix.Batches/t.Mix.Offsets, rate.Bound,
			"the record rate divided by the sampled records per batch")
	}
	t.reviewIfOutdated(topic, log)
	t.review.fill(&b)
	b.Sample = t.review.sample
	return b
}

// skew returns the busiest partition's rate over the mean rate, and that partition.
func skew(log *growth.Log) (_ cluster.Figure[float64], busiest int32) {
	total := log.TotalRate()
	if total.Evidence != cluster.Measured || total.Value <= 0 {
		return cluster.Missing[float64]("needs traffic, and the end offsets of every partition"), 0
	}
	for id := range int32(len(log.Partitions)) {
		if log.Rate(id).Value > log.Rate(busiest).Value {
			busiest = id
		}
	}
	return cluster.Measure(log.Rate(busiest).Value*float64(len(log.Partitions))/total.Value, total.Basis), busiest
}
