// Package cost counts the bytes that a cluster moves, and the zones that they
// move between. docs/cost.md states the method for each kind of traffic.
package cost

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/batching"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/team"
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
}

// World is all that one cycle's traffic is counted from.
type World struct {
	*cluster.Snapshot
	Interval  time.Duration
	Teams     team.Directory
	Placement *Placement
	Sizes     Sizer
	Readings  []Reading
	// ProducerZone says where a producer runs, or returns the empty string.
	ProducerZone func(*cluster.Client) string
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
	written map[cluster.TopicPartition]int64 // offsets
	volumes map[insight.Route]insight.Volume
}

// Count returns the traffic since the previous call, and the span that it covers.
func (l *Ledger) Count(world *World) ([]insight.Traffic, time.Duration) {
	c := &count{World: world, span: world.At.Sub(l.At), volumes: map[insight.Route]insight.Volume{}}
	if c.span <= 0 || c.tooLong(c.span) {
		*l, c.span = Ledger{}, 0
	}
	l.At = world.At

	l.countWrites(c)
	l.countReads(c)
	c.countMonitoring()
	l.Brokers.countUnexplained(c)
	return c.traffic(), c.span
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
		c.addBytes(insight.Route{Kind: insight.Monitoring, Team: team.Unattributed}, way, float64(c.BytesRead))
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
	c.add(way.route(route), way.volume(bytes, batching.Size{Low: 1, Expected: 1, High: 1}))
}

// addOffsets counts offsets of that size, which is zero if it is unknown.
func (c *count) addOffsets(route insight.Route, way path, offsets float64, size batching.Size) {
	if size.Expected > 0 {
		c.add(way.route(route), way.volume(offsets, size))
		return
	}
	way.evidence = cluster.Unknown
	c.add(way.route(route), insight.Volume{Unsized: round(offsets)})
}

func (c *count) add(route insight.Route, v insight.Volume) {
	if v != (insight.Volume{}) {
		v.Add(c.volumes[route])
		c.volumes[route] = v
	}
}

func (c *count) traffic() []insight.Traffic {
	traffic := make([]insight.Traffic, 0, len(c.volumes))
	for route, volume := range c.volumes {
		traffic = append(traffic, insight.Traffic{Route: route, Volume: volume})
	}
	slices.SortFunc(traffic, func(a, b insight.Traffic) int {
		if order := cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Group, b.Group), cmp.Compare(a.Topic, b.Topic)); order != 0 {
			return order
		}
		return cmp.Or(cmp.Compare(a.FromZone, b.FromZone), cmp.Compare(a.ToZone, b.ToZone), cmp.Compare(a.Evidence, b.Evidence),
			cmp.Compare(a.Link, b.Link), cmp.Compare(a.Also, b.Also), cmp.Compare(a.Unchecked, b.Unchecked))
	})
	return traffic
}
