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
	reaches map[[2]string]float64
}

func newPresent(c *insight.Cluster) *present { return &present{c, map[[2]string]float64{}} }

// gone reports whether a route's group or topic has been deleted.
func (p *present) gone(r *insight.Route) bool {
	return len(p.Brokers) > 0 && (p.Group(r.Group) == nil || p.Topic(r.Topic) == nil)
}

func (p *present) mended(t target) bool {
	switch t.link {
	case insight.NoBrokerRack:
		return len(p.Brokers) > 0 && len(p.brokersWith(noRack)) == 0
	case insight.NoSelector:
		return len(p.Brokers) > 0 && len(p.brokersWith(noSelector)) == 0
	case insight.NoClientRack, insight.WrongClientRack:
		g := p.Group(t.group)
		return g != nil && len(g.Members) > 0 && (len(p.membersWith(g, t.link)) == 0 || p.measuredLocal(g))
	}
	return false
}

func noRack(b *insight.Broker) bool     { return b.Rack == "" }
func noSelector(b *insight.Broker) bool { return !b.RackAware.Value }

func (p *present) brokersWith(fault func(*insight.Broker) bool) (ids []int32) {
	for i := range p.Brokers {
		if b := &p.Brokers[i]; !b.Down() && fault(b) {
			ids = append(ids, b.ID)
		}
	}
	return ids
}

// membersWith returns the members that may have that broken link. One that
// advertises no rack may be fetching with a wrong one.
func (p *present) membersWith(g *insight.Group, link insight.BrokenLink) (members []*insight.Member) {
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

// measuredLocal reports whether all of a group's latest reading was measured to
// stay in its zone. That is the only sign of a fix from a client that never
// advertises its rack.
func (p *present) measuredLocal(g *insight.Group) (local bool) {
	for i := range p.Traffic {
		if t := &p.Traffic[i]; reads(&t.Route) && t.Group == g.Name && t.Bytes > 0 {
			if t.Evidence != cluster.Measured || t.CrossZone > 0 {
				return false
			}
			local = true
		}
	}
	return local
}

// placed reports whether a route's zones can be looked up among the topic's
// replicas. They cannot where they are unknown, or are aliases of the racks.
func (p *present) placed(topic, from string) bool { return p.Topic(topic) != nil && p.isRack(from) }

// reach returns the share of a topic's partitions, of those led from outside
// zone to, that have an in-sync replica in it. It is 1 where that cannot be told.
func (p *present) reach(topic, from, to string) float64 {
	if to == "" || !p.placed(topic, from) {
		return 1
	}
	key := [2]string{topic, to}
	if share, ok := p.reaches[key]; ok {
		return share
	}
	local := func(id int32) bool { b := p.Broker(id); return b != nil && b.Rack == to }
	var remote, reached float64
	for _, partition := range p.Topic(topic).Partitions {
		if leader, led := partition.Leader.Get(); led && !local(leader) {
			remote++
			if slices.ContainsFunc(partition.InSync, local) {
				reached++
			}
		}
	}
	p.reaches[key] = 1
	if remote > 0 {
		p.reaches[key] = reached / remote
	}
	return p.reaches[key]
}

// replicasShort returns how many more zones the mean partition of a topic needs a
// replica in, to have one in all. It is 1 where that cannot be told.
func (p *present) replicasShort(topic string) float64 {
	t := p.Topic(topic)
	if t == nil || len(t.Partitions) == 0 || len(p.Zones) == 0 {
		return 1
	}
	short := 0
	for _, partition := range t.Partitions {
		for _, zone := range p.Zones {
			if !slices.ContainsFunc(partition.Replicas, func(id int32) bool { b := p.Broker(id); return b != nil && b.Rack == zone }) {
				short++
			}
		}
	}
	return float64(short) / float64(len(t.Partitions))
}
