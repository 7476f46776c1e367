package cost

import (
	"slices"

	"github.com/rackpulse/rackpulse/internal/analysis/batching"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// A client whose zone is unknown is assumed to run in one of the brokers' zones. Any one of its
// transfers may or may not cross, but together they cross no less than in its best zone, and no more
// than in its worst. Each client is bounded topic by topic, so that a topic's bounds hold too.

// unplaced holds back the transfers of such clients until all of a group's or a topic's are known.
type unplaced struct {
	transfers []unplacedTransfer
	latest    unplacedClient         // that of the last transfer
	first     map[unplacedClient]int // the index of its first zone in sums
	sums      []zoneSum              // for each client, one for each of the brokers' zones
}

// unplacedClient is a member or a producer id, with the traffic that is bounded as a whole.
type unplacedClient struct {
	member   string
	producer int64
	topic    string
	kind     insight.TrafficKind
}

type unplacedTransfer struct {
	route subject
	path  zonePath
	n     float64
	size  batching.Size
	first int
}

// zoneSum is a client's bytes, and those that would cross if it ran in one zone, at either end of
// their ranges.
type zoneSum struct{ allLow, allHigh, low, high float64 }

// addUnplaced is add for a client whose zone is unknown. pathIn returns the transfer's path if the
// client ran in a zone.
func (c *cycle) addUnplaced(client unplacedClient, route *subject, path zonePath, n float64, size batching.Size, pathIn func(zone string) zonePath) {
	zones, u := c.Topology.possibleZones, &c.unplaced
	if len(zones) == 0 || n*size.Expected <= 0 {
		c.add(route, path, n, size)
		return
	}
	client.topic, client.kind = route.topic, route.kind
	first := u.sumsOf(client, len(zones))
	low, high := n*size.Low, n*size.High
	for i, zone := range zones {
		sum, there := &u.sums[first+i], pathIn(zone)
		*sum = zoneSum{sum.allLow + low, sum.allHigh + high, sum.low + low*there.low, sum.high + high*there.high}
	}
	u.transfers = append(u.transfers, unplacedTransfer{*route, path, n, size, first})
}

// sumsOf returns the index of a client's first zone in u.sums.
func (u *unplaced) sumsOf(client unplacedClient, zones int) int {
	if n := len(u.transfers); n > 0 && client == u.latest {
		return u.transfers[n-1].first
	}
	u.latest = client
	first, seen := u.first[client]
	if !seen {
		first = len(u.sums)
		u.first[client] = first
		for range zones {
			u.sums = append(u.sums, zoneSum{})
		}
	}
	return first
}

// boundUnplaced counts the transfers that were held back. Each gets its client's bounds as shares,
// so they hold for the sum of a client's routes, and not for one of them.
func (c *cycle) boundUnplaced() {
	u := &c.unplaced
	if len(u.transfers) == 0 {
		return
	}
	for i := range u.transfers {
		t := &u.transfers[i]
		t.path.low, t.path.high = t.path.expected, t.path.expected
		for _, sum := range u.sums[t.first:][:len(c.Topology.possibleZones)] {
			t.path.low, t.path.high = min(t.path.low, sum.low/sum.allLow), max(t.path.high, sum.high/sum.allHigh)
		}
		c.add(&t.route, t.path, t.n, t.size)
	}
	u.transfers, u.sums = u.transfers[:0], u.sums[:0]
	clear(u.first)
}

// addRead counts a member's read, whose path depends on where the member runs.
func (c *cycle) addRead(member Assignee, route *subject, p *cluster.Partition, n float64, size batching.Size, pathFor func(Location) zonePath) {
	path := c.Topology.withCauses(pathFor(member.Location), p, member.Location)
	if member.Location.Zone != "" || member.MemberID == "" {
		c.add(route, path, n, size)
		return
	}
	c.addUnplaced(unplacedClient{member: member.MemberID}, route, path, n, size, func(zone string) zonePath {
		member.Location.Zone = zone
		return pathFor(member.Location)
	})
}

// addAnonymousWrite counts a write whose producers' zones are unknown. An idempotent producer's id
// names one process, so the write is split over the ids in the partition's latest sampled run.
func (c *cycle) addAnonymousWrite(route *subject, w *transfer, sample *insight.BatchSample, leaderZone string, size batching.Size) {
	path := c.Topology.between("", leaderZone)
	pathIn := func(zone string) zonePath { return c.Topology.between(zone, leaderZone) }
	rest := w.Offsets
	for _, producer := range producerShares(sample, w.Partition) {
		c.addUnplaced(unplacedClient{producer: producer.id}, route, path, w.Offsets*producer.share, size, pathIn)
		rest -= w.Offsets * producer.share
	}
	c.add(route, path, max(rest, 0), size)
}

type producerShare struct {
	id    int64
	share float64
}

// producerShares returns each producer id's share of the bytes in a partition's latest sampled run.
func producerShares(sample *insight.BatchSample, partition int32) (shares []producerShare) {
	for i := len(sample.Runs) - 1; i >= 0; i-- {
		run := &sample.Runs[i]
		if run.Partition != partition {
			continue
		}
		var all int64
		for _, b := range run.Batches {
			all += int64(b.Bytes)
			if b.Producer == cluster.NoProducer || b.Bytes <= 0 {
				continue
			}
			i := slices.IndexFunc(shares, func(s producerShare) bool { return s.id == b.Producer })
			if i < 0 {
				i, shares = len(shares), append(shares, producerShare{id: b.Producer})
			}
			shares[i].share += float64(b.Bytes)
		}
		for i := range shares {
			shares[i].share /= float64(all)
		}
		break
	}
	return shares
}
