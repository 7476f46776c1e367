package pricing

import (
	"slices"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Reading within a zone needs a chain of settings: broker racks, the replica selector, the client's
// rack and a local replica. A broken link is one of these that is missing or wrong, and is named by
// an insight.CrossZoneCause.

// linkChecker checks a bill's broken links against the current cluster. A link that it cannot check
// counts as still broken.
type linkChecker struct {
	*insight.Cluster
	cache map[target]bool
	local map[string]bool // see measuredLocal
}

func newLinkChecker(c *insight.Cluster) *linkChecker {
	return &linkChecker{c, map[target]bool{}, measuredLocal(c.Traffic)}
}

// stillBroken returns the links that keep a route from staying in its zone today.
func (c *linkChecker) stillBroken(r *insight.Route) []insight.CrossZoneCause {
	if r.Cause == "" || c.deleted(r) {
		return nil
	}
	links := append([]insight.CrossZoneCause{r.Cause}, r.OtherCauses.List()...)
	// A rack that was set since then may be wrong, which saves nothing.
	if i := slices.Index(links, insight.NoClientRack); i >= 0 && len(c.Zones) > 0 && c.fixed(targetOf(links[i], r)) {
		links[i] = insight.WrongClientRack
	}
	return slices.DeleteFunc(links, func(link insight.CrossZoneCause) bool {
		if link == insight.NoLocalReplica {
			return c.hasLocalBroker(r) && c.inSyncInZone(r.Topic, r.ToZone)
		}
		return c.fixed(targetOf(link, r))
	})
}

// deleted reports whether a route's group or topic has been deleted.
func (c *linkChecker) deleted(r *insight.Route) bool {
	return len(c.Brokers) > 0 && (c.Group(r.Group) == nil || c.Topic(r.Topic) == nil)
}

// fixed is checkFixed with a cache.
func (c *linkChecker) fixed(t target) bool {
	if _, ok := c.cache[t]; !ok {
		c.cache[t] = c.checkFixed(t)
	}
	return c.cache[t]
}

func (c *linkChecker) checkFixed(t target) bool {
	switch t.link {
	case insight.NoBrokerRack:
		return len(c.Brokers) > 0 && len(c.brokersWith(noRack)) == 0
	case insight.NoSelector:
		return len(c.Brokers) > 0 && len(c.brokersWith(selectorUnconfirmed)) == 0
	case insight.NoClientRack, insight.WrongClientRack:
		g := c.Group(t.group)
		return g != nil && len(g.Members) > 0 && (len(c.membersWith(g, t.link)) == 0 || c.local[g.Name])
	}
	return false
}

func noRack(b *insight.Broker) bool              { return b.Rack == "" }
func noSelector(b *insight.Broker) bool          { return b.RackAware == cluster.Some(false) }
func selectorUnconfirmed(b *insight.Broker) bool { return b.RackAware != cluster.Some(true) }

func (c *linkChecker) brokersWith(fault func(*insight.Broker) bool) (ids []int32) {
	for i := range c.Brokers {
		if b := &c.Brokers[i]; !b.Down() && fault(b) {
			ids = append(ids, b.ID)
		}
	}
	return ids
}

// membersWith returns the members that may have that broken link. One that
// advertises no rack may be fetching with a wrong one. g may be nil.
func (c *linkChecker) membersWith(g *insight.Group, link insight.CrossZoneCause) (members []*insight.Member) {
	if g == nil {
		return nil
	}
	for i := range g.Members {
		if m := &g.Members[i]; m.Rack == "" || link == insight.WrongClientRack && c.wrongRack(m) {
			members = append(members, m)
		}
	}
	return members
}

func (c *linkChecker) wrongRack(m *insight.Member) bool {
	zone, known := m.Zone.Get()
	return !c.isRack(m.Rack) || known && c.isRack(zone) && zone != m.Rack
}

func (c *linkChecker) isRack(name string) bool { return slices.Contains(c.Zones, name) }

// measuredLocal reports, by group, whether all of its latest reading was measured to
// stay in its zone. That is the only sign of a fix from a client that never
// advertises its rack.
func measuredLocal(latest []insight.Traffic) map[string]bool {
	local := map[string]bool{}
	for i := range latest {
		if t := &latest[i]; isRead(&t.Route) && t.Bytes > 0 {
			localSoFar, seen := local[t.Group]
			local[t.Group] = (localSoFar || !seen) && t.Evidence == cluster.Measured && t.CrossZone == 0
		}
	}
	return local
}

// hasLocalBroker is false for a reader in a zone with no broker. If the sender's zone is not a rack
// either, both names may be aliases of racks, so it returns true.
func (c *linkChecker) hasLocalBroker(r *insight.Route) bool {
	return c.isRack(r.ToZone) || !c.isRack(r.FromZone)
}

// inSyncInZone reports whether every partition of a topic has an in-sync
// replica in a zone. A zone that is no rack's name may be an alias of any.
func (c *linkChecker) inSyncInZone(topic, zone string) bool {
	t, racks := c.Topic(topic), []string{zone}
	if !c.isRack(zone) {
		racks = c.Zones
	}
	if t == nil || len(racks) == 0 {
		return false
	}
	for i := range t.Partitions {
		if c.racksWithout(t.Partitions[i].InSync, racks) > 0 {
			return false
		}
	}
	return true
}

// racksWithout counts the racks that hold none of the brokers.
func (c *linkChecker) racksWithout(brokers []int32, racks []string) (n int) {
	for _, rack := range racks {
		if !slices.ContainsFunc(brokers, func(id int32) bool { b := c.Broker(id); return b != nil && b.Rack == rack }) {
			n++
		}
	}
	return n
}

// missingReplicas returns the mean number of zones in which a topic's partitions have no replica,
// or 1 if that is unknown.
func (c *linkChecker) missingReplicas(topic string) float64 {
	t := c.Topic(topic)
	if t == nil || len(t.Partitions) == 0 || len(c.Zones) == 0 {
		return 1
	}
	missing := 0
	for i := range t.Partitions {
		missing += c.racksWithout(t.Partitions[i].Replicas, c.Zones)
	}
	return float64(missing) / float64(len(t.Partitions))
}
