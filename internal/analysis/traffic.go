package analysis

import (
	"github.com/rackpulse/rackpulse/internal/analysis/cost"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// countTraffic adds the cycle's bytes, once every group has been followed.
func (c *cycle) countTraffic() {
	c.out.Observed = c.ledger.Open(c.snap)
	placement := cost.NewPlacement(c.out.Brokers, c.settings.Zones, c.brokerZone)
	for i := range c.snap.Groups {
		seen := &c.snap.Groups[i]
		if g := c.memory.Groups[seen.Name]; seen.Consumes() {
			reading := cost.Reading{Group: seen, Team: g.Team, Reader: g.reader, Skipped: g.skipped}
			c.out.Traffic = append(c.out.Traffic, c.ledger.Count(c.snap, reading, placement, c.memory.Samples)...)
		}
	}
}

func (g *group) reader(tp cluster.TopicPartition) cost.Reader {
	h := g.Roster.Holder(tp)
	return cost.Reader{Zone: h.Zone, Rack: h.Rack, MayHideRack: h.MayHideRack}
}
