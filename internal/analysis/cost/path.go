package cost

import (
	"math"
	"slices"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// usualZones is assumed of a cluster whose brokers name no rack.
const usualZones = 3

// Reader is a consumer as placement sees it.
type Reader struct {
	Zone string // where it runs; empty if unknown
	Rack string // what it tells its group
	// MayHideRack is set for a client that can fetch with a rack without telling
	// its group.
	MayHideRack bool
}

// Placement tells which broker serves a fetch.
type Placement struct {
	snap  *cluster.Snapshot
	zones int
}

// NewPlacement describes a snapshot whose brokers span that many zones.
func NewPlacement(snap *cluster.Snapshot, zones int) Placement {
	if zones == 0 {
		zones = usualZones
	}
	return Placement{snap, zones}
}

// path is the way of a fetch, with the share of its bytes that crosses zones.
type path struct {
	from, to            string
	evidence            cluster.Evidence
	low, expected, high float64
}

// path follows Kafka's rack-aware selector: the leader serves, unless it has the
// selector and an in-sync replica's rack is exactly the client's.
func (pl Placement) path(p *cluster.Partition, reader Reader) path {
	var leader cluster.Broker
	if b := pl.snap.Broker(p.Leader.Value); b != nil && p.Leader.Known {
		leader = *b
	}
	mayRedirect := leader.RackAware.Value || !leader.RackAware.Known
	redirectable := func(rack string) bool { return mayRedirect && rack != leader.Rack && pl.inSyncIn(p, rack) }

	viaLeader := pl.between(leader.Rack, reader.Zone)
	switch {
	case redirectable(reader.Rack) && leader.RackAware.Known:
		return pl.between(reader.Rack, reader.Zone)
	case redirectable(reader.Rack):
		return either(viaLeader, pl.between(reader.Rack, reader.Zone))
	case reader.Rack == "" && reader.MayHideRack && redirectable(reader.Zone):
		viaLeader.low = 0
	}
	return viaLeader
}

func (pl Placement) inSyncIn(p *cluster.Partition, rack string) bool {
	return rack != "" && slices.ContainsFunc(p.InSync, func(id int32) bool {
		b := pl.snap.Broker(id)
		return b != nil && b.Rack == rack
	})
}

func (pl Placement) between(from, to string) path {
	switch {
	case from == "" || to == "":
		return path{from: from, to: to, expected: float64(pl.zones-1) / float64(pl.zones), high: 1}
	case from == to:
		return path{from: from, to: to, evidence: cluster.Inferred}
	}
	return path{from: from, to: to, evidence: cluster.Inferred, low: 1, expected: 1, high: 1}
}

// either is a fetch that took one of two paths to the same reader, as likely one
// as the other.
func either(a, b path) path {
	return path{to: a.to, low: min(a.low, b.low), expected: (a.expected + b.expected) / 2, high: max(a.high, b.high)}
}

func (p path) volume(bytes float64) insight.Volume {
	share := func(of float64) int64 { return int64(math.Round(bytes * of)) }
	return insight.Volume{Bytes: share(1), CrossZone: share(p.expected), CrossZoneLow: share(p.low), CrossZoneHigh: share(p.high)}
}
