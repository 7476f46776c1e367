package admin

import (
	"slices"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// offsetsTopic is the topic whose leaders are the groups' coordinators.
const offsetsTopic = "__consumer_offsets"

// coordinatorMoveCycles is how long a group may be missing after coordinators have moved, before
// it is treated as deleted.
const coordinatorMoveCycles = 3

// lastListing is the most recent complete listing of groups.
type lastListing struct {
	leaders []cluster.Maybe[int32] // of the offsets topic's partitions
	groups  []string
	waited  int // cycles spent waiting for moved groups to reappear
}

// unlistedGroups returns the reasons why snap may be missing groups.
func (r *Reader) unlistedGroups(snap *cluster.Snapshot) (reasons problems) {
	for _, b := range r.brokers {
		reasons.add(b.listProblems...)
	}
	var leaders []cluster.Maybe[int32]
	if topic := snap.Topic(offsetsTopic); topic != nil {
		for i := range topic.Partitions {
			leader := topic.Partitions[i].Leader
			leaders = append(leaders, leader)
			if !leader.Known || snap.Broker(leader.Value) == nil {
				reasons.add(problem{cause: "Part of " + offsetsTopic + " is offline, so its groups have no coordinator"})
			}
		}
	}
	if len(reasons) == 0 && !r.lastListing.accept(snap, leaders) {
		reasons.add(problem{cause: "Some groups are moving to another coordinator"})
	}
	return reasons
}

// accept reports whether an error-free listing is complete, and stores it if so. After
// one coordinator unloads a group and before the next starts to load it, no broker
// lists the group and none reports an error.
func (l *lastListing) accept(snap *cluster.Snapshot, leaders []cluster.Maybe[int32]) bool {
	missing := func(name string) bool { return snap.Group(name) == nil }
	if l.waited < coordinatorMoveCycles && !slices.Equal(leaders, l.leaders) && slices.ContainsFunc(l.groups, missing) {
		l.waited++
		return false
	}
	l.leaders, l.groups, l.waited = leaders, l.groups[:0], 0
	for i := range snap.Groups {
		l.groups = append(l.groups, snap.Groups[i].Name)
	}
	return true
}
