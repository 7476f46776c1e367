package cost

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// fallbackRecordBytes is used only to weigh a topic of unknown record size against others.
const fallbackRecordBytes = 1000

// weightedRead is a read with its estimated bytes, by which measured bytes are split.
type weightedRead struct {
	transfer
	partition *cluster.Partition
	weight    float64
}

// countMeasured counts the bytes that a member received from each broker, and
// returns their sum. Clients do not count wire bytes by topic, so a broker's bytes
// are split over the partitions that it serves: in proportion to the committed
// reads, or else to the assumed ones.
func (c *cycle) countMeasured(g *ConsumerGroup, member Assignee, received map[int32]int64, committed, assumed []transfer) (total float64) {
	c.weighted = c.appendWeighted(c.weighted[:0], committed)
	split := len(c.weighted)
	c.weighted = c.appendWeighted(c.weighted, assumed)
	byCommits, byWrites := c.weighted[:split], c.weighted[split:]
	best := byCommits
	if len(best) == 0 {
		best = byWrites
	}
	var rack string
	member.Location, rack = c.Topology.inferRack(member.Location, best, received)

	for _, id := range slices.Sorted(maps.Keys(received)) {
		bytes := float64(received[id])
		total += bytes
		var weight float64
		c.served, weight = c.Topology.readsServedBy(c.served[:0], id, rack, byCommits, byWrites)
		for _, r := range c.served {
			c.addRead(member, new(g.route(r.transfer)), r.partition, bytes*r.weight/weight, oneByte, func(l Location) zonePath { return c.Topology.measuredFetch(id, l) })
		}
	}
	return total
}

func (c *cycle) appendWeighted(weighted []weightedRead, reads []transfer) []weightedRead {
	for _, r := range reads {
		if p := c.partitionOf(r); p != nil {
			weighted = append(weighted, weightedRead{r, p, r.Offsets * cmp.Or(c.sizeOf(r.TopicPartition).Expected, fallbackRecordBytes)})
		}
	}
	return weighted
}

// readsServedBy fills an empty slice with the reads that best explain bytes from a broker, and returns their
// total weight. Bytes that no read explains are an idle client's empty responses.
// They all go to one read, so that they do not create a route for every topic.
func (t *Topology) readsServedBy(reads []weightedRead, brokerID int32, rack string, byCommits, byWrites []weightedRead) (_ []weightedRead, weight float64) {
	serves := func(r weightedRead) bool {
		return r.partition.Leader.Known && t.servingReplica(r.partition, rack).ID == brokerID
	}
	stores := func(r weightedRead) bool { return slices.Contains(r.partition.Replicas, brokerID) }
	for _, matches := range []func(weightedRead) bool{serves, stores} {
		for _, candidates := range [][]weightedRead{byCommits, byWrites} {
			for _, r := range candidates {
				if r.weight > 0 && matches(r) {
					reads, weight = append(reads, r), weight+r.weight
				}
			}
			if weight > 0 {
				return reads, weight
			}
		}
	}
	reads = append(append(reads, byCommits...), byWrites...)
	if len(reads) == 0 {
		return reads, 0
	}
	reads[0] = reads[max(slices.IndexFunc(reads, serves), 0)]
	reads[0].weight = 1
	return reads[:1], 1
}

// inferRack returns the rack by which a member's fetches are in fact routed, or ""
// if its bytes fit reading from leaders better. In that case, if every leader's
// selector is known, it also clears MayHideRack: the client has no rack that works.
func (t *Topology) inferRack(location Location, reads []weightedRead, received map[int32]int64) (Location, string) {
	rack := location.Rack
	if location.rackHidden() {
		rack = t.rackIn(t.Name(location.Zone))
	}
	if t.splitError(reads, "", received) >= t.splitError(reads, rack, received) {
		return location, rack
	}
	if !slices.ContainsFunc(reads, func(r weightedRead) bool { return !t.leader(r.partition).RackAware.Known }) {
		location.MayHideRack = false
	}
	return location, ""
}

// splitError returns how far each broker's share of the received bytes is from the
// share that a client with this rack would get, summed over the brokers.
func (t *Topology) splitError(reads []weightedRead, rack string, received map[int32]int64) (distance float64) {
	var weight float64
	var bytes int64
	predicted := map[int32]float64{}
	for _, r := range reads {
		predicted[t.servingReplica(r.partition, rack).ID] += r.weight
		weight += r.weight
	}
	for _, n := range received {
		bytes += n
	}
	if weight == 0 {
		return 0
	}
	for _, b := range t.brokers {
		distance += math.Abs(predicted[b.ID]/weight - float64(received[b.ID])/float64(bytes))
	}
	return distance
}
