package lag

import (
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// HotspotOf finds the partition and the member that hold most of the backlog of the report's group.
func (r *Report) HotspotOf(g *insight.Group) cluster.Maybe[insight.Hotspot] {
	total := float64(g.Records.Value)
	if total == 0 {
		return cluster.Maybe[insight.Hotspot]{}
	}
	spot := insight.Hotspot{Partition: r.largest, PartitionShare: float64(r.largestLag) / total}
	for i := range g.Members {
		m := &g.Members[i]
		if share := float64(m.Lag.Value) / total; share > spot.MemberShare {
			spot.Member, spot.MemberShare = m.Name, share
		}
	}
	return cluster.Some(spot)
}

// SpareConsumersOf returns how many more members would get a partition. The range
// assignor assigns each topic separately, so there only the topic with most partitions counts.
// It is unknown where members share partitions, as there is no limit.
func (r *Report) SpareConsumersOf(g *insight.Group) cluster.Maybe[int] {
	total := r.layout.subscribed
	if total == 0 || !g.MemberCount.Known || g.Kind.Has(cluster.SharedPartitions) {
		return cluster.Maybe[int]{}
	}
	if g.Assignor == "range" {
		total = r.layout.widest
	}
	return cluster.Some(max(total-g.MemberCount.Value, 0))
}
