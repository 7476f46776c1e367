package batching

import (
	"math"

	"github.com/rackpulse/rackpulse/internal/analysis/growth"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Describe returns a topic's batching.
func (s Samples) Describe(topic *cluster.Topic, log *growth.Log) insight.Batching {
	b := unsampled()
	if sample := s[topic.Name]; sample != nil && sample.Mix.Batches > 0 {
		b = sample.describe(topic, log)
	}
	b.Skew, b.Busiest = skew(log)
	return b
}

func unsampled() insight.Batching {
	const step = "no batch sampled yet: needs records in the topic, sampling on for it, and Read on it"
	none := cluster.Missing[float64](step)
	return insight.Batching{
		RecordsPerBatch: none, BytesPerBatch: none, SingleRecordShare: none, HeaderShare: none,
		BatchesPerSecond: none, Codec: cluster.Missing[string](step), IdempotentShare: none, TransactionalShare: none,
		Waste: insight.Waste{BytesPerSecond: none, RequestsPerSecond: none},
	}
}

func (t *topicSample) describe(topic *cluster.Topic, log *growth.Log) insight.Batching {
	brokerCodec := topic.Config.Value.BrokerCodec
	b := t.Mix.describe(brokerCodec)
	b.SampledAt = t.At
	for i := range t.Partitions {
		b.Sampled += int(math.Round(t.Partitions[i].Tally.Batches))
	}
	b.Sample = t.recent.sample(log)
	b.Sample.BrokerCodec, b.Sample.Compression = brokerCodec, t.trial

	rate := log.TotalRate()
	if !rate.Known() {
		b.BatchesPerSecond, b.Waste = rate, insight.Waste{BytesPerSecond: rate, RequestsPerSecond: rate}
		return b
	}
	b.BatchesPerSecond = cluster.Infer(rate.Value*t.Mix.Batches/t.Mix.Offsets, rate.Bound,
		"the record rate over the sampled records per batch")
	shape := trafficShape{rate.Value, b.BytesPerBatch.Value, countTimed(b.Sample) >= minSampled}
	switch {
	case !t.busy(rate.Value):
		t.diagnosis = cachedDiagnosis{}
	case !t.diagnosis.validFor(shape):
		t.diagnosis = cachedDiagnosis{findings: diagnose(b.Sample, topic), shape: shape, sampledAt: t.At}
	}
	t.diagnosis.findings.fill(&b, b.Sample)
	return b
}

func countTimed(sample insight.BatchSample) (batches int) {
	for _, run := range sample.Runs {
		for _, b := range run.Batches {
			if b.Timed {
				batches++
			}
		}
	}
	return batches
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
