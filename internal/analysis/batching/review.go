package batching

import (
	"math"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/growth"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

const (
	// maxDrift is the share by which a busy topic's rate or batch size may change before it
	// is reviewed again immediately.
	maxDrift = 0.1
	// refreshesPerCycle is how many other busy topics with new samples are reviewed again.
	refreshesPerCycle = 8
)

// A review is a sample with all that follows from it. It is kept between cycles, since it
// simulates the sample many times. Pages get this same sample, so a what-if agrees with its waste.
type review struct {
	sample insight.BatchSample
	advice
	conditions conditions
	sampledAt  time.Time
	due        bool // for a refresh
}

// conditions holds the cheap figures that show whether a review is out of date.
type conditions struct {
	recordsPerSecond, bytesPerBatch float64
	exact                           exactConditions
}

type exactConditions struct {
	config                                    cluster.TopicConfig
	rateKnown, idle, enoughSampled, judgeable bool
}

// reviewIfOutdated brings t.review up to date, and the diagnosis with it.
func (t *topicSample) reviewIfOutdated(topic *cluster.Topic, log *growth.Log) {
	rate := log.TotalRate()
	now := conditions{rate.Value, t.Mix.Bytes / t.Mix.Batches, exactConditions{
		config: topic.Config.Value, rateKnown: rate.Known(), idle: rate.Value == 0,
		enoughSampled: t.recent.hasTimed(minSampled), judgeable: t.Steady.Made || t.Steady.due(),
	}}
	if !t.outdated(now) {
		return
	}
	sample := t.recent.sample(log)
	sample.BrokerCodec, sample.Compression = topic.Config.Value.BrokerCodec, t.trial
	all := newProducerSample(sample, topic)
	if all.rate.Batches > 0 && now.exact.judgeable {
		t.Steady.update(diagnose(all), all.profile())
	}
	share := t.review.waste.Share
	t.review = review{sample: sample, advice: all.advise(t.Steady.Diagnosis), conditions: now, sampledAt: t.At}
	switch {
	case !rate.Known():
		t.review.waste = unknownWaste(rate.Basis)
	case rate.Value == 0:
		t.review.waste = noWaste
		t.review.waste.Share = share
	case !t.Steady.Made && t.busy(rate.Value):
		t.review.waste = unknownWaste("needs a minute or two of sampled traffic")
	case len(sample.Runs) == 0:
		t.review.waste = unknownWaste("needs a new sample of the topic's batches")
	case all.rate.Bytes > 0:
		t.review.waste.Share = min(t.review.waste.BytesPerSecond.Value/all.rate.Bytes, 1)
	}
}

func (t *topicSample) outdated(now conditions) bool {
	was, newSample := t.review.conditions, !t.review.sampledAt.Equal(t.At)
	if t.review.due || now.exact != was.exact || t.review.sampledAt.IsZero() || newSample && t.Steady.due() {
		return true
	}
	if !t.busy(now.recordsPerSecond) {
		return newSample // a low rate drifts in every cycle, and a small sample is quick to review
	}
	drifted := func(is, was float64) bool { return math.Abs(is-was) > maxDrift*was }
	return drifted(now.recordsPerSecond, was.recordsPerSecond) || drifted(now.bytesPerBatch, was.bytesPerBatch)
}

// markForRefresh marks as due the oldest reviews whose topics have a newer sample.
// It overwrites the busy slice.
func markForRefresh(busy []*topicSample) {
	outdated := slices.DeleteFunc(busy, func(t *topicSample) bool { return t.review.due || t.review.sampledAt.Equal(t.At) })
	slices.SortStableFunc(outdated, func(a, b *topicSample) int { return a.review.sampledAt.Compare(b.review.sampledAt) })
	for _, t := range outdated[:min(len(outdated), refreshesPerCycle)] {
		t.review.due = true
	}
}
