package whatif

import (
	"math"
	"slices"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// stickyRates returns the records a second of each producer that fills one partition
// at a time, as libraries do with records that have no key. Such a producer's batches
// fill at its total rate, not at the rate of their partition.
func stickyRates(streams []*stream) map[int64]float64 {
	byProducer := map[int64][]*stream{}
	for _, s := range streams {
		if s.multiPartition && s.producer != cluster.NoProducer {
			byProducer[s.producer] = append(byProducer[s.producer], s)
		}
	}
	rates := map[int64]float64{}
	for producer, own := range byProducer {
		var all totals
		var busiest float64
		var spreads []float64
		for _, s := range own {
			all.add(s.sampled, s.perSecond)
			busiest = max(busiest, s.sampled.records*s.perSecond)
			for _, b := range s.batches {
				spreads = append(spreads, float64(b.Spread))
			}
		}
		slices.Sort(spreads)
		const minMeasurableMillis = 3
		if open := quantile(spreads, 0.9); open >= minMeasurableMillis {
			fillRate := (all.records/all.batches - 1) / open * 1000
			if fillRate >= 1.5*busiest && math.Abs(fillRate/all.records-1) <= 0.35 {
				rates[producer] = all.records
			}
		}
	}
	return rates
}

// rebatchSticky returns a stream's totals if its records arrive evenly at that rate.
func (sim simulator) rebatchSticky(s *stream, recordsPerSecond float64) (t totals) {
	one := timedBatch{gap: 1000 / recordsPerSecond, recordBytes: s.uncompressed / s.sampled.records}
	one.Records, one.Codec = 1, s.batches[0].Codec
	var even stream
	even.add(one)
	t.add(sim.rebatch(&even, sendLate), s.sampled.records)
	return t
}
