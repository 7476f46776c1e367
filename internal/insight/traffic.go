package insight

import (
	"math/bits"
	"slices"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// TrafficKind says why bytes moved.
type TrafficKind string

// The kinds of traffic. Only Fetch and Replay have a group.
const (
	Fetch       TrafficKind = "fetch"
	Replay      TrafficKind = "replay" // a group reading again what it had read
	Produce     TrafficKind = "produce"
	Replication TrafficKind = "replication"
	Monitoring  TrafficKind = "monitoring" // Rackpulse's own; it has no topic
	// Unexplained is what brokers say that they served clients beyond the other
	// kinds, such as readers that never commit. It has no topic.
	Unexplained TrafficKind = "unexplained"
)

// BrokenLink says why a fetch left its zone: the first thing to mend for it to
// stay there. It is empty where the fetch stayed, or the reason is not known.
// On a route of unknown evidence it is a link that is broken wherever the reader
// runs, and its saving is only a possible one. A fetch that no setting could keep
// local is NoLocalReplica, whatever else is broken.
type BrokenLink string

// The links, in the order that they must be mended.
const (
	NoBrokerRack    BrokenLink = "no-broker-rack"
	NoSelector      BrokenLink = "no-replica-selector"
	NoClientRack    BrokenLink = "no-client-rack"
	WrongClientRack BrokenLink = "wrong-client-rack" // no broker's rack, or another zone's
	NoLocalReplica  BrokenLink = "no-local-replica"  // none in sync in the member's zone
)

// Links is a set of links. The numbers are stored.
type Links uint8

var linkOrder = []BrokenLink{NoBrokerRack, NoSelector, NoClientRack, WrongClientRack, NoLocalReplica}

// LinksOf returns the set of those links.
func LinksOf(links ...BrokenLink) (set Links) {
	for _, link := range links {
		if i := slices.Index(linkOrder, link); i >= 0 {
			set |= 1 << i
		}
	}
	return set
}

// List returns the links in the order that they must be mended.
func (set Links) List() []BrokenLink {
	return slices.DeleteFunc(slices.Clone(linkOrder), func(link BrokenLink) bool { return set&LinksOf(link) == 0 })
}

// First returns the link to mend first, of a set that is not empty.
func (set Links) First() BrokenLink { return linkOrder[bits.TrailingZeros8(uint8(set))] }

// Route identifies a line of traffic. A zone is empty where it is unknown.
type Route struct {
	Kind             TrafficKind
	Group, Topic     string
	FromZone, ToZone string // the sender's, and the receiver's
	Team             string // the group's at the time, or else the topic's
	Link             BrokenLink
	// Also holds the other links that are broken, and Unchecked those that cannot
	// be seen. Mending Link saves nothing until all of them hold too.
	Also, Unchecked Links
	// Evidence is that of the cross-zone volume. It is unknown where a zone or the
	// record size is, and the volume is then an expected value within a range.
	Evidence cluster.Evidence
}

// Volume is an amount of traffic. It holds bytes, never money.
type Volume struct {
	Bytes int64
	// CrossZone is the expected part of Bytes that left its zone. It lies between
	// CrossZoneLow and CrossZoneHigh, which passes Bytes where the size of a record
	// is itself a range.
	CrossZone, CrossZoneLow, CrossZoneHigh int64
	// Unsized counts records that were read while their size was unknown. They
	// are in none of the byte counts.
	Unsized int64
}

// Add adds other to v.
func (v *Volume) Add(other Volume) {
	v.Bytes += other.Bytes
	v.CrossZone += other.CrossZone
	v.CrossZoneLow += other.CrossZoneLow
	v.CrossZoneHigh += other.CrossZoneHigh
	v.Unsized += other.Unsized
}

// Traffic is the volume on one route.
type Traffic struct {
	Route
	Volume
}
