package admin

import (
	"maps"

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

// missingGroup is a group that existed in an earlier cycle, and that no broker had in the latest.
type missingGroup struct {
	groupType    cluster.GroupType
	protocolType string
	coordinator  int32
	unanswered   int // cycles in which every broker listed its groups, and none answered for this one
}

// Remember has the reader ask for these groups, even if no broker lists them. It uses
// their Name, Type, ProtocolType and Coordinator.
func (r *Reader) Remember(groups []cluster.Group) {
	for i := range groups {
		if !r.catalog.ignore.group(groups[i].Name) {
			r.remember(&groups[i])
		}
	}
}

func (r *Reader) remember(g *cluster.Group) {
	r.missing[g.Name] = missingGroup{groupType: g.Type, protocolType: g.ProtocolType, coordinator: g.Coordinator}
}

// resolveUnlistedGroups asks by name for the groups that b had in the latest snapshot and
// did not list. It drops them instead if the list failed.
func (b *broker) resolveUnlistedGroups(s schedule) {
	for name, g := range b.tracked {
		switch {
		case g.presentIn == s.cycle:
		case g.chosen && len(b.listProblems) == 0:
			b.askUnlisted(g, g.Type, g.ProtocolType, s)
		default:
			delete(b.tracked, name)
		}
	}
}

// addMissingGroups asks for those that b may coordinate. Once a group has gone unanswered,
// every broker is asked.
func (b *broker) addMissingGroups(missing map[string]missingGroup, s schedule) {
	for name, g := range missing {
		if (g.coordinator == b.id || g.unanswered > 0) && b.tracked[name] == nil {
			b.askUnlisted(b.track(name, s), g.groupType, g.protocolType, s)
		}
	}
}

func (b *broker) askUnlisted(g *trackedGroup, groupType cluster.GroupType, protocolType string, s schedule) {
	g.presentIn, g.unlisted, g.due, g.carried = s.cycle, true, true, false
	b.ask(g, groupType, protocolType, "")
}

// dropAbsentGroups keeps only those unlisted groups in which b found a member or an
// offset. It forgets the ones in which it found that there are none.
func (b *broker) dropAbsentGroups(missing map[string]missingGroup) {
	for _, g := range b.groups {
		if !g.unlisted || len(g.Members)+len(g.Commits)+g.ignoredCommits > 0 {
			continue
		}
		g.presentIn = 0
		delete(b.tracked, g.Name)
		if g.MembersKnown && (g.CommitsKnown || !g.Kind().Has(cluster.Offsets)) {
			g.chosen = false
			delete(missing, g.Name)
		}
	}
}

// missingGroups returns the reasons why snap may be missing groups.
func (r *Reader) missingGroups(snap *cluster.Snapshot) (reasons problems) {
	maps.DeleteFunc(r.missing, func(name string, _ missingGroup) bool { return snap.Group(name) != nil })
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
	if len(reasons) > 0 {
		return reasons
	}

	for name, g := range r.missing {
		g.unanswered++
		r.missing[name] = g
		switch {
		case g.unanswered <= coordinatorMoveCycles:
			reasons.add(problem{cause: "Some groups are moving to another coordinator"})
		case g.unanswered > unansweredCycles:
			delete(r.missing, name)
		}
	}
	return reasons
}
