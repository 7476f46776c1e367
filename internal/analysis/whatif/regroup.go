package whatif

import (
	"math"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

const (
	// wakeMillis is how late after its linger a batch leaves.
	wakeMillis = 0.5
	// A stream is replayed until it has made this many batches, so that it matters
	// little where the replay stops.
	enoughBatches = 64
)

// A habit is how a library decides that a batch is done. Headers do not name the
// library, so both are tried.
type habit uint8

const (
	// patient gives each batch its whole linger, and counts its compressed bytes.
	patient habit = iota
	// eager counts bytes before compression, as librdkafka does. It also sends a
	// batch along with any other that is due, as Java does for one broker.
	eager
)

// An outcome sums batches. Its wait is in milliseconds, over all records.
type outcome struct{ batches, records, bytes, wait float64 }

func (o *outcome) add(other outcome, weight float64) {
	o.batches += other.batches * weight
	o.records += other.records * weight
	o.bytes += other.bytes * weight
	o.wait += other.wait * weight
}

// A replay is a producer that batches a stream by a plan.
type replay struct {
	plan  insight.BatchPlan
	trial cluster.CompressionTrial
	habit habit
	// steps bounds the work on one stream.
	steps int
}

func (r replay) under(h habit) replay {
	r.habit = h
	return r
}

// asSampled returns what a stream does today, in one pass.
func asSampled(s *stream) (o outcome) {
	for _, a := range s.batches {
		records := float64(a.Records)
		o.add(outcome{1, records, float64(a.Bytes), records * float64(a.Spread) / 2}, 1)
	}
	return o
}

// recompressed returns a stream with today's batches and the plan's codec.
func (r replay) recompressed(s *stream) outcome {
	o := asSampled(s)
	o.bytes = 0
	for _, a := range s.batches {
		records := float64(a.Records)
		o.bytes += cluster.BatchHeaderBytes + records*a.unpacked*r.shrink(records, a.Codec)
	}
	return o
}

// shrink returns what the plan leaves of the bytes of a batch of so many records,
// which now have that codec.
func (r replay) shrink(records float64, codec cluster.Codec) float64 {
	if r.plan.Codec.Known {
		codec = r.plan.Codec.Value
	}
	return ratio(r.trial, codec, records)
}

// An openBatch is one that still takes records.
type openBatch struct {
	due               float64 // when it leaves
	records, unpacked float64
	arrivals          float64 // the sum of its records' times
}

// regrouped replays a stream, and scales the outcome to one pass.
func (r replay) regrouped(s *stream) (scaled outcome) {
	var o outcome // its bytes leave out headers
	var unpacked float64
	var open openBatch
	var start float64
	rooms := make([]float64, len(s.batches))
	for i := range rooms {
		rooms[i] = r.room(&s.batches[i])
	}
	for i, steps, passed := 0, 0, false; !r.enough(o, passed, steps); {
		a, room := &s.batches[i], rooms[i]
		pace := min(float64(a.Spread), a.gap) / max(float64(a.Records-1), 1)
		for taken := 0.0; taken < float64(a.Records) && (steps < r.steps || o.batches == 0); steps++ {
			now := start + taken*pace
			if open.records > 0 && (now > open.due || open.unpacked+a.unpacked > room) {
				wait := open.records*min(now, open.due) - open.arrivals
				o.add(outcome{1, open.records, open.unpacked * r.shrink(open.records, a.Codec), wait}, 1)
				unpacked += open.unpacked
				open = openBatch{}
			}
			if open.records == 0 {
				open.due = r.due(now, s)
			}
			n := float64(a.Records) - taken
			if open.unpacked+n*a.unpacked > room {
				n = max(math.Floor((room-open.unpacked)/a.unpacked), 1)
			}
			if now+(n-1)*pace > open.due {
				n = math.Floor((open.due-now)/pace) + 1
			}
			open.records += n
			open.unpacked += n * a.unpacked
			open.arrivals += n * (now + pace*(n-1)/2)
			taken += n
		}
		start += a.gap
		if i++; i == len(s.batches) {
			i, passed = 0, true
		}
	}

	// The replay may have stopped among records that are larger or smaller than
	// most, so it gives only the ratio of the bytes.
	scaled.add(o, asSampled(s).records/o.records)
	scaled.bytes = cluster.BatchHeaderBytes*scaled.batches + s.unpacked()*o.bytes/unpacked
	return scaled
}

func (r replay) enough(o outcome, passed bool, steps int) bool {
	return passed && o.batches >= enoughBatches || steps >= r.steps && o.batches > 0
}

// due returns when a batch that opens now will leave.
func (r replay) due(now float64, s *stream) float64 {
	linger := float64(r.plan.Linger.Milliseconds()) + wakeMillis
	if r.habit == eager && s.withOthers {
		return (math.Floor(now/linger) + 1) * linger
	}
	return now + linger
}

// room returns the bytes before compression that a batch of such records holds.
func (r replay) room(a *arrival) float64 {
	room := float64(r.plan.BatchBytes - cluster.BatchHeaderBytes)
	if r.habit == patient {
		room /= r.shrink(room/a.unpacked, a.Codec)
	}
	return room
}
