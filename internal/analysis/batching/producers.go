package batching

import (
	"cmp"
	"slices"

	"github.com/rackpulse/rackpulse/internal/analysis/whatif"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// ByProducer splits a topic's sample by producer id, the busiest first. It needs
// no state, so pages call it.
func ByProducer(topic *insight.Topic) []insight.ProducerBatching {
	sample := topic.Batching.Sample
	all := sumOf(sample)
	var producers []insight.ProducerBatching
	for _, p := range sumsByProducer(sample) {
		described := insight.ProducerBatching{
			RecordShare: p.shareOf(all), Partitions: len(p.partitions),
			Batching: p.shape().describe(sample.BrokerCodec),
		}
		if p.id != cluster.NoProducer {
			described.ID = cluster.Some(p.id)
		}
		b := &described.Batching
		b.Sampled, b.SampledAt = int(p.plain.Batches), p.at
		if b.BatchesPerSecond = topic.Batching.BatchesPerSecond; b.BatchesPerSecond.Known() {
			b.BatchesPerSecond = cluster.Infer(p.rate.Batches, b.BatchesPerSecond.Bound, "its share of the sampled batches, at the partitions' rates")
			var own insight.BatchSample
			var found findings
			if p.busy() {
				own = whatif.Only(sample, described.ID)
				found = diagnose(own, &topic.Topic)
			}
			found.fill(b, own)
		} else {
			b.Waste = topic.Batching.Waste // unknown, for the same reason
		}
		producers = append(producers, described)
	}
	return producers
}

// shareOf returns its share of the records a second, or of the sampled ones if
// the whole is idle.
func (s *sum) shareOf(all *sum) float64 {
	if all.rate.Records > 0 {
		return s.rate.Records / all.rate.Records
	}
	return s.plain.Records / all.plain.Records
}

func sumsByProducer(sample insight.BatchSample) []*sum {
	var sums []*sum
	byID := map[int64]*sum{}
	for _, run := range sample.Runs {
		for _, b := range run.Batches {
			if byID[b.Producer] == nil {
				byID[b.Producer] = &sum{id: b.Producer}
				sums = append(sums, byID[b.Producer])
			}
			byID[b.Producer].add(&run, b)
		}
	}
	slices.SortStableFunc(sums, func(a, b *sum) int {
		return cmp.Or(cmp.Compare(b.rate.Records, a.rate.Records), cmp.Compare(b.plain.Records, a.plain.Records))
	})
	return sums
}
