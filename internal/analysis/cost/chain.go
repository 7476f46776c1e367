package cost

import (
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// chain is the state of the links that keep a fetch in its zone.
type chain struct{ broken, unchecked insight.Links }

// first returns the link to name. Without a local replica no setting helps.
func (ch chain) first() insight.BrokenLink {
	switch {
	case ch.broken == 0:
		return ""
	case ch.broken&insight.LinksOf(insight.NoLocalReplica) != 0:
		return insight.NoLocalReplica
	}
	return ch.broken.First()
}

// check records whether a link holds.
func (ch *chain) check(link insight.BrokenLink, holds cluster.Maybe[bool]) {
	if !holds.Known {
		ch.unchecked |= insight.LinksOf(link)
	} else if !holds.Value {
		ch.broken |= insight.LinksOf(link)
	}
}

// explain adds the links that are seen to be broken to a fetch that crosses zones,
// or is expected to.
func (pl *Placement) explain(way path, p *cluster.Partition, reader Reader) path {
	if way.expected == 0 || !pl.leader(p).seen {
		return way
	}
	var ch chain
	racked, replicated := pl.localReplica(p, way.to)
	ch.check(insight.NoBrokerRack, racked)
	ch.check(insight.NoLocalReplica, replicated)
	ch.check(insight.NoSelector, pl.leader(p).RackAware)
	if reader.Rack == "" {
		ch.check(insight.NoClientRack, cluster.Maybe[bool]{Known: !reader.MayHideRack})
	} else {
		ch.check(insight.WrongClientRack, pl.rightRack(reader.Rack, way.to))
	}
	if ch.broken != 0 {
		way.chain = ch
	}
	return way
}

// localReplica tells whether a zone holds a replica that is in sync, and whether
// the brokers that may hold it have racks.
func (pl *Placement) localReplica(p *cluster.Partition, zone string) (racked, replicated cluster.Maybe[bool]) {
	inSync := func(fits func(*site) bool) bool { _, ok := pl.inSync(p, fits); return ok }
	switch {
	case zone == "":
		zones := map[string]bool{}
		for _, id := range p.InSync {
			zones[pl.site(id).zone] = true
		}
		everywhere := !zones[""] && len(zones) == pl.spread
		return cluster.Some(!inSync((*site).rackless)), cluster.Maybe[bool]{Value: everywhere, Known: everywhere}
	case inSync(func(s *site) bool { return s.zone == zone }):
		return cluster.Some(inSync(func(s *site) bool { return s.zone == zone && s.Rack != "" })), cluster.Some(true)
	case inSync(func(s *site) bool { return s.zone == "" }):
		return cluster.Some(!inSync((*site).rackless)), cluster.Maybe[bool]{}
	}
	return cluster.Some(true), cluster.Some(false)
}

// rightRack tells whether a client's rack is exactly that of a broker in its zone.
func (pl *Placement) rightRack(rack, zone string) cluster.Maybe[bool] {
	allRacked := true
	for _, s := range pl.sites {
		if s.Rack == rack {
			return cluster.Maybe[bool]{Value: s.zone == zone, Known: zone != ""}
		}
		allRacked = allRacked && !s.rackless()
	}
	if zone != "" && pl.rackIn(zone) == "" && pl.Name(rack) == zone {
		return cluster.Some(true) // it is the zone that lacks a broker with a rack
	}
	return cluster.Maybe[bool]{Known: allRacked}
}
