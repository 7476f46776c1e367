package lag

import (
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Hotspot finds the partition and the member that hold most of a group's backlog.
func Hotspot(g *insight.Group) cluster.Maybe[insight.Hotspot] {
	total := float64(g.Records.Value)
	if total == 0 {
		return cluster.Maybe[insight.Hotspot]{}
	}
	var spot insight.Hotspot
	for i := range g.Partitions {
		p := &g.Partitions[i]
		if share := float64(p.Lag.Value) / total; share > spot.PartitionShare && !p.Unsubscribed {
			spot.Partition, spot.PartitionShare = p.TopicPartition, share
		}
	}
	for i := range g.Members {
		m := &g.Members[i]
		if share := float64(m.Lag.Value) / total; share > spot.MemberShare {
			spot.Member, spot.MemberShare = m.Name, share
		}
	}
	return cluster.Some(spot)
}

// SpareConsumers returns how many more members would get a partition. The range
// assignor assigns each topic separately, so there only the topic with most partitions counts.
// It is unknown where members share partitions, as there is no limit.
func SpareConsumers(g *insight.Group) cluster.Maybe[int] {
	var total, widest int
	for i := range g.Partitions {
		if p := &g.Partitions[i]; !p.Unsubscribed {
			total++
			widest = max(widest, int(p.Partition)+1)
		}
	}
	if total == 0 || !g.MemberCount.Known || g.Kind.Has(cluster.SharedPartitions) {
		return cluster.Maybe[int]{}
	}
	if g.Assignor == "range" {
		total = widest
	}
	return cluster.Some(max(total-g.MemberCount.Value, 0))
}
