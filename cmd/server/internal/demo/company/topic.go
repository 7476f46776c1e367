// Package company describes the demo's online shop: its topics, its services and their
// faults. The live clients and the simulated history are both built from it.
package company

import (
	"math"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

const day = 24 * time.Hour

// Codecs, numbered as in a batch header. lz4 would cost each reader megabytes of
// buffers.
const (
	uncompressed cluster.Codec = 0
	snappy       cluster.Codec = 2
)

// Topic is a topic with the service that writes to it.
type Topic struct {
	Name       string
	Partitions int
	Retention  time.Duration
	// Kept is how much of the log the live cluster really holds: it has too little
	// memory for Retention.
	Kept time.Duration

	Producer    string  // a client id; empty where nothing is written
	Rate        float64 // records a second, averaged over a week
	RecordBytes int     // before compression
	Codec       cluster.Codec
	Linger      time.Duration
}

// Topics is sorted by name.
var Topics = []Topic{
	{Name: "account-deletions", Partitions: 3, Retention: 30 * day},
	{
		Name: "clickstream", Partitions: 12, Retention: day, Kept: 30 * time.Second,
		Producer: "web-tracker", Rate: 720, RecordBytes: 1100, Codec: snappy, Linger: time.Second,
	},
	{
		// Busy, uncompressed and with almost no linger, so tuning would help.
		Name: "inventory-changes", Partitions: 3, Retention: 3 * day, Kept: 30 * time.Second,
		Producer: "warehouse-scanner", Rate: 120, RecordBytes: 1400, Codec: uncompressed, Linger: time.Millisecond,
	},
	{
		// Too few records for so many partitions, so a longer linger would not help.
		Name: "inventory-counts", Partitions: 24, Retention: 3 * day, Kept: time.Minute,
		Producer: "warehouse-camera", Rate: 70, RecordBytes: 140, Codec: uncompressed, Linger: 5 * time.Millisecond,
	},
	{
		Name: "invoices", Partitions: 6, Retention: 7 * day, Kept: 3 * time.Minute,
		Producer: "billing-api", Rate: 28, RecordBytes: 600, Codec: snappy, Linger: time.Second,
	},
	{
		Name: "notifications", Partitions: 6, Retention: 3 * day, Kept: 2 * time.Minute,
		Producer: "notification-router", Rate: 36, RecordBytes: 400, Codec: snappy, Linger: time.Second,
	},
	{
		Name: "orders", Partitions: 6, Retention: 7 * day, Kept: time.Minute,
		Producer: "checkout-api", Rate: 60, RecordBytes: 1400, Codec: snappy, Linger: time.Second,
	},
	{
		Name: "payments", Partitions: 6, Retention: 7 * day, Kept: 6 * time.Minute,
		Producer: "payment-gateway", Rate: 32, RecordBytes: 400, Codec: snappy, Linger: time.Second,
	},
	{
		Name: "product-updates", Partitions: 6, Retention: day, Kept: 4 * time.Minute,
		Producer: "catalog-api", Rate: 60, RecordBytes: 500, Codec: snappy, Linger: time.Second,
	},
	{
		Name: "shipments", Partitions: 6, Retention: 3 * day, Kept: 5 * time.Minute,
		Producer: "carrier-gateway", Rate: 24, RecordBytes: 350, Codec: snappy, Linger: time.Second,
	},
	{
		Name: "supplier-prices", Partitions: 3, Retention: 30 * day, Kept: 30 * day,
		Producer: "supplier-portal", Rate: 0.002, RecordBytes: 140, Codec: uncompressed, Linger: 5 * time.Millisecond,
	},
}

func topic(name string) *Topic {
	return &Topics[slices.IndexFunc(Topics, func(t Topic) bool { return t.Name == name })]
}

// RecordsPerBatch is how many records gather in a partition while its producer
// lingers.
func (t *Topic) RecordsPerBatch(at time.Time) float64 {
	return max(1, t.RateAt(at)*t.Linger.Seconds()/float64(t.Partitions))
}

// CompressionRatio is compressed over uncompressed size, for the records that
// the demo's producers write.
func (t *Topic) CompressionRatio() float64 {
	if t.Codec == uncompressed {
		return 1
	}
	return 0.56
}

// BatchBytes is the wire size of a batch of that many records.
func (t *Topic) BatchBytes(records float64) float64 {
	const framing = 9 // a record's length, attributes, deltas and empty key
	return cluster.BatchHeaderBytes + records*float64(t.RecordBytes+framing)*t.CompressionRatio()
}

// loadCycles define how the write rate varies. The rate is a sum of cosines so that its
// integral, a log's end offset, can be computed for any time without replaying history.
var loadCycles = []struct {
	period, peak time.Duration // peak counts from the Unix epoch, a Thursday
	height       float64
}{
	{7 * day, 3 * day, 0.07},
	{day, 16 * time.Hour, 0.26},
	{day / 2, 9 * time.Hour, 0.07},
	{197 * time.Minute, 0, 0.03},
	{43 * time.Minute, 0, 0.02},
	{7 * time.Minute, 0, 0.015},
}

// RateAt is the records written a second at that moment.
func (t *Topic) RateAt(at time.Time) float64 {
	level := 1.0
	for _, w := range loadCycles {
		level += w.height * math.Cos(angle(at, w.period, w.peak))
	}
	return t.Rate * level
}

// Written is the number of records written between two moments.
func (t *Topic) Written(from, to time.Time) float64 {
	seconds := to.Sub(from).Seconds()
	for _, w := range loadCycles {
		swing := math.Sin(angle(to, w.period, w.peak)) - math.Sin(angle(from, w.period, w.peak))
		seconds += w.height * swing * w.period.Seconds() / (2 * math.Pi)
	}
	return t.Rate * seconds
}

func angle(at time.Time, period, peak time.Duration) float64 {
	into := (time.Duration(at.UnixNano()) - peak) % period
	return 2 * math.Pi * float64(into) / float64(period)
}
