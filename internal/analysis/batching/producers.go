package batching

import (
	"cmp"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/whatif"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// ByProducer splits a topic's sample by producer id, the busiest first. It keeps
// no state, so pages can call it.
func ByProducer(topic *insight.Topic) []insight.ProducerBatching {
	sample := topic.Batching.Sample
	all := summarize(sample)
	var producers []insight.ProducerBatching
	for _, p := range summarizeByProducer(sample) {
		described := insight.ProducerBatching{
			RecordShare: p.shareOf(all), Partitions: len(p.partitions),
			Batching: p.weighted().describe(sample.BrokerCodec),
		}
		if p.id != cluster.NoProducer {
			described.ID = cluster.Some(p.id)
		}
		b := &described.Batching
		b.Records, b.Bytes = p.weighted().ByRecords.distribution(recordsUnit), p.weighted().ByBytes.distribution(bytesUnit)
		b.Sampled, b.SampledAt = int(p.counted.Batches), p.at
		own := newProducerSample(whatif.Only(sample, described.ID), &topic.Topic)
		shown := diagnosisOf(p.id, &topic.Batching)
		advised := own.advise(shown)
		advised.problems = shown.Problems // they already have their settings
		advised.fill(b)
		b.BatchesPerSecond = topic.Batching.BatchesPerSecond
		if rate := b.BatchesPerSecond; rate.Known() {
			b.BatchesPerSecond = cluster.Infer(p.rate.Batches, rate.Bound, "its share of the sampled batches, scaled to each partition's rate")
		}
		if !topic.Batching.Waste.RequestsPerSecond.Known() {
			b.Waste = topic.Batching.Waste // unknown for the same reason
		}
		producers = append(producers, described)
	}
	return producers
}

// diagnosisOf returns the part of a topic's diagnosis that is one producer id's.
func diagnosisOf(id int64, topic *insight.Batching) (d diagnosis) {
	for _, p := range topic.Problems {
		if shownBy(&p, id) {
			d.Problems = append(d.Problems, p)
		}
	}
	uncompressed := hasCause(d.Problems, insight.NoCompression)
	if uncompressed || slices.ContainsFunc(d.Problems, needsLargerBatches) {
		d.Plan = topic.Suggested
	}
	if !uncompressed {
		d.Plan.Value.Codec = cluster.Maybe[cluster.Codec]{}
	}
	return d
}

// A summary adds up a sample, or one producer's part of it.
type summary struct {
	id           int64
	counted      batchStats // each sampled batch counts once
	rate         batchStats // per second
	partitions   []int32
	at           time.Time // of the latest run
	uncompressed float64   // the bytes a second that have no codec
}

func summarize(sample insight.BatchSample) *summary {
	var s summary
	for _, run := range sample.Runs {
		for _, b := range run.Batches {
			s.add(&run, b)
		}
	}
	return &s
}

func (s *summary) add(run *insight.SampledRun, b insight.SampledBatch) {
	s.counted.count(b, 1)
	s.rate.count(b, run.PerSecond)
	s.at = run.At
	if !slices.Contains(s.partitions, run.Partition) {
		s.partitions = append(s.partitions, run.Partition)
	}
	if b.Codec == cluster.Uncompressed {
		s.uncompressed += float64(b.Bytes) * run.PerSecond
	}
}

// weighted returns the stats weighted by traffic, or the plain counts if there is none.
func (s *summary) weighted() *batchStats {
	if s.rate.Batches > 0 {
		return &s.rate
	}
	return &s.counted
}

// shareOf returns s's share of the record rate, or of the sampled records if all is idle.
func (s *summary) shareOf(all *summary) float64 {
	if all.rate.Records > 0 {
		return s.rate.Records / all.rate.Records
	}
	return s.counted.Records / all.counted.Records
}

// summarizeByProducer returns a summary for each producer id, the busiest first.
func summarizeByProducer(sample insight.BatchSample) []*summary {
	var summaries []*summary
	byID := map[int64]*summary{}
	for _, run := range sample.Runs {
		for _, b := range run.Batches {
			if byID[b.Producer] == nil {
				byID[b.Producer] = &summary{id: b.Producer}
				summaries = append(summaries, byID[b.Producer])
			}
			byID[b.Producer].add(&run, b)
		}
	}
	slices.SortStableFunc(summaries, func(a, b *summary) int {
		return cmp.Or(cmp.Compare(b.rate.Records, a.rate.Records), cmp.Compare(b.counted.Records, a.counted.Records))
	})
	return summaries
}

// producerIDs returns the producers' ids, and whether some have none.
func producerIDs(producers []*summary) (ids []int64, anonymous bool) {
	for _, p := range producers {
		if p.id == cluster.NoProducer {
			anonymous = true
		} else {
			ids = append(ids, p.id)
		}
	}
	return ids, anonymous
}
