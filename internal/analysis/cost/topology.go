package cost

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/rackpulse/rackpulse/internal/analysis/batching"
	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// defaultZoneCount is assumed when no broker is in a known zone.
const defaultZoneCount = 3

// Location says where a consumer runs, and which rack it fetches with.
type Location struct {
	Zone        string // empty if unknown
	Rack        string // as advertised to its group
	MayHideRack bool   // its library can fetch with a rack that it does not advertise
	LeaderOnly  bool   // no setting lets it fetch from a follower
}

func (l Location) rackHidden() bool { return l.Rack == "" && l.MayHideRack }

// Topology knows each broker's zone, and so which zones a fetch moves between.
type Topology struct {
	attribution.Zones
	brokers   []broker // sorted by id
	zoneCount int      // how many zones the brokers span
	// possibleZones are where a client of unknown zone is assumed to run. It is empty if a broker's zone
	// is unknown, or if all share one: clients often run outside that.
	possibleZones []string
}

// broker is a broker with its zone. Kafka routes by the rack, and the cloud bills by the zone.
type broker struct {
	cluster.Broker
	zone string
	seen bool // it has been seen alive, now or earlier
}

func (b *broker) lacksRack() bool { return b.seen && b.Rack == "" }

// NewTopology gives each broker the zone of its rack, or else of its address.
func NewTopology(brokers []insight.Broker, zones attribution.Zones) *Topology {
	t := &Topology{Zones: zones}
	spanned := map[string]bool{}
	for i := range brokers {
		b := brokers[i].Broker
		zone := zones.Name(cmp.Or(b.Rack, zones.OfBroker(b.Address)))
		t.brokers, spanned[zone] = append(t.brokers, broker{b, zone, b.Address != "" || b.Failure == ""}), true
	}
	if !spanned[""] && len(spanned) > 1 {
		t.possibleZones = slices.Sorted(maps.Keys(spanned))
	}
	delete(spanned, "")
	t.zoneCount = cmp.Or(len(spanned), defaultZoneCount)
	return t
}

var unknownBroker broker

func (t *Topology) broker(id int32) *broker {
	if len(t.brokers) > 0 { // ids are mostly consecutive
		if i := int(id - t.brokers[0].ID); 0 <= i && i < len(t.brokers) && t.brokers[i].ID == id {
			return &t.brokers[i]
		}
	}
	return cmp.Or(cluster.Find(t.brokers, id, func(b *broker) int32 { return b.ID }), &unknownBroker)
}

func (t *Topology) leader(p *cluster.Partition) *broker {
	if !p.Leader.Known {
		return &unknownBroker
	}
	return t.broker(p.Leader.Value)
}

// findInSync returns the first in-sync replica that matches, or nil.
func (t *Topology) findInSync(p *cluster.Partition, matches func(*broker) bool) *broker {
	for _, id := range p.InSync {
		if b := t.broker(id); matches(b) {
			return b
		}
	}
	return nil
}

// hasRackedReplica reports whether an in-sync replica in the zone has a rack.
func (t *Topology) hasRackedReplica(p *cluster.Partition, zone string) bool {
	return t.findInSync(p, func(b *broker) bool { return b.zone == zone && b.Rack != "" }) != nil
}

// servingReplica follows Kafka's rack-aware selector: the leader serves a fetch,
// unless it has the selector and an in-sync follower's rack is exactly the client's.
// A leader whose config cannot be read is assumed to have the selector.
func (t *Topology) servingReplica(p *cluster.Partition, rack string) *broker {
	leader := t.leader(p)
	if rack == "" || rack == leader.Rack || leader.RackAware == cluster.Some(false) {
		return leader
	}
	return cmp.Or(t.findInSync(p, func(b *broker) bool { return b.Rack == rack }), leader)
}

// estimatedFetch returns the path of a fetch whose serving broker was not measured.
func (t *Topology) estimatedFetch(p *cluster.Partition, location Location) zonePath {
	leader, zone := t.leader(p), t.Name(location.Zone)
	path := t.between(t.servingReplica(p, location.Rack).zone, zone)
	if !leader.RackAware.Known {
		path = either(path, t.between(leader.zone, zone))
	}
	if location.rackHidden() && leader.RackAware != cluster.Some(false) { // its rack may be that of any replica
		if t.hasRackedReplica(p, zone) {
			path.low = 0
		}
		if t.findInSync(p, func(b *broker) bool { return b.zone != zone && b.Rack != "" }) != nil {
			path.high = 1
		}
	}
	return path
}

// measuredFetch returns the path of bytes that a consumer reports receiving from a broker.
func (t *Topology) measuredFetch(brokerID int32, location Location) zonePath {
	return t.between(t.broker(brokerID).zone, t.Name(location.Zone)).measured()
}

// between returns the path from one zone to another. If either is unknown, it
// assumes that clients and brokers are spread evenly over the brokers' zones.
func (t *Topology) between(from, to string) zonePath {
	switch {
	case from == "" || to == "":
		return zonePath{from: from, to: to, expected: float64(t.zoneCount-1) / float64(t.zoneCount), high: 1}
	case from == to:
		return zonePath{from: from, to: to, evidence: cluster.Inferred}
	}
	return zonePath{from: from, to: to, evidence: cluster.Inferred, low: 1, expected: 1, high: 1}
}

// fromAllBrokers returns the path of measured bytes that came evenly from all brokers.
func (t *Topology) fromAllBrokers(to string) zonePath {
	path := t.between("", to)
	inZone := map[string]int{}
	for _, b := range t.brokers {
		inZone[b.zone]++
	}
	switch {
	case to == "" || inZone[""] > 0 || len(t.brokers) == 0:
		return path
	case inZone[to] == len(t.brokers):
		return t.between(to, to).measured()
	case inZone[to] == 0:
		return zonePath{to: to, evidence: cluster.Measured, low: 1, expected: 1, high: 1}
	}
	path.expected = 1 - float64(inZone[to])/float64(len(t.brokers))
	return path
}

// rackIn returns the rack of some broker in a zone, or the empty string.
func (t *Topology) rackIn(zone string) string {
	for _, b := range t.brokers {
		if b.zone == zone && b.Rack != "" {
			return b.Rack
		}
	}
	return ""
}

// zonePath is the pair of zones that some bytes move between.
type zonePath struct {
	from, to            string // empty if unknown
	evidence            cluster.Evidence
	low, expected, high float64 // the share of the bytes that crosses zones, 0 to 1
	causes              causes
}

// either combines two equally likely paths to the same consumer.
func either(a, b zonePath) zonePath {
	if a.from == b.from {
		return a
	}
	if a.low == b.low && a.high == b.high {
		a.from, a.evidence = "", min(a.evidence, b.evidence)
		return a
	}
	return zonePath{to: a.to, low: min(a.low, b.low), expected: (a.expected + b.expected) / 2, high: max(a.high, b.high)}
}

// measured returns the path for bytes that were counted rather than estimated. If
// a zone is unknown, so is the share that crosses, and the evidence stays unknown.
func (p zonePath) measured() zonePath {
	if p.evidence != cluster.Unknown {
		p.evidence = cluster.Measured
	}
	return p
}

func (p *zonePath) volume(offsets float64, size batching.Size) insight.Volume {
	return insight.Volume{
		Bytes:         round(offsets * size.Expected),
		CrossZone:     round(offsets * size.Expected * p.expected),
		CrossZoneLow:  round(offsets * size.Low * p.low),
		CrossZoneHigh: round(offsets * size.High * p.high),
	}
}

func round(n float64) int64 { return int64(n + math.Copysign(0.5, n)) }
