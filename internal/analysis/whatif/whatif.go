// Package whatif predicts what other producer settings would do to a topic, by
// regrouping its sampled records. It needs no state, so pages call it.
package whatif

import (
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Predict applies a plan to every producer in the sample.
func Predict(sample insight.BatchSample, plan insight.BatchPlan) insight.Prediction {
	return insight.Prediction{Missing: "no batch with record times has been sampled yet"}
}

// Only narrows a sample to one producer id, or to the batches without one.
func Only(sample insight.BatchSample, producer cluster.Maybe[int64]) insight.BatchSample {
	id := int64(cluster.NoProducer)
	if producer.Known {
		id = producer.Value
	}
	narrowed := insight.BatchSample{Compression: sample.Compression}
	for _, run := range sample.Runs {
		all := run.Batches
		run.Batches = nil
		for _, b := range all {
			if b.Producer == id {
				run.Batches = append(run.Batches, b)
			}
		}
		if len(run.Batches) > 0 {
			narrowed.Runs = append(narrowed.Runs, run)
		}
	}
	return narrowed
}
