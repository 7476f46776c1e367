// Package batching sums sampled batch headers into each topic's batch and
// record sizes, and diagnoses why producers batch badly.
package batching

import (
	"cmp"
	"maps"
	"math"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/growth"
	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// halfLife is how quickly a new sample of a partition replaces the older ones.
const halfLife = time.Minute

// Samples holds what has been sampled of each topic, by name. Gob stores it by field
// name, so never rename an exported field in it, at any depth.
type Samples map[string]*topicSample

type topicSample struct {
	Born    time.Time                  // the growth.Log's, which changes when the topic is recreated
	At      time.Time                  // of the latest sample
	Tallies map[int32]*partitionSample // of the partitions that have been sampled
	Mix     batchStats                 // all partitions, weighted by their traffic
	Disk    []diskGrowth               // by partition
	Steady  steadyDiagnosis

	// These are left out of checkpoints, as new samples soon restore them.
	recent recentRuns
	trial  cluster.CompressionTrial
	review review
	mixed  mixFigures
}

// mixFigures follow from Tallies and Mix, and are worked out only when those change.
type mixFigures struct {
	current        bool // no run has been added since
	batches        int
	records, bytes insight.Distribution
	sizes          []float64 // bytes an offset, by partition; zero where it has no sample
}

type partitionSample struct {
	Tally batchStats
	At    time.Time
}

// Observe records a snapshot's batches. logs must already have observed that snapshot.
func (s Samples) Observe(snap *cluster.Snapshot, logs growth.Logs, interval time.Duration) {
	for name, log := range logs {
		if sample := s[name]; sample == nil || !sample.Born.Equal(log.Born) {
			s[name] = &topicSample{Born: log.Born}
		}
	}
	if len(s) > len(logs) {
		maps.DeleteFunc(s, func(name string, _ *topicSample) bool { return logs[name] == nil })
	}
	for _, run := range snap.Batches {
		if len(run.Batches) > 0 && snap.Partition(run.TopicPartition) != nil {
			s[run.Topic].add(run, snap.At, interval)
		}
	}
	var busy []*topicSample
	for i := range snap.Topics {
		topic := &snap.Topics[i]
		sample, log := s[topic.Name], logs[topic.Name]
		rate := log.TotalRate()
		sample.Steady.advance(interval, rate.Value > 0)
		if log.Resting() && sample.mixed.current {
			continue
		}
		sample.updateMix(log)
		sample.observeDisk(topic)
		// Until its rate is known, any topic may be busy.
		if !rate.Known() || sample.busy(rate.Value) {
			busy = append(busy, sample)
		} else {
			sample.recent.trim(minKeptBatches)
		}
	}
	for _, sample := range busy {
		sample.recent.trim(min(max(totalKeptBatches/len(busy), minKeptBatches), maxKeptBatches))
	}
	markForRefresh(busy)
}

func (t *topicSample) busy(offsetsPerSecond float64) bool {
	return t.Mix.Offsets > 0 && t.Mix.busy(offsetsPerSecond/t.Mix.Offsets)
}

func (t *topicSample) add(run cluster.BatchRun, now time.Time, interval time.Duration) {
	if t.Tallies == nil {
		t.Tallies = map[int32]*partitionSample{}
	}
	old := cmp.Or(t.Tallies[run.Partition], new(partitionSample))
	fresh := statsOf(run.Batches)
	if !codecChanged(&old.Tally, &fresh) {
		fresh.add(&old.Tally, timeseries.Decay(now.Sub(old.At), halfLife))
	}
	*old = partitionSample{fresh, now}
	t.Tallies[run.Partition], t.At, t.mixed.current = old, now, false
	t.recent.add(run, now, interval)
	if len(run.Compression) > 0 {
		t.trial = run.Compression
	}
}

// codecChanged reports whether a run of several batches has only a codec that was rare in
// earlier runs. Their sizes then say nothing of the records being written.
func codecChanged(earlier, run *batchStats) bool {
	const several, rare = 3, 0.05
	for codec, batches := range run.ByCodec {
		if batches == run.Batches && batches >= several && earlier.ByCodec[codec] <= rare*earlier.Batches {
			return true
		}
	}
	return false
}

// updateMix weights each partition's sample by its rate, since the sampler reads as
// much of a quiet partition as of a busy one. An idle topic's samples are not weighted.
func (t *topicSample) updateMix(log *growth.Log) {
	var byRate, counted batchStats
	var batches int
	sizes := t.mixed.sizes[:0]
	for id := range int32(len(log.Partitions)) {
		sample := t.Tallies[id]
		if sample == nil || sample.Tally.Offsets <= 0 {
			continue
		}
		sizes = append(append(sizes, make([]float64, int(id)-len(sizes))...), sample.Tally.WireBytes/sample.Tally.Offsets)
		batches += int(math.Round(sample.Tally.Batches))
		byRate.add(&sample.Tally, log.Rate(id).Value/sample.Tally.Offsets)
		if byRate.Batches == 0 {
			counted.add(&sample.Tally, 1)
		}
	}
	t.Mix = byRate
	if byRate.Batches == 0 {
		t.Mix = counted
	}
	t.mixed = mixFigures{current: true, batches: batches, sizes: sizes, records: t.Mix.ByRecords.distribution(recordsUnit), bytes: t.Mix.ByBytes.distribution(bytesUnit)}
}

// ByteRate returns the bytes a second that a topic grows by.
func (s Samples) ByteRate(topic *cluster.Topic, log *growth.Log) cluster.Figure[float64] {
	rate := log.TotalRate()
	if !rate.Known() {
		return rate
	}
	const basis = "the record rate times bytes per record"
	if log.Resting() {
		return cluster.Infer(0.0, rate.Bound, basis)
	}
	var bytes float64
	sizes := s.Sizes(topic)
	for id := range int32(len(topic.Partitions)) {
		offsets := log.Rate(id).Value
		if offsets == 0 {
			continue
		}
		size, sized := sizes.Of(id)
		if offsets > 0 && !sized {
			return cluster.Missing[float64]("record size unknown: needs Read on the topic, or Describe on the cluster")
		}
		bytes += offsets * size.Expected
	}
	return cluster.Infer(bytes, rate.Bound, basis)
}

// Version2 is the part of Samples that has another form up to version 2 of the checkpoint.
type Version2 map[string]struct{ Partitions []partitionSample }

// Upgrade copies old into s, which was decoded from the same checkpoint.
func (s Samples) Upgrade(old Version2) {
	for name, topic := range s {
		topic.Tallies = map[int32]*partitionSample{}
		for id, sample := range old[name].Partitions {
			if !sample.At.IsZero() {
				topic.Tallies[int32(id)] = &sample
			}
		}
	}
}
