package pricing

import (
	"slices"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// present tells which of a bill's broken links are broken still. What it cannot
// see, it takes to be as the bill found it.
type present struct {
	*insight.Cluster
	mends map[target]bool
	local map[string]bool // see measuredLocal
}

func newPresent(c *insight.Cluster) *present {
	return &present{c, map[target]bool{}, measuredLocal(c.Traffic)}
}

// stillBroken returns the links that keep a route from staying in its zone today.
func (p *present) stillBroken(r *insight.Route) []insight.BrokenLink {
	if r.Link == "" || p.gone(r) {
		return nil
	}
	links := append([]insight.BrokenLink{r.Link}, r.Also.List()...)
	// A rack that has been set since may be a wrong one, which saves nothing.
	if i := slices.Index(links, insight.NoClientRack); i >= 0 && len(p.Zones) > 0 && p.mended(targetOf(links[i], r)) {
		links[i] = insight.WrongClientRack
	}
	return slices.DeleteFunc(links, func(link insight.BrokenLink) bool {
		if link == insight.NoLocalReplica {
			return p.brokersServe(r) && p.inSyncThroughout(r.Topic, r.ToZone)
		}
		return p.mended(targetOf(link, r))
	})
}

// gone reports whether a route's group or topic has been deleted.
func (p *present) gone(r *insight.Route) bool {
	return len(p.Brokers) > 0 && (p.Group(r.Group) == nil || p.Topic(r.Topic) == nil)
}

func (p *present) mended(t target) bool {
	if _, asked := p.mends[t]; !asked {
		p.mends[t] = p.holds(t)
	}
	return p.mends[t]
}

func (p *present) holds(t target) bool {
	switch t.link {
	case insight.NoBrokerRack:
		return len(p.Brokers) > 0 && len(p.brokersWith(noRack)) == 0
	case insight.NoSelector:
		return len(p.Brokers) > 0 && len(p.brokersWith(selectorUnseen)) == 0
	case insight.NoClientRack, insight.WrongClientRack:
		g := p.Group(t.group)
		return g != nil && len(g.Members) > 0 && (len(p.membersWith(g, t.link)) == 0 || p.local[g.Name])
	}
	return false
}

func noRack(b *insight.Broker) bool         { return b.Rack == "" }
func noSelector(b *insight.Broker) bool     { return b.RackAware == cluster.Some(false) }
func selectorUnseen(b *insight.Broker) bool { return b.RackAware != cluster.Some(true) }

func (p *present) brokersWith(fault func(*insight.Broker) bool) (ids []int32) {
	for i := range p.Brokers {
		if b := &p.Brokers[i]; !b.Down() && fault(b) {
			ids = append(ids, b.ID)
		}
	}
	return ids
}

// membersWith returns the members that may have that broken link. One that
// advertises no rack may be fetching with a wrong one. g may be nil.
func (p *present) membersWith(g *insight.Group, link insight.BrokenLink) (members []*insight.Member) {
	if g == nil {
		return nil
	}
	for i := range g.Members {
		if m := &g.Members[i]; m.Rack == "" || link == insight.WrongClientRack && p.wrongRack(m) {
			members = append(members, m)
		}
	}
	return members
}

func (p *present) wrongRack(m *insight.Member) bool {
	zone, known := m.Zone.Get()
	return !p.isRack(m.Rack) || known && p.isRack(zone) && zone != m.Rack
}

func (p *present) isRack(name string) bool { return slices.Contains(p.Zones, name) }

// measuredLocal reports, by group, whether all of its latest reading was measured to
// stay in its zone. That is the only sign of a fix from a client that never
// advertises its rack.
func measuredLocal(latest []insight.Traffic) map[string]bool {
	local := map[string]bool{}
	for i := range latest {
		if t := &latest[i]; reads(&t.Route) && t.Bytes > 0 {
			sofar, seen := local[t.Group]
			local[t.Group] = (sofar || !seen) && t.Evidence == cluster.Measured && t.CrossZone == 0
		}
	}
	return local
}

// brokersServe is false for a reader in a zone with no broker. Where the sender's
// zone is not a rack either, both are aliases, and that cannot be told.
func (p *present) brokersServe(r *insight.Route) bool {
	return p.isRack(r.ToZone) || !p.isRack(r.FromZone)
}

// inSyncThroughout reports whether every partition of a topic has an in-sync
// replica in a zone. A zone that is no rack's name may be an alias of any.
func (p *present) inSyncThroughout(topic, zone string) bool {
	t, racks := p.Topic(topic), []string{zone}
	if !p.isRack(zone) {
		racks = p.Zones
	}
	if t == nil || len(racks) == 0 {
		return false
	}
	for i := range t.Partitions {
		if p.racksWithout(t.Partitions[i].InSync, racks) > 0 {
			return false
		}
	}
	return true
}

// racksWithout counts the racks that hold none of the brokers.
func (p *present) racksWithout(brokers []int32, racks []string) (n int) {
	for _, rack := range racks {
		if !slices.ContainsFunc(brokers, func(id int32) bool { b := p.Broker(id); return b != nil && b.Rack == rack }) {
			n++
		}
	}
	return n
}

// replicasShort returns how many more zones the mean partition of a topic needs a
// replica in, to have one in all. It is 1 where that cannot be told.
func (p *present) replicasShort(topic string) float64 {
	t := p.Topic(topic)
	if t == nil || len(t.Partitions) == 0 || len(p.Zones) == 0 {
		return 1
	}
	short := 0
	for i := range t.Partitions {
		short += p.racksWithout(t.Partitions[i].Replicas, p.Zones)
	}
	return float64(short) / float64(len(t.Partitions))
}
