package cost

import (
	"github.com/rackpulse/rackpulse/internal/insight"
)

// countProduced adds what the logs grew by, which was sent once to their leaders.
func (l *Ledger) countProduced(c *cycle, writes []transfer) {
	reported := l.placeProducers(c, writes)

	topology, route := c.Topology, subject{kind: insight.Produce}
	var configuredZone string // of the topic's producers
	var sample *insight.BatchSample
	for i := range writes {
		w := &writes[i]
		if w.Topic != route.topic {
			c.boundUnplaced()
			route.topic, configuredZone, sample = w.Topic, topology.Name(topology.OfProducers(w.Topic)), c.SampleOf(w.Topic)
		}
		p := c.partitionOf(*w)
		leader, size := topology.leader(p), c.sizeOf(w.TopicPartition).AsProduced(c.Topic(w.Topic))

		shares := reported[ledTopic{w.Topic, p.Leader.Value}]
		if configuredZone != "" || !p.Leader.Known || shares == nil {
			shares = []zoneShare{{configuredZone, 1}}
		}
		for _, from := range shares {
			if from == (zoneShare{"", 1}) {
				c.addAnonymousWrite(&route, w, sample, leader.zone, size)
			} else {
				c.add(&route, topology.between(from.zone, leader.zone), w.Offsets*from.share, size)
			}
		}
	}
	c.boundUnplaced()
}

// countReplicated adds the copy of each write that its leader sent to each other replica.
func (c *cycle) countReplicated(writes []transfer) {
	topology := c.Topology
	for i := range writes {
		w := &writes[i]
		p := c.partitionOf(*w)
		leader, size, route := topology.leader(p), c.sizeOf(w.TopicPartition), subject{kind: insight.Replication, topic: w.Topic}
		for _, id := range p.Replicas {
			if p.Leader.Known && id != leader.ID {
				c.add(&route, topology.between(leader.zone, topology.broker(id).zone), w.Offsets, size)
			}
		}
	}
}
