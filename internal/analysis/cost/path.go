package cost

import (
	"math"

	"github.com/rackpulse/rackpulse/internal/analysis/batching"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// path is the way that bytes take, with the share of them that crosses zones.
type path struct {
	from, to            string
	evidence            cluster.Evidence
	low, expected, high float64
	chain               chain
}

// either is a fetch that took one of two paths to the same reader, as likely one
// as the other.
func either(a, b path) path {
	if a.from == b.from {
		return a
	}
	if a.low == b.low && a.high == b.high {
		a.from, a.evidence = "", min(a.evidence, b.evidence)
		return a
	}
	return path{to: a.to, low: min(a.low, b.low), expected: (a.expected + b.expected) / 2, high: max(a.high, b.high)}
}

// measured is the same path for bytes that were counted, not estimated. They still
// say nothing of crossing where a zone is unknown.
func (p path) measured() path {
	if p.evidence != cluster.Unknown {
		p.evidence = cluster.Measured
	}
	return p
}

// route completes a route with the path's zones, evidence and broken links.
func (p path) route(r insight.Route) insight.Route {
	r.FromZone, r.ToZone, r.Evidence = p.from, p.to, p.evidence
	r.Link = p.chain.first()
	r.Also, r.Unchecked = p.chain.broken&^insight.LinksOf(r.Link), p.chain.unchecked
	return r
}

func (p path) volume(offsets float64, size batching.Size) insight.Volume {
	return insight.Volume{
		Bytes:         round(offsets * size.Expected),
		CrossZone:     round(offsets * size.Expected * p.expected),
		CrossZoneLow:  round(offsets * size.Low * p.low),
		CrossZoneHigh: round(offsets * size.High * p.high),
	}
}

func round(n float64) int64 { return int64(math.Round(n)) }
