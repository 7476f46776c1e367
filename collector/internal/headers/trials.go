package headers

import (
	"github.com/rackpulse/rackpulse/collector/internal/codec"
	"github.com/rackpulse/rackpulse/collector/internal/fetch"
)

// trialCycles is how long a topic's compression trial stands.
const trialCycles = 6

// tryCompression makes a trial of each sampled topic that is due one, from the
// bytes already read, until the cycle's cap is reached.
func (p *pass) tryCompression(results []fetch.Result) {
	if p.config.TrialBytes <= 0 {
		return
	}
	bench := codec.NewBench(int(p.config.TrialBytes))
	for i := range p.snap.Batches {
		run := &p.snap.Batches[i]
		if t := p.topics[run.Topic]; p.cycle >= t.nextTrial && !bench.Spent() {
			t.nextTrial = p.cycle + trialCycles
			run.Compression = bench.Try(wholeBatches(results, run.Topic))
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
