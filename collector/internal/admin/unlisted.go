package admin

import (
	"slices"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// A group may exist and not be listed. Some services list only the groups that have
// members, and no broker lists a group while it moves between coordinators. So a group
// that was seen once is asked for by name, until its coordinator says that it has
// neither members nor offsets.

const (
	// coordinatorMoveCycles is how long a group that no broker answers for makes the list
	// incomplete, so that it is not treated as deleted.
	coordinatorMoveCycles = 3
	// unansweredCycles is how long such a group is asked for.
	unansweredCycles = 360
)

// offsetsTopic is the topic whose leaders are the groups' coordinators.
const offsetsTopic = "__consumer_offsets"

// knownGroup is a group that existed in an earlier cycle.
type knownGroup struct {
	groupType    cluster.GroupType
	protocolType string
	coordinator  int32
	unanswered   int // cycles in which every broker listed its groups, and none answered for this one
}

// Remember has the reader ask for these groups, even if no broker lists them. It uses
// their Name, Type, ProtocolType and Coordinator.
func (r *Reader) Remember(groups []cluster.Group) {
	for i := range groups {
		g := &groups[i]
		r.known[g.Name] = knownGroup{groupType: g.Type, protocolType: g.ProtocolType, coordinator: g.Coordinator}
	}
}

// addUnlistedGroups adds the known groups that b did not list but may coordinate. Once a
// group has gone unanswered, every broker is asked.
func (b *broker) addUnlistedGroups(known map[string]knownGroup) {
	var unlisted []cluster.Group
	b.unlisted = map[string]bool{}
	for name, g := range known {
		if (g.coordinator == b.id || g.unanswered > 0) && b.group(name) == nil {
			b.unlisted[name] = true
			unlisted = append(unlisted, cluster.Group{Name: name, Type: g.groupType, ProtocolType: g.protocolType, Coordinator: b.id})
		}
	}
	if len(unlisted) > 0 {
		b.groups = append(b.groups, unlisted...)
		slices.SortFunc(b.groups, byName)
	}
}

// dropAbsentGroups keeps only those unlisted groups in which b found a member or an
// offset. It forgets the ones in which it found that there are none.
func (b *broker) dropAbsentGroups(known map[string]knownGroup) {
	if len(b.unlisted) == 0 {
		return
	}
	b.groups = slices.DeleteFunc(b.groups, func(g cluster.Group) bool {
		absent := b.unlisted[g.Name] && len(g.Members)+len(g.Commits) == 0
		answered := g.MembersKnown && (g.CommitsKnown || !g.Kind().Has(cluster.Offsets))
		if absent && answered {
			delete(known, g.Name)
		}
		return absent
	})
}

// missingGroups returns the reasons why snap may be missing groups, and remembers those
// that it has.
func (r *Reader) missingGroups(snap *cluster.Snapshot) (reasons problems) {
	r.Remember(snap.Groups)
	for _, b := range r.brokers {
		reasons.add(b.listProblems...)
	}
	if topic := snap.Topic(offsetsTopic); topic != nil {
		for i := range topic.Partitions {
			if leader := topic.Partitions[i].Leader; !leader.Known || snap.Broker(leader.Value) == nil {
				reasons.add(problem{cause: "Part of " + offsetsTopic + " is offline, so its groups have no coordinator"})
			}
		}
	}
	if len(reasons) > 0 || len(r.known) == len(snap.Groups) {
		return reasons
	}

	for name, g := range r.known {
		if snap.Group(name) != nil {
			continue
		}
		g.unanswered++
		r.known[name] = g
		switch {
		case g.unanswered <= coordinatorMoveCycles:
			reasons.add(problem{cause: "Some groups are moving to another coordinator"})
		case g.unanswered > unansweredCycles:
			delete(r.known, name)
		}
	}
	return reasons
}
