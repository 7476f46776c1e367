package main

import (
	"cmp"

	"github.com/rackpulse/rackpulse/store/internal/pack"
	"github.com/rackpulse/rackpulse/store/internal/series"
)

// shiftDetail returns a detail blob with its samples that much later.
func shiftDetail(blob []byte, by int64) ([]byte, error) {
	r, err := pack.Open(blob, pack.RepeatedDetail)
	times := r.Ints(nil)
	for i := range times {
		times[i] += by
	}
	moved := pack.AppendInts(pack.Begin(nil, pack.RepeatedDetail), times)
	return pack.Finish(append(moved, r.Rest()...)), cmp.Or(err, r.Err())
}

// countSamples returns the number of samples in a row of detail, or 0 if it is damaged.
func countSamples(data, partitions []byte) int64 {
	detail, err := series.DecodeDetail(data, partitions, series.All)
	if err != nil {
		return 0
	}
	return int64(detail.Samples())
}

// tileRollup fills the first hours of a day with the five-minute buckets of one
// hour, repeated. For a step of an hour each bucket stands for a whole hour.
// Those then vary more than real hours of the same load would, and compress worse.
func tileRollup(blob []byte, day, hours, step int64) ([]byte, error) {
	const lists, countList, sumList = 6, 2, 5
	r, err := pack.Open(blob, pack.Rollup)
	tiled := pack.Begin(nil, pack.Rollup)
	var source []int64
	var body []byte
	list := make([]int64, hours*series.Hour/step)
	for r.More() {
		metric, stored := r.Uint(), r.Section()
		body = body[:0]
		for n := range lists {
			source = stored.Ints(source)
			if len(source) == 0 {
				return nil, pack.ErrDamaged
			}
			for i := range list {
				list[i] = source[i%len(source)]
				switch n {
				case 0:
					list[i] = day/step + int64(i)
				case countList, sumList:
					list[i] *= step / series.FiveMinutes
				}
			}
			body = pack.AppendInts(body, list)
		}
		tiled = pack.AppendSection(pack.AppendUint(tiled, metric), body)
	}
	return pack.Finish(tiled), cmp.Or(err, r.Err())
}
