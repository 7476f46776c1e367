package plan

import (
	"encoding/binary"
	"slices"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Reading within a zone needs a chain of settings: broker racks, the replica selector, the client's
// rack and a local replica. A broken link is one of these that is missing or wrong, and is named by
// an insight.CrossZoneCause. One that cannot be checked now counts as still broken.

func has(set insight.CrossZoneCauses, links ...insight.CrossZoneCause) bool {
	return set&insight.CrossZoneCausesOf(links...) != 0
}

func (p *planner) isRack(name string) bool { return slices.Contains(p.Zones, name) }

// deleted reports whether a route's group or topic has been deleted.
func (p *planner) deleted(r *insight.Route) bool {
	return len(p.Brokers) > 0 && (r.Group != "" && p.Group(r.Group) == nil || p.Topic(r.Topic) == nil)
}

func noRack(b *insight.Broker) bool              { return b.Rack == "" }
func noSelector(b *insight.Broker) bool          { return b.RackAware == cluster.Some(false) }
func selectorUnconfirmed(b *insight.Broker) bool { return b.RackAware != cluster.Some(true) }

func (p *planner) brokersWith(fault func(*insight.Broker) bool) (ids []int32) {
	for i := range p.Brokers {
		if b := &p.Brokers[i]; !b.Down() && fault(b) {
			ids = append(ids, b.ID)
		}
	}
	return ids
}

// rackFault is what is wrong with a group's racks. A later one outranks an earlier.
type rackFault int

const (
	rackSet     rackFault = iota
	rackHidden            // its library does not say whether it has one
	rackOutside           // a member runs where there is no broker
	rackWrong
	rackMissing
)

// rackFaultOf returns the fault that a reader had, if it still has it. A rack that was set since
// then may be wrong.
func (p *planner) rackFaultOf(r *reader) rackFault {
	g := p.Group(r.group)
	still := func(fault func(*insight.Member) bool) bool {
		return g == nil || len(g.Members) == 0 || len(membersWith(g, fault)) > 0 && !p.measuredLocal[r.group]
	}
	switch {
	case has(r.found, insight.NoClientRack) && still(advertisesNoRack):
		return rackMissing
	case has(r.found, insight.NoClientRack, insight.WrongClientRack) && !r.outside && still(p.needsRack):
		return rackWrong
	case r.outside && still(p.runsOutside):
		return rackOutside
	case has(r.unchecked, insight.NoClientRack) && still(advertisesNoRack):
		return rackHidden
	}
	return rackSet
}

// membersWith returns the members that have a fault. g may be nil.
func membersWith(g *insight.Group, fault func(*insight.Member) bool) (members []*insight.Member) {
	if g == nil {
		return nil
	}
	for i := range g.Members {
		if m := &g.Members[i]; fault(m) {
			members = append(members, m)
		}
	}
	return members
}

func advertisesNoRack(m *insight.Member) bool { return m.Rack == "" }

func (p *planner) runsOutside(m *insight.Member) bool {
	return m.Zone.Known() && !p.isRack(m.Zone.Value)
}

// needsRack reports whether a member advertises no rack, one that no broker has, or another zone's.
func (p *planner) needsRack(m *insight.Member) bool {
	return m.Rack == "" || len(p.Zones) > 0 && !p.isRack(m.Rack) || p.isRack(m.Zone.Value) && m.Zone.Value != m.Rack
}

// measuredLocal reports, by group, whether all of its latest reading was measured to stay in its
// zone. That is the only sign of a fix from a client that never advertises its rack.
func measuredLocal(latest []insight.Traffic) map[string]bool {
	local := map[string]bool{}
	for i := range latest {
		if t := &latest[i]; t.Group != "" && t.Bytes > 0 {
			localSoFar, seen := local[t.Group]
			local[t.Group] = (localSoFar || !seen) && t.Evidence == cluster.Measured && t.CrossZone == 0
		}
	}
	return local
}

// racksOf returns the racks of some brokers, each once, in a slice that must not be changed.
// It returns false if one has none.
func (p *planner) racksOf(brokers ...int32) (racks []string, known bool) {
	key := make([]byte, 0, 32)
	for _, id := range brokers {
		key = binary.LittleEndian.AppendUint32(key, uint32(id))
	}
	racks, seen := p.racks[string(key)]
	if !seen {
		racks = p.findRacks(brokers)
		p.racks[string(key)] = racks
	}
	return racks, len(racks) > 0
}

func (p *planner) findRacks(brokers []int32) (racks []string) {
	for _, id := range brokers {
		b := p.Broker(id)
		if b == nil || b.Rack == "" {
			return nil
		}
		if !slices.Contains(racks, b.Rack) {
			racks = append(racks, b.Rack)
		}
	}
	return racks
}
