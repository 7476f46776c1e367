package cost

import (
	"slices"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// causes holds the reasons why a fetch crosses zones, and those that could not be checked.
type causes struct{ found, unchecked insight.CrossZoneCauses }

// Each cause as a set, since finding that by name for every partition is slow.
var (
	noBrokerRack    = insight.CrossZoneCausesOf(insight.NoBrokerRack)
	noSelector      = insight.CrossZoneCausesOf(insight.NoSelector)
	noClientRack    = insight.CrossZoneCausesOf(insight.NoClientRack)
	wrongClientRack = insight.CrossZoneCausesOf(insight.WrongClientRack)
	noLocalReplica  = insight.CrossZoneCausesOf(insight.NoLocalReplica)
)

// split returns the cause to report, and the others. A missing local replica comes
// first, because the partition then crosses until another member reads it.
func (c causes) split() (first insight.CrossZoneCause, others insight.CrossZoneCauses) {
	switch {
	case c.found == 0:
		return "", 0
	case c.found&noLocalReplica != 0:
		return insight.NoLocalReplica, c.found &^ noLocalReplica
	}
	return c.found.First(), c.found & (c.found - 1)
}

// check records a cause as found if ok is false, and as unchecked if ok is unknown.
func (c *causes) check(cause insight.CrossZoneCauses, ok cluster.Maybe[bool]) {
	if !ok.Known {
		c.unchecked |= cause
	} else if !ok.Value {
		c.found |= cause
	}
}

// withCauses adds its causes to the path of a fetch that is expected to cross zones.
func (t *Topology) withCauses(path zonePath, p *cluster.Partition, location Location) zonePath {
	if path.expected == 0 || !t.leader(p).seen || location.LeaderOnly {
		return path
	}
	var c causes
	hasRack, hasReplica := t.localReplica(p, path.to)
	c.check(noBrokerRack, hasRack)
	c.check(noLocalReplica, hasReplica)
	c.check(noSelector, t.leader(p).RackAware)
	if location.Rack == "" {
		c.check(noClientRack, cluster.Maybe[bool]{Known: !location.MayHideRack})
	} else {
		c.check(wrongClientRack, t.rackMatchesZone(location.Rack, path.to))
	}
	if c.found != 0 {
		path.causes = c
	}
	return path
}

// localReplica reports whether the brokers that may hold a zone's replica have
// racks, and whether the zone has an in-sync replica.
func (t *Topology) localReplica(p *cluster.Partition, zone string) (hasRack, hasReplica cluster.Maybe[bool]) {
	anyInSync := func(matches func(*broker) bool) bool { return t.findInSync(p, matches) != nil }
	switch {
	case zone == "":
		zones := make([]string, 0, defaultZoneCount)
		for _, id := range p.InSync {
			if zone := t.broker(id).zone; !slices.Contains(zones, zone) {
				zones = append(zones, zone)
			}
		}
		everywhere := !slices.Contains(zones, "") && len(zones) == t.zoneCount
		return cluster.Some(!anyInSync((*broker).lacksRack)), cluster.Maybe[bool]{Value: everywhere, Known: everywhere}
	case anyInSync(func(b *broker) bool { return b.zone == zone }):
		return cluster.Some(t.hasRackedReplica(p, zone)), cluster.Some(true)
	case anyInSync(func(b *broker) bool { return b.zone == "" }):
		return cluster.Some(!anyInSync((*broker).lacksRack)), cluster.Maybe[bool]{}
	}
	return cluster.Some(true), cluster.Some(false)
}

// rackMatchesZone reports whether a client's rack is exactly that of a broker in its zone.
func (t *Topology) rackMatchesZone(rack, zone string) cluster.Maybe[bool] {
	for i := range t.brokers {
		if b := &t.brokers[i]; b.Rack == rack {
			return cluster.Maybe[bool]{Value: b.zone == zone, Known: zone != ""}
		}
	}
	if zone != "" && t.rackIn(zone) == "" && t.Name(rack) == zone {
		return cluster.Some(true) // the client is right, but no broker in its zone has a rack
	}
	return cluster.Maybe[bool]{Known: !slices.ContainsFunc(t.brokers, func(b broker) bool { return b.lacksRack() })}
}
