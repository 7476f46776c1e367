// Package cost counts the bytes that a cluster moves, and the zones that they
// move between. docs/cost.md states the method for each kind of traffic.
package cost

import (
	"iter"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/batching"
	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// maxPause is the longest pause in collection, such as a restart, whose traffic is
// still counted. Offsets give the total of a longer pause too, but not its hours,
// leaders or readers, so it is left as a gap.
const maxPause = 15 * time.Minute

// Ledger holds the offsets and counters up to which traffic has been counted. Gob
// stores it by field name, so never rename an exported field in it, at any depth.
type Ledger struct {
	At        time.Time
	Groups    map[string]*groupLedger
	Logs      map[string]*topicLog // by topic
	Producers map[string]*producer // by source and client id
	Coverage  map[ledTopic]coverage
	Brokers   brokerTotals
	// Base is when the base was made that Changes refers to, or zero.
	Base time.Time
	Gone gone

	// Kept from the previous cycle only to save allocations.
	routeCount int
	writes     []transfer
}

// Input is everything that one cycle's traffic is counted from.
type Input struct {
	*cluster.Snapshot
	Interval time.Duration
	Resolver *attribution.Resolver
	Topology *Topology
	Sizes    batching.Samples
	// ConsumerGroups yields them by name. Each is valid only until the next.
	ConsumerGroups iter.Seq[*ConsumerGroup]
	// SampleOf returns a topic's latest sampled batches.
	SampleOf func(topic string) *insight.BatchSample
}

// cycle is the working state of one call of Count.
type cycle struct {
	*Input
	elapsed  time.Duration // since the previous cycle; zero after a gap
	previous time.Time
	logs     map[string]*topicLog
	volumes  volumes

	lastTopic *cluster.Topic
	lastSizes batching.Sizes
	// Buffers that each group reuses.
	reads, assumed   []transfer
	weighted, served []weightedRead
	estimates        []estimate
	unplaced         unplaced
}

// Topic caches the snapshot's lookup, since partitions are visited topic by topic.
func (c *cycle) Topic(name string) *cluster.Topic {
	if c.lastTopic == nil || c.lastTopic.Name != name {
		c.lastTopic = c.Snapshot.Topic(name)
		if c.lastTopic != nil {
			c.lastSizes = c.Sizes.Sizes(c.lastTopic)
		}
	}
	return c.lastTopic
}

// Count returns the traffic since the previous call, and the time that it covers. Its routes
// have no team or service yet.
func (l *Ledger) Count(in *Input) ([]insight.Traffic, time.Duration) {
	c := &cycle{Input: in, elapsed: in.At.Sub(l.At), volumes: volumes{list: make([]insight.Traffic, 0, l.routeCount+l.routeCount/16)}}
	if c.elapsed <= 0 || c.isGap(c.elapsed) {
		*l, c.elapsed = Ledger{}, 0
	}
	c.previous, l.At, c.unplaced.first = l.At, in.At, map[unplacedClient]int{}

	writes := l.observeLogs(c)
	l.countReads(c)
	if c.elapsed > 0 {
		path := c.Topology.fromAllBrokers(c.Topology.Name(c.Topology.Own))
		c.add(&subject{kind: insight.Monitoring}, path, float64(c.BytesRead), oneByte)
	}
	l.countProduced(c, writes)
	c.countReplicated(writes)
	l.Brokers.countUnexplained(c)
	l.routeCount = len(c.volumes.list)
	return c.volumes.byRoute(), c.elapsed
}

// isGap reports whether a pause is too long for its traffic to be counted.
func (c *cycle) isGap(pause time.Duration) bool { return pause > max(maxPause, 3*c.Interval) }

// sizeOf returns the size of one offset of a partition, or zero if it is unknown.
func (c *cycle) sizeOf(tp cluster.TopicPartition) (size batching.Size) {
	if topic := c.Topic(tp.Topic); topic.Partition(tp.Partition) != nil {
		size, _ = c.lastSizes.Of(tp.Partition)
	}
	return size
}

// oneByte is the size to give add for an amount that is already in bytes.
var oneByte = batching.Size{Low: 1, Expected: 1, High: 1}

// add counts n offsets of the given size on a route. If the size is zero, they are
// counted as unsized records.
func (c *cycle) add(of *subject, path zonePath, n float64, size batching.Size) {
	volume := path.volume(n, size)
	if size.Expected <= 0 {
		path.evidence, volume = cluster.Unknown, insight.Volume{Unsized: round(n)}
	}
	if volume != (insight.Volume{}) {
		c.volumes.of(of, &path).Add(volume)
	}
}
