package analysis

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// failover is the latest time at which a group's coordinator moved, or came back after failing.
type failover struct {
	At   time.Time
	From int32 // the coordinator until then
}

// followCoordinator treats a failover as an outage of the group, however short it was.
// Members cannot heartbeat or commit until they have found the coordinator again, so their
// sessions may expire through no fault of theirs. Call it before group.observe.
func (c *cycle) followCoordinator(g *group, seen *cluster.Group) {
	if c.brokerWentDown {
		// Every coordinator stalls until a frozen broker has left the offsets topic's in-sync replicas.
		g.Visibility.MembersResumed = c.tick.Now
	}
	former := c.memory.Brokers[g.Coordinator]
	cameBack := !g.Listed.IsZero() && g.Listed.Before(c.tick.Previous) && former != nil && former.LastFailed.After(g.Listed)
	if g.Coordinator == seen.Coordinator && !cameBack {
		return
	}
	g.Visibility.Failover = failover{At: c.tick.Now, From: g.Coordinator}
	g.Visibility.interrupt(c.tick.Now)
}

// noteFailover records the coordinator that a group had before a recent failover.
func (c *cycle) noteFailover(name string, g *group) {
	if f := &g.Visibility.Failover; !f.At.IsZero() && c.tick.Now.Sub(f.At).Abs() <= thresholds.Failover {
		c.formerCoordinators[name] = f.From
	}
}
