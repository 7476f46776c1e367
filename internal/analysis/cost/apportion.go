package cost

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// usualRecordBytes only weighs a topic of unknown record size against others.
const usualRecordBytes = 1000

// share is a read's claim on the bytes that a member received.
type share struct {
	stretch
	partition *cluster.Partition
	weight    float64
}

// apportion counts the bytes that a member received from each broker, and returns
// their sum. Clients do not count wire bytes by topic, so a broker's are split
// over the partitions that it serves: by committed reads, or else by idle ones.
func (c *count) apportion(r *Reading, reader Reader, received map[int32]int64, committed, idle []stretch) (total float64) {
	byCommits, byWrites := c.shares(committed), c.shares(idle)
	evidence := byCommits
	if len(evidence) == 0 {
		evidence = byWrites
	}
	reader, rack := c.Placement.unmask(reader, evidence, received)

	for _, broker := range slices.Sorted(maps.Keys(received)) {
		bytes := float64(received[broker])
		total += bytes
		shares, weight := c.Placement.servedBy(broker, rack, byCommits, byWrites)
		for _, s := range shares {
			way := c.Placement.measuredFetch(s.partition, broker, reader)
			c.addBytes(r.route(s.Kind, s.Topic), way, bytes*s.weight/weight)
		}
	}
	return total
}

func (c *count) shares(reads []stretch) []share {
	shares := make([]share, 0, len(reads))
	for _, r := range reads {
		if p := c.partitionOf(r); p != nil {
			size, _ := c.sizeOf(r.TopicPartition)
			shares = append(shares, share{r, p, r.Offsets * cmp.Or(size.Expected, usualRecordBytes)})
		}
	}
	return shares
}

// servedBy returns the shares that best explain bytes from a broker, and their
// weight. Bytes that none explains are the chatter of an idle client, and go to a
// single share so that they open no route for each of its topics.
func (pl *Placement) servedBy(broker int32, rack string, byCommits, byWrites []share) (shares []share, weight float64) {
	serves := func(p *cluster.Partition) bool { return p.Leader.Known && pl.server(p, rack).ID == broker }
	stores := func(p *cluster.Partition) bool { return slices.Contains(p.Replicas, broker) }
	for _, fits := range []func(*cluster.Partition) bool{serves, stores} {
		for _, candidates := range [][]share{byCommits, byWrites} {
			for _, s := range candidates {
				if s.weight > 0 && fits(s.partition) {
					shares, weight = append(shares, s), weight+s.weight
				}
			}
			if weight > 0 {
				return shares, weight
			}
		}
	}
	all := slices.Concat(byCommits, byWrites)
	if len(all) == 0 {
		return nil, 0
	}
	chosen := all[max(slices.IndexFunc(all, func(s share) bool { return serves(s.partition) }), 0)]
	chosen.weight = 1
	return []share{chosen}, 1
}

// unmask tells from a member's bytes whether it reads from followers, and returns
// the rack that its fetches are in effect routed by. A client that hides its rack,
// yet reads from leaders when it need not, has none that works.
func (pl *Placement) unmask(reader Reader, shares []share, received map[int32]int64) (Reader, string) {
	rack := reader.Rack
	if reader.rackHidden() {
		rack = pl.rackIn(pl.Name(reader.Zone))
	}
	if pl.misfit(shares, "", received) >= pl.misfit(shares, rack, received) {
		return reader, rack
	}
	if !slices.ContainsFunc(shares, func(s share) bool { return !pl.leader(s.partition).RackAware.Known }) {
		reader.MayHideRack = false
	}
	return reader, ""
}

// misfit is how far the split of received over brokers is from that which a rack
// would give.
func (pl *Placement) misfit(shares []share, rack string, received map[int32]int64) (distance float64) {
	var weight float64
	var bytes int64
	predicted := map[int32]float64{}
	for _, s := range shares {
		predicted[pl.server(s.partition, rack).ID] += s.weight
		weight += s.weight
	}
	for _, n := range received {
		bytes += n
	}
	if weight == 0 {
		return 0
	}
	for _, s := range pl.sites {
		distance += math.Abs(predicted[s.ID]/weight - float64(received[s.ID])/float64(bytes))
	}
	return distance
}
