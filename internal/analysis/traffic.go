package analysis

import (
	"github.com/rackpulse/rackpulse/internal/analysis/cost"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// countTraffic adds the cycle's bytes, once every group has been followed.
func (c *cycle) countTraffic() {
	input := cost.Input{
		Snapshot: c.snap, Interval: c.settings.Interval, Sizes: c.memory.Samples,
		Topology: cost.NewTopology(c.out.Brokers, c.settings.Zones), Resolver: &c.resolver,
	}
	for i := range c.snap.Groups {
		seen := &c.snap.Groups[i]
		if g := c.memory.Groups[seen.Name]; seen.Kind().Has(cluster.Offsets) {
			input.ConsumerGroups = append(input.ConsumerGroups, cost.ConsumerGroup{
				Group: seen, Team: g.Team, Assignee: g.assignee, HasMetrics: g.Membership.HasMetrics(), Skipped: g.skipped,
			})
		}
	}
	c.out.Traffic, c.out.Observed = c.ledger.Count(&input)
}

func (g *group) assignee(tp cluster.TopicPartition) cost.Assignee {
	row := g.Partitions.Find(tp)
	if row == nil || row.Owner == nil {
		return cost.Assignee{}
	}
	assignee := cost.Assignee{Location: cost.Location(row.Owner.Placement)}
	assignee.MemberID, assignee.Metrics = g.Membership.Lookup(row.Owner)
	return assignee
}
