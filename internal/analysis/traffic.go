package analysis

import (
	"github.com/rackpulse/rackpulse/internal/analysis/cost"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// countTraffic adds the cycle's bytes, once every group has been followed.
func (c *cycle) countTraffic() {
	world := cost.World{
		Snapshot: c.snap, Interval: c.settings.Interval, Sizes: c.memory.Samples,
		Placement: cost.NewPlacement(c.out.Brokers, c.settings.Zones), Resolver: &c.resolver,
	}
	for i := range c.snap.Groups {
		seen := &c.snap.Groups[i]
		if g := c.memory.Groups[seen.Name]; seen.Kind().Has(cluster.Offsets) {
			world.Readings = append(world.Readings, cost.Reading{
				Group: seen, Team: g.Team, Holder: g.holder, Metered: g.Membership.HasMetrics(), Skipped: g.skipped,
			})
		}
	}
	c.out.Traffic, c.out.Observed = c.ledger.Count(&world)
}

func (g *group) holder(tp cluster.TopicPartition) cost.Holder {
	row := g.Partitions.Find(tp)
	if row == nil || row.Owner == nil {
		return cost.Holder{}
	}
	holder := cost.Holder{Reader: cost.Reader(row.Owner.Placement)}
	holder.MemberID, holder.Metrics = g.Membership.Lookup(row.Owner)
	return holder
}
