package whatif

import (
	"slices"

	"github.com/rackpulse/rackpulse/internal/insight"
)

const (
	// leastGaps is how many gaps rule out independent arrivals, of which about one
	// in twenty would be shorter than the floor.
	leastGaps = 150
	// longestRoundTrip is the slowest pace, in milliseconds, that is put down to waiting.
	longestRoundTrip = 100
	// driftSteps is the number of gaps over which drift is measured.
	driftSteps = 16
)

// Synchronous reports whether every producer in the sample appears to wait for
// each record's reply before it sends the next.
func Synchronous(sample insight.BatchSample) bool {
	streams := streamsOf(sample)
	waiting := synchronous(streams)
	return len(streams) > 0 && !slices.ContainsFunc(streams, func(s *stream) bool { return !waiting[s.producer] })
}

// synchronous says it by producer id. Three things together show it: no batch
// holds two records; no two come closer than a round trip, as independent ones
// would; and delays add up, where a timer would make them good.
func synchronous(streams []*stream) map[int64]bool {
	paces := map[int64]*pace{}
	for _, s := range streams {
		if paces[s.producer] == nil {
			paces[s.producer] = &pace{}
		}
		paces[s.producer].add(s)
	}
	waiting := make(map[int64]bool, len(paces))
	for producer, p := range paces {
		waiting[producer] = !p.batched && len(p.gaps) >= leastGaps && p.hasFloor() && p.drifts()
	}
	return waiting
}

// A pace is the rhythm of one producer, in milliseconds.
type pace struct {
	batched bool
	gaps    []float64
	strides []float64 // sums of driftSteps gaps in a row
}

func (p *pace) add(s *stream) {
	var inRow int
	for i, a := range s.batches {
		p.batched = p.batched || a.Records > 1
		if p.batched {
			return
		}
		if a.endsRun {
			inRow = 0
			continue
		}
		p.gaps = append(p.gaps, a.gap)
		if inRow++; inRow >= driftSteps {
			p.strides = append(p.strides, float64(s.batches[i+1].Start)-float64(s.batches[i+1-driftSteps].Start))
		}
	}
}

func (p *pace) hasFloor() bool {
	slices.Sort(p.gaps)
	roundTrip := quantile(p.gaps, 0.1)
	// Timestamps are whole milliseconds, so a gap may read one short.
	return roundTrip <= longestRoundTrip && quantile(p.gaps, 0.005)+1 >= roundTrip*2/3
}

func (p *pace) drifts() bool {
	slices.Sort(p.gaps)
	slices.Sort(p.strides)
	return len(p.strides) > 0 && scatter(p.strides) >= 2*max(scatter(p.gaps), 1)
}

func quantile(sorted []float64, share float64) float64 {
	return sorted[int(share*float64(len(sorted)))]
}

func scatter(sorted []float64) float64 { return quantile(sorted, 0.75) - quantile(sorted, 0.25) }
