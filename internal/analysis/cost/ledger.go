// Package cost counts the bytes that a cluster moves, and the zones that they
// move between. docs/cost.md states the method for each kind of traffic.
package cost

import (
	"maps"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/batching"
	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// longestBreak is the longest pause in collection that is counted through, as a
// restart is. Offsets would give the total of a longer one too, but not its hours,
// leaders or readers, so it stays a gap.
const longestBreak = 15 * time.Minute

// Ledger holds the offsets and counters up to which traffic has been counted.
type Ledger struct {
	At        time.Time
	Groups    map[string]*account
	Logs      map[string]*log      // by topic
	Producers map[string]*producer // by source and client id
	Brokers   brokerAudit

	// These only spare the next cycle some allocation.
	routes int
	writes []stretch
}

// World is all that one cycle's traffic is counted from.
type World struct {
	*cluster.Snapshot
	Interval  time.Duration
	Resolver  *attribution.Resolver
	Placement *Placement
	Sizes     Sizer
	Readings  []Reading
}

// Sizer tells what one offset of a partition weighs on the wire.
type Sizer interface {
	SizeOf(topic *cluster.Topic, partition int32) (batching.Size, bool)
}

// count is one call of Count.
type count struct {
	*World
	span    time.Duration
	logs    map[string]*log
	volumes volumes

	lastTopic *cluster.Topic
	// Each group's turn uses these afresh.
	reads     []stretch
	estimates []estimate
}

// Topic spares the snapshot's search, as partitions come topic by topic.
func (c *count) Topic(name string) *cluster.Topic {
	if c.lastTopic == nil || c.lastTopic.Name != name {
		c.lastTopic = c.Snapshot.Topic(name)
	}
	return c.lastTopic
}

// Count returns the traffic since the previous call, and the span that it covers.
func (l *Ledger) Count(world *World) ([]insight.Traffic, time.Duration) {
	c := &count{World: world, span: world.At.Sub(l.At), volumes: make(volumes, 0, l.routes+l.routes/8)}
	if c.span <= 0 || c.tooLong(c.span) {
		*l, c.span = Ledger{}, 0
	}
	l.At = world.At

	l.countWrites(c)
	l.countReads(c)
	c.countMonitoring()
	l.Brokers.countUnexplained(c)
	l.routes = len(c.volumes)
	return c.volumes.byRoute(), c.span
}

func (l *Ledger) countReads(c *count) {
	if l.Groups == nil {
		l.Groups = map[string]*account{}
	}
	maps.DeleteFunc(l.Groups, func(name string, _ *account) bool { return c.GroupsComplete && c.Group(name) == nil })
	for i := range c.Readings {
		r := &c.Readings[i]
		if l.Groups[r.Group.Name] == nil {
			l.Groups[r.Group.Name] = new(account)
		}
		l.Groups[r.Group.Name].count(c, r)
	}
}

func (c *count) countMonitoring() {
	if c.span > 0 {
		way := c.Placement.fromAllBrokers(c.Placement.Name(c.Placement.Own))
		c.addBytes(insight.Route{Kind: insight.Monitoring, Team: attribution.Unattributed}, way, float64(c.BytesRead))
	}
}

func (c *count) tooLong(pause time.Duration) bool { return pause > max(longestBreak, 3*c.Interval) }

func (c *count) sizeOf(tp cluster.TopicPartition) (batching.Size, bool) {
	topic := c.Topic(tp.Topic)
	if topic.Partition(tp.Partition) == nil {
		return batching.Size{}, false
	}
	return c.Sizes.SizeOf(topic, tp.Partition)
}

func (c *count) addBytes(route insight.Route, way path, bytes float64) {
	c.volumes.add(new(way.route(route)), way.volume(bytes, batching.Size{Low: 1, Expected: 1, High: 1}))
}

// addOffsets counts offsets of that size, which is zero if it is unknown.
func (c *count) addOffsets(route insight.Route, way path, offsets float64, size batching.Size) {
	if size.Expected > 0 {
		c.volumes.add(new(way.route(route)), way.volume(offsets, size))
		return
	}
	way.evidence = cluster.Unknown
	c.volumes.add(new(way.route(route)), insight.Volume{Unsized: round(offsets)})
}
