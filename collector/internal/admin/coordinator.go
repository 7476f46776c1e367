package admin

import (
	"slices"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// offsetsTopic is the topic whose leaders are the groups' coordinators.
const offsetsTopic = "__consumer_offsets"

// moveCycles is how long a group may be missing after coordinators have moved,
// before it is taken as deleted.
const moveCycles = 3

// coordination is what the last complete listing showed.
type coordination struct {
	leaders []cluster.Maybe[int32] // of the offsets topic's partitions
	groups  []string
	waited  int // cycles since, for groups on the move
}

// unlistedGroups returns every reason to think that snap lacks some group.
func (r *Reader) unlistedGroups(snap *cluster.Snapshot) (reasons gaps) {
	for _, b := range r.brokers {
		reasons.add(b.listGaps...)
	}
	var leaders []cluster.Maybe[int32]
	if topic := snap.Topic(offsetsTopic); topic != nil {
		for i := range topic.Partitions {
			leader := topic.Partitions[i].Leader
			leaders = append(leaders, leader)
			if !leader.Known || snap.Broker(leader.Value) == nil {
				reasons.add(gap{cause: "Part of " + offsetsTopic + " is offline, so its groups have no coordinator"})
			}
		}
	}
	if len(reasons) == 0 && !r.coordination.settle(snap, leaders) {
		reasons.add(gap{cause: "Some groups are moving to another coordinator"})
	}
	return reasons
}

// settle reports whether a listing without errors can be believed, and if so
// remembers it. Between one coordinator letting go and the next starting to
// load, a group is in no list although no broker reports an error.
func (c *coordination) settle(snap *cluster.Snapshot, leaders []cluster.Maybe[int32]) bool {
	missing := func(name string) bool { return snap.Group(name) == nil }
	if c.waited < moveCycles && !slices.Equal(leaders, c.leaders) && slices.ContainsFunc(c.groups, missing) {
		c.waited++
		return false
	}
	c.leaders, c.groups, c.waited = leaders, c.groups[:0], 0
	for i := range snap.Groups {
		c.groups = append(c.groups, snap.Groups[i].Name)
	}
	return true
}
