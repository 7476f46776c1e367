package whatif

import (
	"math"
	"slices"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// stickyRates returns the records a second of each producer that fills one
// partition at a time, as libraries do with records that have no key. It shows
// in batches that take in records at the whole producer's rate, and not at their
// partition's.
func stickyRates(streams []*stream) map[int64]float64 {
	byProducer := map[int64][]*stream{}
	for _, s := range streams {
		if s.withOthers && s.producer != cluster.NoProducer {
			byProducer[s.producer] = append(byProducer[s.producer], s)
		}
	}
	rates := map[int64]float64{}
	for producer, own := range byProducer {
		var all outcome
		var busiest float64
		var spreads []float64
		for _, s := range own {
			sampled := asSampled(s)
			all.add(sampled, s.perSecond)
			busiest = max(busiest, sampled.records*s.perSecond)
			for _, a := range s.batches {
				spreads = append(spreads, float64(a.Spread))
			}
		}
		slices.Sort(spreads)
		const measurable = 3 // milliseconds
		if open := quantile(spreads, 0.9); open >= measurable {
			intake := (all.records/all.batches - 1) / open * 1000
			if intake >= 1.5*busiest && math.Abs(intake/all.records-1) <= 0.35 {
				rates[producer] = all.records
			}
		}
	}
	return rates
}

// pooled returns what a stream's records would do if they came evenly at that rate.
func (r replay) pooled(s *stream, recordsPerSecond float64) (o outcome) {
	records := asSampled(s).records
	one := arrival{gap: 1000 / recordsPerSecond, unpacked: s.unpacked() / records}
	one.Records, one.Codec = 1, s.batches[0].Codec
	o.add(r.regrouped(&stream{batches: []arrival{one}}), records)
	return o
}
