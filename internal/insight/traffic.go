package insight

import "github.com/rackpulse/rackpulse/internal/cluster"

// TrafficKind says why bytes moved.
type TrafficKind string

// Fetch is a group reading a topic.
const Fetch TrafficKind = "fetch"

// Route identifies a line of traffic. A zone is empty where it is unknown.
type Route struct {
	Kind             TrafficKind
	Group, Topic     string
	FromZone, ToZone string // the broker's, and the member's
	// Evidence is that of the cross-zone volume. It is unknown where a zone or the
	// record size is, and the volume is then an expected value within a range.
	Evidence cluster.Evidence
}

// Volume is an amount of traffic. It holds bytes, never money.
type Volume struct {
	Bytes int64
	// CrossZone is the expected part of Bytes that left its zone. It lies between
	// CrossZoneLow and CrossZoneHigh.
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
