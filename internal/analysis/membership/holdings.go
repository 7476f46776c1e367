package membership

import (
	"slices"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// holding is a partition with its last known owner, which outlives a rebalance
// and the owner's departure.
type holding struct {
	Partition cluster.TopicPartition
	Claim     *claim
	Offset    cluster.Maybe[int64] // of the last commit that was attributed
}

// claim says who held partitions. Their holdings share it, so it never changes.
type claim struct {
	Owner     string // a member's key; empty once it has left
	Placement Placement
}

// assignments is not a map because a cycle passes over it several times, in order.
type assignments struct {
	Sorted []holding
	last   int // the one that was found last
}

// of returns a partition's holding, or nil. It is valid until the next cover or keepOnly.
func (hs *assignments) of(tp cluster.TopicPartition) *holding {
	for _, at := range [...]int{hs.last + 1, hs.last, 0} {
		if at < len(hs.Sorted) && hs.Sorted[at].Partition == tp {
			hs.last = at
			return &hs.Sorted[at]
		}
	}
	at, found := slices.BinarySearchFunc(hs.Sorted, tp, func(h holding, tp cluster.TopicPartition) int { return h.Partition.Compare(tp) })
	if !found {
		return nil
	}
	hs.last = at
	return &hs.Sorted[at]
}

// cover adds a holding for each assigned partition that has none.
func (hs *assignments) cover(members []cluster.Member) {
	var added []holding
	for i := range members {
		for _, tp := range members[i].Assigned {
			if hs.of(tp) == nil {
				added = append(added, holding{Partition: tp, Claim: new(claim)})
			}
		}
	}
	if len(added) == 0 {
		return
	}
	all := slices.Concat(hs.Sorted, added)
	slices.SortFunc(all, func(a, b holding) int { return a.Partition.Compare(b.Partition) })
	hs.Sorted = slices.CompactFunc(all, func(a, b holding) bool { return a.Partition == b.Partition })
}

func (hs *assignments) keepOnly(partitions []insight.Partition) {
	hs.Sorted = slices.DeleteFunc(hs.Sorted, func(h holding) bool {
		_, found := slices.BinarySearchFunc(partitions, h.Partition, func(p insight.Partition, tp cluster.TopicPartition) int {
			return p.Compare(tp)
		})
		return !found
	})
}
