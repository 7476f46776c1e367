package savings

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/whatif"
	"github.com/rackpulse/rackpulse/internal/clientlib"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/pricing"
)

// Subject is the batches of a topic, or of one producer id in it.
type Subject struct {
	*insight.Batching
	Topic     *insight.Topic
	Producer  *insight.ProducerBatching  // nil for the whole topic
	Producers []insight.ProducerBatching // all of the topic's
}

// Trial is a batching plan with its predicted effect.
type Trial struct {
	Plan insight.BatchPlan
	insight.Prediction
	Gain     cluster.Maybe[pricing.Gain]
	Snippets []insight.Snippet
}

// StartingPlan returns the advised plan, or a common one where nothing is advised.
func (s Subject) StartingPlan() insight.BatchPlan {
	if s.Suggested.Known {
		return s.Suggested.Value
	}
	return insight.BatchPlan{Linger: 100 * time.Millisecond, BatchBytes: 128 << 10}
}

// Try predicts what a plan would do, and what that would save.
func (s Subject) Try(plan insight.BatchPlan, prices Prices) Trial {
	sample := s.Topic.Batching.Sample
	if s.Producer != nil {
		sample = whatif.Only(sample, s.Producer.ID)
	}
	t := Trial{Plan: plan, Prediction: whatif.Predict(sample, plan), Snippets: clientlib.ChangeTo(plan).Snippets()}
	if t.Missing == "" {
		t.Gain = prices.tariffs[s.Topic.Name].Gain(t.SavedBytesPerSecond)
	}
	return t
}
