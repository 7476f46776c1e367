package cost

import (
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// chain is the state of the links that keep a fetch in its zone.
type chain struct {
	first           insight.BrokenLink
	also, unchecked insight.Links
}

// explain adds the broken links to a fetch that is known to cross zones. Brokers
// without racks are the exception: that is what hides their zones, and it surely
// stops every fetch from choosing one.
func (pl *Placement) explain(way path, p *cluster.Partition, reader Reader) path {
	leader := pl.leader(p)
	rackless := p.Leader.Known && leader.Address != "" && leader.zone == "" && way.from == "" && way.to != ""
	if way.low < 1 && !rackless {
		return way
	}

	broken, unchecked := pl.links(p, reader)
	if broken == 0 {
		return way
	}
	first := broken.List()[0]
	if broken&insight.LinksOf(insight.NoLocalReplica) != 0 {
		first = insight.NoLocalReplica
	}
	way.chain = chain{first: first, also: broken &^ insight.LinksOf(first), unchecked: unchecked}
	return way
}

// links checks each link for a reader whose zone is known.
func (pl *Placement) links(p *cluster.Partition, reader Reader) (broken, unchecked insight.Links) {
	zone := pl.Name(reader.Zone)
	local, hasLocal := pl.inSync(p, func(s site) bool { return s.zone == zone })
	_, hasUnplaced := pl.inSync(p, func(s site) bool { return s.zone == "" })
	switch {
	case hasLocal && local.Rack == "":
		broken |= insight.LinksOf(insight.NoBrokerRack)
	case !hasLocal && hasUnplaced:
		broken |= insight.LinksOf(insight.NoBrokerRack)
		unchecked |= insight.LinksOf(insight.NoLocalReplica)
	case !hasLocal:
		broken |= insight.LinksOf(insight.NoLocalReplica)
	}

	switch selector := pl.leader(p).RackAware; {
	case !selector.Known:
		unchecked |= insight.LinksOf(insight.NoSelector)
	case !selector.Value:
		broken |= insight.LinksOf(insight.NoSelector)
	}

	switch {
	case reader.rackHidden():
		unchecked |= insight.LinksOf(insight.NoClientRack)
	case reader.Rack == "":
		broken |= insight.LinksOf(insight.NoClientRack)
	case !pl.isRackOf(zone, reader.Rack):
		broken |= insight.LinksOf(insight.WrongClientRack)
	}
	return broken, unchecked
}

// isRackOf reports whether rack is, or could become, that of a broker in zone.
func (pl *Placement) isRackOf(zone, rack string) bool {
	racked := false
	for _, s := range pl.sites {
		if s.zone == zone && s.Rack != "" {
			if racked = true; s.Rack == rack {
				return true
			}
		}
	}
	return !racked && pl.Name(rack) == zone
}
