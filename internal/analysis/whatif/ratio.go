package whatif

import (
	"slices"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// ratio returns a batch's compressed bytes over its plain ones, by the trial. It
// is 1 without one, which leaves compression out. Past the trial's largest batch
// it assumes no further gain.
func ratio(trial cluster.CompressionTrial, codec cluster.Codec, records float64) float64 {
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
	// A batch's bytes, not its ratio, grow about evenly with its records.
	low, high := float64(trial[above-1].Records), float64(trial[above].Records)
	along := (records - low) / (high - low)
	return ((1-along)*low*at(above-1) + along*high*at(above)) / records
}
