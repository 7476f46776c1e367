package headers

import (
	"github.com/rackpulse/rackpulse/collector/internal/codec"
	"github.com/rackpulse/rackpulse/collector/internal/fetch"
)

// trialCycles is the minimum number of cycles between a topic's compression trials.
const trialCycles = 6

// tryCompression runs a compression trial for each sampled topic that is due, on the
// bytes already fetched, until Config.TrialBytes is used up.
func (p *pass) tryCompression(results []fetch.Result) {
	if p.config.TrialBytes <= 0 {
		return
	}
	estimator := codec.NewEstimator(int(p.config.TrialBytes))
	for i := range p.snap.Batches {
		run := &p.snap.Batches[i]
		if t := p.topics[run.Topic]; p.cycle >= t.nextTrial && !estimator.Exhausted() {
			t.nextTrial = p.cycle + trialCycles
			run.Compression = estimator.Trial(wholeBatches(results, run.Topic))
		}
	}
}

func wholeBatches(results []fetch.Result, topic string) (batches []fetch.Batch) {
	for i := range results {
		if r := &results[i]; r.Topic == topic && r.Err == nil {
			for b, err := range fetch.Walk(r.Records) {
				if err == nil && b.Whole && !b.Control {
					batches = append(batches, b)
				}
			}
		}
	}
	return batches
}
