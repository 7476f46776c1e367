// Package batching sums sampled batch headers into each topic's batch and
// record sizes.
package batching

import (
	"maps"
	"math"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/fold"
	"github.com/rackpulse/rackpulse/internal/analysis/growth"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

const (
	headerBytes = 61
	// halfLife is how quickly a new sample of a partition replaces the older ones.
	halfLife = time.Minute
)

// Samples holds what has been sampled of each topic, by name.
type Samples map[string]*topicSample

type topicSample struct {
	Born       time.Time // of the log that was sampled
	At         time.Time
	Partitions []partitionSample
	// Mix weighs the partitions by their traffic.
	Mix  tally
	Disk []diskGrowth // by partition
}

type partitionSample struct {
	Tally tally
	At    time.Time
}

// Observe takes in a snapshot's batches, after logs has seen that snapshot.
func (s Samples) Observe(snap *cluster.Snapshot, logs growth.Logs) {
	maps.DeleteFunc(s, func(name string, sample *topicSample) bool {
		return logs[name] == nil || !logs[name].Born.Equal(sample.Born)
	})
	for i := range snap.Topics {
		if name := snap.Topics[i].Name; s[name] == nil {
			s[name] = &topicSample{Born: logs[name].Born}
		}
	}
	for _, run := range snap.Batches {
		if len(run.Batches) > 0 && snap.Partition(run.TopicPartition) != nil {
			s[run.Topic].add(run, snap.At)
		}
	}
	for name, sample := range s {
		sample.mix(logs[name])
		sample.followDisk(snap.Topic(name))
	}
}

func (t *topicSample) add(run cluster.BatchRun, now time.Time) {
	if missing := int(run.Partition) + 1 - len(t.Partitions); missing > 0 {
		t.Partitions = append(t.Partitions, make([]partitionSample, missing)...)
	}
	old := t.Partitions[run.Partition]
	fresh := tallyOf(run.Batches)
	fresh.add(old.Tally, fold.Decay(now.Sub(old.At), halfLife))
	t.Partitions[run.Partition], t.At = partitionSample{fresh, now}, now
}

// mix scales each partition's sample to its rate, since the sampler reads as
// much of a quiet partition as of a busy one. An idle topic's samples count as
// they are.
func (t *topicSample) mix(log *growth.Log) {
	var byRate, plain tally
	for id := range int32(min(len(t.Partitions), len(log.Partitions))) {
		if sample := t.Partitions[id].Tally; sample.Offsets > 0 {
			byRate.add(sample, log.Rate(id).Value/sample.Offsets)
			plain.add(sample, 1)
		}
	}
	t.Mix = byRate
	if byRate.Batches == 0 {
		t.Mix = plain
	}
}

// Describe returns a topic's batching, given the offsets a second it grows by.
func (s Samples) Describe(topic string, rate cluster.Figure[float64]) insight.Batching {
	sample := s[topic]
	if sample == nil || sample.Mix.Batches == 0 {
		const step = "no batch sampled yet: needs records in the topic, sampling on, and Read on the topic"
		none := cluster.Missing[float64](step)
		return insight.Batching{
			RecordsPerBatch: none, BytesPerBatch: none, SingleRecordShare: none, HeaderShare: none,
			BatchesPerSecond: none, Codec: cluster.Missing[string](step),
		}
	}

	const source = "batch headers sampled from the log"
	mix := &sample.Mix
	b := insight.Batching{
		RecordsPerBatch:   cluster.Measure(mix.Records/mix.Batches, source),
		BytesPerBatch:     cluster.Measure(mix.Bytes/mix.Batches, source),
		SingleRecordShare: cluster.Measure(mix.Singles/mix.Batches, source),
		HeaderShare:       cluster.Measure(headerBytes*mix.Batches/mix.Bytes, source),
		BatchesPerSecond:  rate,
		Codec:             cluster.Measure(mix.commonestCodec().String(), source),
		SampledAt:         sample.At,
	}
	for _, p := range sample.Partitions {
		b.Sampled += int(math.Round(p.Tally.Batches))
	}
	if rate.Known() {
		b.BatchesPerSecond = cluster.Infer(rate.Value*mix.Batches/mix.Offsets, rate.Bound,
			"the record rate over the sampled records per batch")
	}
	b.Advice = advise(b)
	return b
}

// ByteRate returns the bytes a second that a topic grows by.
func (s Samples) ByteRate(topic *cluster.Topic, log *growth.Log) cluster.Figure[float64] {
	rate := log.TotalRate()
	if !rate.Known() {
		return rate
	}
	var bytes float64
	for _, p := range topic.Partitions {
		offsets := log.Rate(p.ID).Value
		size, sized := s.SizeOf(topic, p.ID)
		if offsets > 0 && !sized {
			return cluster.Missing[float64]("record size unknown: needs Read on the topic, or Describe on the cluster")
		}
		bytes += offsets * size.Expected
	}
	return cluster.Infer(bytes, rate.Bound, "the record rate times bytes per record")
}
