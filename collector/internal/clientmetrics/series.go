package clientmetrics

import (
	"cmp"
	"slices"
	"time"
)

// series identifies one of a client's values.
type series struct {
	*place
	partition int32 // only for a measure of one partition
	measure   Measure
}

// place is the node or topic that a series is about. The series of one reading share it.
type place struct{ node, topic string }

// wholeClient is the place of a series that has no node and no topic.
var wholeClient = &place{}

func (s series) compare(other series) int {
	if s.place != other.place {
		if order := cmp.Or(cmp.Compare(s.topic, other.topic), cmp.Compare(s.node, other.node)); order != 0 {
			return order
		}
	}
	return cmp.Or(cmp.Compare(s.partition, other.partition), cmp.Compare(s.measure, other.measure))
}

// point is the latest sample of a series. It repeats the fields of series instead of
// embedding it, so that delta fits in the padding: there may be millions.
type point struct {
	*place
	partition int32
	measure   Measure
	delta     bool
	value     float64
	micros    int64 // Unix time, or zero
}

func newPoint(s series, sample Sample) point {
	return point{s.place, s.partition, s.measure, sample.Delta, sample.Value, unixMicros(sample.At)}
}

func unixMicros(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMicro()
}

func (p point) series() series { return series{p.place, p.partition, p.measure} }

// update keeps the newest value, and sums deltas. A delta with the same timestamp as the
// previous one is a retry, and is ignored.
func (p *point) update(later point) {
	if later.micros < p.micros || later.delta && later.micros != 0 && later.micros == p.micros {
		return
	}
	if later.delta && p.delta {
		later.value += p.value
	}
	p.value, p.micros, p.delta = later.value, later.micros, later.delta
}

// search finds a series in points that are sorted.
func search(points []point, s series) (i int, found bool) {
	return slices.BinarySearchFunc(points, s, func(p point, s series) int { return p.series().compare(s) })
}

func sortPoints(points []point) {
	slices.SortFunc(points, func(a, b point) int { return a.series().compare(b.series()) })
}
