package plan

import (
	"cmp"
	"slices"

	"github.com/rackpulse/rackpulse/internal/clientlib"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// outcome is how a group would read a topic if its members and the brokers had their settings.
type outcome struct {
	crossing      insight.Range
	reassigned    bool // part of the gain comes from assigning partitions by rack
	usesFollowers bool
}

// layout is where a topic's partitions are, by partition id.
type layout struct{ leaders, inSync [][]string }

// layoutOf returns false if a replica's rack is unknown.
func (p *planner) layoutOf(topic string) (l layout, known bool) {
	t := p.Topic(topic)
	if t == nil {
		return l, false
	}
	l = layout{make([][]string, 0, len(t.Partitions)), make([][]string, 0, len(t.Partitions))}
	for i := range t.Partitions {
		partition := &t.Partitions[i]
		inSync, racked := p.racksOf(partition.InSync...)
		if !racked || !partition.Leader.Known {
			return l, false
		}
		leader, _ := p.racksOf(partition.Leader.Value)
		l.leaders, l.inSync = append(l.leaders, leader), append(l.inSync, inSync)
	}
	return l, len(t.Partitions) > 0
}

// predict takes every partition of a topic to carry the same traffic. g may be nil.
func (p *planner) predict(g *insight.Group, t *topic, r *reader, fault rackFault) outcome {
	if g == nil || !t.layoutKnown {
		return outcome{crossing: r.noReplica, usesFollowers: true}
	}
	if !slices.ContainsFunc(t.inSync, func(racks []string) bool { return len(racks) < len(p.Zones) }) {
		return outcome{usesFollowers: true}
	}

	zones := make([]string, len(g.Members))
	for i := range g.Members {
		if m := &g.Members[i]; p.isRack(m.Zone.Value) {
			zones[i] = m.Zone.Value
		} else if !p.needsRack(m) {
			zones[i] = m.Rack
		}
	}
	assignments := []assignment{{ownersOf(g, t), zones}}
	share := p.crossingAmong(t.inSync, assignments)
	var o outcome
	if preferred := p.preferredRacks(g, t, fault); preferred != nil {
		byRack := p.reassign(preferred, zones)
		if better := p.crossingAmong(t.inSync, byRack); better.Expected < share.Expected-negligibleShare {
			assignments, share, o.reassigned = byRack, better, true
		}
	}
	o.crossing = times(share, r.bytes)
	o.usesFollowers = share.Expected < p.crossingAsAssigned(t.leaders, assignments[0]).Expected-negligibleShare
	return o
}

// assignment gives each partition the index of its member, or -1, and each member its zone, if known.
type assignment struct {
	owners []int
	zones  []string
}

// negligibleShare absorbs the rounding of sums of shares.
const negligibleShare = 1e-9

// ownersOf returns, by partition, the index of the member that reads it, or -1.
func ownersOf(g *insight.Group, t *topic) []int {
	owners := slices.Repeat([]int{-1}, len(t.inSync))
	for i := range g.Partitions {
		if p := &g.Partitions[i]; p.Topic == t.name && int(p.Partition) < len(owners) && p.Owner != "" {
			index, found := slices.BinarySearchFunc(g.Members, p.Owner, func(m insight.Member, name string) int { return cmp.Compare(m.Name, name) })
			if found {
				owners[p.Partition] = index
			}
		}
	}
	return owners
}

// crossingAsAssigned returns the share of partitions that have no source in their reader's zone.
// A reader in an unknown zone is in its best zone at the low end, and its worst at the high end.
func (p *planner) crossingAsAssigned(sources [][]string, a assignment) (share insight.Range) {
	owners, zones := a.owners, a.zones
	held := make([][][]string, len(zones)) // by member
	for partition, owner := range owners {
		if owner < 0 {
			share = plus(share, remoteAmong(sources[partition:partition+1], p.Zones))
		} else {
			held[owner] = append(held[owner], sources[partition])
		}
	}
	for member, partitions := range held {
		possible := p.Zones
		if zones[member] != "" {
			possible = zones[member : member+1]
		}
		share = plus(share, remoteAmong(partitions, possible))
	}
	return times(share, 1/float64(len(owners)))
}

// remoteAmong counts the partitions that have no source in a zone, for a reader in any one of zones.
func remoteAmong(sources [][]string, zones []string) insight.Range {
	r := insight.Range{Low: float64(len(sources))}
	for _, zone := range zones {
		var remote float64
		for _, racks := range sources {
			if !slices.Contains(racks, zone) {
				remote++
			}
		}
		r = insight.Range{Low: min(r.Low, remote), Expected: r.Expected + remote/float64(len(zones)), High: max(r.High, remote)}
	}
	return r
}

// crossingAmong expects the first of some assignments, with a range that covers all of them.
func (p *planner) crossingAmong(sources [][]string, assignments []assignment) insight.Range {
	share := p.crossingAsAssigned(sources, assignments[0])
	for _, other := range assignments[1:] {
		share.Low, share.High = 0, max(share.High, p.crossingAsAssigned(sources, other).High)
	}
	return share
}

// reassign returns the rack-aware assignment for members in unknown zones that are spread evenly.
// If there are any, it is followed by those for the worst cases, where all run in one zone.
func (p *planner) reassign(preferred [][]string, zones []string) []assignment {
	spreadOver := func(racks []string) assignment {
		placed, unknown := slices.Clone(zones), 0
		for i := range placed {
			if placed[i] == "" {
				placed[i] = racks[unknown%len(racks)]
				unknown++
			}
		}
		return assignment{assignByRack(preferred, placed), placed}
	}
	assignments := []assignment{spreadOver(p.Zones)}
	if slices.Contains(zones, "") {
		for i := range p.Zones {
			assignments = append(assignments, spreadOver(p.Zones[i:i+1]))
		}
	}
	return assignments
}

// assignByRack follows the assignors of KIP-881: each partition goes to the first member in a
// preferred rack that has room under an even balance, and the rest go to any that has room.
func assignByRack(preferred [][]string, zones []string) []int {
	owners, held := slices.Repeat([]int{-1}, len(preferred)), make([]int, len(zones))
	quota, extras := len(preferred)/len(zones), len(preferred)%len(zones)
	for _, anyRack := range []bool{false, true} {
		for partition, racks := range preferred {
			for member := 0; member < len(zones) && owners[partition] < 0; member++ {
				hasRoom := held[member] < quota || held[member] == quota && extras > 0
				if hasRoom && (anyRack || slices.Contains(racks, zones[member])) {
					if held[member] == quota {
						extras--
					}
					owners[partition] = member
					held[member]++
				}
			}
		}
	}
	return owners
}

// preferredRacks returns, by partition, the racks whose members a group's assignor would prefer
// once the group is changed. It returns nil if the assignment would stay as it is.
func (p *planner) preferredRacks(g *insight.Group, t *topic, fault rackFault) [][]string {
	libraries := p.librariesOf(g)
	if len(g.Members) == 0 || g.Kind != cluster.KindClassic || len(libraries) > 1 || !clientlib.AssignsByRack(g.Assignor) {
		return nil
	}
	var racksOf func(layout) [][]string
	switch l := libraries[0]; {
	case fault == rackHidden: // a rack that is not advertised cannot reach the assignor
		return nil
	case l.RackAssignment == clientlib.ByLeader: // it takes a second setting, which cannot be seen
		racksOf = func(l layout) [][]string { return l.leaders }
	case fault != rackSet && (l.RackAssignment == clientlib.ByReplica || l.ID == ""): // all that advertise a rack can
		racksOf = func(l layout) [][]string { return l.inSync }
	default:
		return nil
	}

	preferred := slices.Clone(racksOf(t.layout))
	if g.Assignor != "range" {
		return preferred
	}
	// The range assignor gives one member the same partition of all topics of the same size.
	for _, other := range p.topicsRead[g.Name] {
		if len(other.inSync) != len(preferred) || !other.layoutKnown {
			continue
		}
		for i, racks := range racksOf(other.layout) {
			preferred[i] = slices.DeleteFunc(slices.Clone(preferred[i]), func(rack string) bool { return !slices.Contains(racks, rack) })
		}
	}
	return preferred
}
