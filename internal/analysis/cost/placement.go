package cost

import (
	"cmp"
	"slices"

	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// usualZones is assumed of a cluster whose brokers are in no known zone.
const usualZones = 3

// Reader is a consumer as placement sees it.
type Reader struct {
	Zone string // where it runs; empty if unknown
	Rack string // what it tells its group
	// MayHideRack is set for a client that can fetch with a rack without telling
	// its group.
	MayHideRack bool
}

func (r Reader) rackHidden() bool { return r.Rack == "" && r.MayHideRack }

// Placement tells which broker serves a fetch, and which zones that joins.
type Placement struct {
	attribution.Zones
	sites  []site // by id
	spread int    // how many zones the brokers span
}

// site is a broker with its zone. Kafka goes by the rack, the bill by the zone.
type site struct {
	cluster.Broker
	zone string
	seen bool // alive, now or earlier
}

func (s *site) rackless() bool { return s.seen && s.Rack == "" }

// NewPlacement describes those brokers. One without a rack is placed by its address.
func NewPlacement(brokers []insight.Broker, zones attribution.Zones) *Placement {
	pl := &Placement{Zones: zones}
	spanned := map[string]bool{}
	for i := range brokers {
		b := brokers[i].Broker
		zone := zones.Name(cmp.Or(b.Rack, zones.OfBroker(b.Address)))
		pl.sites, spanned[zone] = append(pl.sites, site{b, zone, b.Address != "" || b.Failure == ""}), true
	}
	delete(spanned, "")
	pl.spread = cmp.Or(len(spanned), usualZones)
	return pl
}

// nowhere is the site of a broker that is not known.
var nowhere site

func (pl *Placement) site(id int32) *site {
	return cmp.Or(cluster.Find(pl.sites, id, func(s *site) int32 { return s.ID }), &nowhere)
}

func (pl *Placement) leader(p *cluster.Partition) *site {
	if !p.Leader.Known {
		return &nowhere
	}
	return pl.site(p.Leader.Value)
}

func (pl *Placement) inSync(p *cluster.Partition, fits func(*site) bool) (*site, bool) {
	i := slices.IndexFunc(p.InSync, func(id int32) bool { return fits(pl.site(id)) })
	if i < 0 {
		return nil, false
	}
	return pl.site(p.InSync[i]), true
}

// server follows Kafka's rack-aware selector: the leader serves, unless it has
// the selector and an in-sync follower's rack is exactly the client's. A selector
// that cannot be seen is taken to be there.
func (pl *Placement) server(p *cluster.Partition, rack string) *site {
	leader := pl.leader(p)
	if rack == "" || rack == leader.Rack || leader.RackAware == cluster.Some(false) {
		return leader
	}
	if follower, ok := pl.inSync(p, func(s *site) bool { return s.Rack == rack }); ok {
		return follower
	}
	return leader
}

// fetch returns the path of a fetch whose source was not measured.
func (pl *Placement) fetch(p *cluster.Partition, reader Reader) path {
	leader, zone := pl.leader(p), pl.Name(reader.Zone)
	way := pl.between(pl.server(p, reader.Rack).zone, zone)
	if !leader.RackAware.Known {
		way = either(way, pl.between(leader.zone, zone))
	}
	if reader.rackHidden() && leader.RackAware != cluster.Some(false) {
		if _, ok := pl.inSync(p, func(s *site) bool { return s.Rack != "" && s.zone == zone }); ok {
			way.low = 0
		}
	}
	return pl.explain(way, p, reader)
}

// between returns the path from one zone to another. Where either is unknown it
// assumes clients and brokers spread evenly over the brokers' zones.
func (pl *Placement) between(from, to string) path {
	switch {
	case from == "" || to == "":
		return path{from: from, to: to, expected: float64(pl.spread-1) / float64(pl.spread), high: 1}
	case from == to:
		return path{from: from, to: to, evidence: cluster.Inferred}
	}
	return path{from: from, to: to, evidence: cluster.Inferred, low: 1, expected: 1, high: 1}
}

// measuredFetch returns the path of bytes that a reader says came from a broker.
func (pl *Placement) measuredFetch(p *cluster.Partition, broker int32, reader Reader) path {
	return pl.explain(pl.between(pl.site(broker).zone, pl.Name(reader.Zone)).measured(), p, reader)
}

// fromAllBrokers returns the path of counted bytes that came evenly from all.
func (pl *Placement) fromAllBrokers(to string) path {
	way := pl.between("", to)
	var local, unplaced int
	for _, s := range pl.sites {
		switch s.zone {
		case "":
			unplaced++
		case to:
			local++
		}
	}
	switch {
	case to == "" || unplaced > 0 || len(pl.sites) == 0:
	case local == len(pl.sites):
		return pl.between(to, to).measured()
	case local == 0:
		return path{to: to, evidence: cluster.Measured, low: 1, expected: 1, high: 1}
	default:
		way.expected = 1 - float64(local)/float64(len(pl.sites))
	}
	return way
}

// rackIn returns the rack of some broker in a zone, or the empty string.
func (pl *Placement) rackIn(zone string) string {
	for _, s := range pl.sites {
		if s.zone == zone && s.Rack != "" {
			return s.Rack
		}
	}
	return ""
}
