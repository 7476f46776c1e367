package whatif

import (
	"slices"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// compressionRatio returns a batch's compressed bytes over its uncompressed bytes,
// interpolated from the trial. Without a trial it is 1, which leaves compression out.
// Beyond the trial's largest batch it assumes no further gain.
func compressionRatio(trial cluster.CompressionTrial, codec cluster.Codec, records float64) float64 {
	if len(trial) == 0 {
		return 1
	}
	at := func(i int) float64 {
		return trial[i].BytesPerRecord[codec] / trial[i].BytesPerRecord[cluster.Uncompressed]
	}
	above := slices.IndexFunc(trial, func(step cluster.CompressionStep) bool { return float64(step.Records) >= records })
	switch above {
	case -1:
		return at(len(trial) - 1)
	case 0:
		return at(0)
	}
	// Interpolate the batch's bytes: unlike its ratio, they are nearly linear in its records.
	low, high := float64(trial[above-1].Records), float64(trial[above].Records)
	fraction := (records - low) / (high - low)
	return ((1-fraction)*low*at(above-1) + fraction*high*at(above)) / records
}
