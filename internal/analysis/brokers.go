package analysis

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// brokers remembers each broker by id, so that one that is gone keeps its rack.
type brokers map[int32]*broker

type broker struct {
	Address, Rack string
	FailingSince  time.Time
	LastFailed    time.Time // kept once it is back
	// Down is set once it has left the cluster, or failed to answer twice in a row.
	Down bool
}

func (bs brokers) downSince() map[int32]time.Time {
	down := map[int32]time.Time{}
	for id, b := range bs {
		if b.Down {
			down[id] = b.FailingSince
		}
	}
	return down
}

// followBrokers lists every broker that is alive or holds a replica, and the controllers.
func (c *cycle) followBrokers() {
	c.out.Platform, c.out.Voters = c.snap.Platform, c.snap.Voters
	listed := replicaLoad(c.snap)
	maps.DeleteFunc(c.memory.Brokers, func(id int32, _ *broker) bool { return listed[id] == nil })
	for _, id := range slices.Sorted(maps.Keys(listed)) {
		if c.memory.Brokers[id] == nil {
			c.memory.Brokers[id] = new(broker)
		}
		b := listed[id]
		c.followBroker(b, c.memory.Brokers[id])
		c.out.Brokers = append(c.out.Brokers, *b)
		if b.Rack != "" {
			c.out.Zones = append(c.out.Zones, b.Rack)
		}
	}
	slices.Sort(c.out.Zones)
	c.out.Zones = slices.Compact(c.out.Zones)
}

func (c *cycle) followBroker(b *insight.Broker, known *broker) {
	absent := c.snap.Broker(b.ID) == nil
	b.Absent = absent
	if absent {
		b.Address, b.Rack, b.Failure = known.Address, known.Rack, "the cluster no longer lists it as alive."
	}
	was := *known
	*known = broker{Address: b.Address, Rack: b.Rack, LastFailed: was.LastFailed}
	if b.Down() {
		known.LastFailed = c.tick.Now
		known.FailingSince, known.Down = cmp.Or(was.FailingSince, c.tick.Now), absent || !was.FailingSince.IsZero()
	}

	if known.Down != was.Down {
		summary := fmt.Sprintf("Broker %d is back.", b.ID)
		if known.Down {
			summary = fmt.Sprintf("Broker %d went down.", b.ID)
			c.brokerWentDown = true
		}
		c.addEvents(timeseries.Instant(c.tick.Now, insight.Event{Kind: insight.BrokerChange, Summary: summary}))
	}
}

func replicaLoad(snap *cluster.Snapshot) map[int32]*insight.Broker {
	load := make(map[int32]*insight.Broker, len(snap.Brokers))
	for _, b := range snap.Brokers {
		load[b.ID] = &insight.Broker{Broker: b}
	}
	var recent [256]*insight.Broker // by the id's last byte, which saves a map lookup for each replica
	for i := range snap.Topics {
		for j := range snap.Topics[i].Partitions {
			p := &snap.Topics[i].Partitions[j]
			for _, id := range p.Replicas {
				slot := &recent[uint8(id)]
				if *slot == nil || (*slot).ID != id {
					if load[id] == nil {
						load[id] = &insight.Broker{Broker: cluster.Broker{ID: id}}
					}
					*slot = load[id]
				}
				b := *slot
				b.Replicas++
				if p.Leader == cluster.Some(id) {
					b.Leaders++
				}
				if !slices.Contains(p.InSync, id) {
					b.OutOfSync++
				}
			}
		}
	}
	return load
}

func (c *cycle) countCoordinatorLoad() {
	observed := c.tick.Observed().Seconds()
	for i := range c.out.Brokers {
		b := &c.out.Brokers[i]
		b.CommitsPerSecond = cluster.Measure(0.0, "offsets written to the offsets topic in the last cycle")
		if observed == 0 || b.Down() {
			b.CommitsPerSecond = cluster.Missing[float64]("needs two collections in a row from this broker")
		}
	}
	listed := c.snap.Groups
	for i := range c.out.Groups {
		g := &c.out.Groups[i]
		b := c.out.Broker(g.Coordinator.Value)
		if b == nil || !g.Coordinator.Known {
			continue
		}
		b.Groups++
		b.Members += g.MemberCount.Value
		if g.Severity.NeedsAttention() {
			b.GroupsInTrouble++
		}
		if g.FromMetrics.Commits {
			continue
		}
		for len(listed) > 0 && listed[0].Name < g.Name {
			listed = listed[1:]
		}
		if len(listed) == 0 || listed[0].Name != g.Name || listed[0].Log == nil {
			b.CommitsPerSecond = cluster.Missing[float64]("needs Read on __consumer_offsets")
		} else if b.CommitsPerSecond.Known() {
			b.CommitsPerSecond.Value += float64(len(listed[0].Log.Commits)) / observed
		}
	}
}
