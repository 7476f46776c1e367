package cost

import (
	"math"

	"github.com/rackpulse/rackpulse/internal/analysis/batching"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// zonePath is the pair of zones that some bytes move between.
type zonePath struct {
	from, to            string // empty if unknown
	evidence            cluster.Evidence
	low, expected, high float64 // the share of the bytes that crosses zones, 0 to 1
	causes              causes
}

// either combines two equally likely paths to the same consumer.
func either(a, b zonePath) zonePath {
	if a.from == b.from {
		return a
	}
	if a.low == b.low && a.high == b.high {
		a.from, a.evidence = "", min(a.evidence, b.evidence)
		return a
	}
	return zonePath{to: a.to, low: min(a.low, b.low), expected: (a.expected + b.expected) / 2, high: max(a.high, b.high)}
}

// measured returns the path for bytes that were counted rather than estimated. If
// a zone is unknown, so is the share that crosses, and the evidence stays unknown.
func (p zonePath) measured() zonePath {
	if p.evidence != cluster.Unknown {
		p.evidence = cluster.Measured
	}
	return p
}

func (p zonePath) volume(offsets float64, size batching.Size) insight.Volume {
	return insight.Volume{
		Bytes:         round(offsets * size.Expected),
		CrossZone:     round(offsets * size.Expected * p.expected),
		CrossZoneLow:  round(offsets * size.Low * p.low),
		CrossZoneHigh: round(offsets * size.High * p.high),
	}
}

func round(n float64) int64 { return int64(math.Round(n)) }
