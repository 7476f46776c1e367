// Package growth tracks the end offset of every partition, to work out how fast a
// log grows and when an offset was written.
package growth

import (
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// unknownEnd is the value in Log.Ends of an end offset that has never been read.
const unknownEnd = -1

// Log is the history of one topic. Gob stores it by field name, so never rename an
// exported field in it, at any depth.
type Log struct {
	ID         string
	Born       time.Time                  // when this history began; a recreated topic starts a new one
	Ends       timeseries.Series[[]int64] // the end offsets, by partition
	Partitions []partition
	Traffic    jumpDetector
}

type partition struct {
	Leader     cluster.Maybe[int32]   // the last one seen
	LastStable cluster.Maybe[int64]   // only while it is below the end
	Blocked    bool                   // LastStable was the same in the last two snapshots
	Rate       cluster.Maybe[float64] // offsets a second
}

// replacedBy reports whether topic is a different topic with the same name.
func (l *Log) replacedBy(topic *cluster.Topic) bool {
	if l.ID != "" && topic.ID != "" {
		return l.ID != topic.ID
	}
	return len(topic.Partitions) < len(l.Partitions) || l.shrank(topic)
}

// lastEnds returns the latest end offsets, or nil.
func (l *Log) lastEnds() []int64 {
	if len(l.Ends) == 0 {
		return nil
	}
	return l.Ends.Last().Value
}

func (l *Log) shrank(topic *cluster.Topic) bool {
	last := l.lastEnds()
	return slices.ContainsFunc(topic.Partitions, func(p cluster.Partition) bool {
		return p.End.Known && p.End.Value < endOf(last, p.ID)
	})
}

// observe records the topic's offsets, and returns how many leaders moved.
func (l *Log) observe(topic *cluster.Topic, tick timeseries.Tick) (leadersMoved int) {
	if l.shrank(topic) { // after a truncation, earlier points give wrong times for its offsets
		l.Ends = nil
	}
	l.recordEnds(topic, tick.Now)
	l.Ends[len(l.Ends)-1].AfterGap = !tick.Continuous()

	window := min(tick.RateWindow(), l.Ends.Span())
	before, after, fraction := l.Ends.Around(tick.Now.Add(-window))
	if previous := l.Partitions; len(previous) != len(topic.Partitions) {
		l.Partitions = make([]partition, len(topic.Partitions))
		copy(l.Partitions, previous)
	}
	for i := range topic.Partitions {
		p, state := &topic.Partitions[i], &l.Partitions[i]
		if p.Leader.Known {
			if state.Leader.Known && state.Leader != p.Leader {
				leadersMoved++
			}
			state.Leader = p.Leader
		}

		open := p.LastStable.Known && p.End.Known && p.LastStable.Value < p.End.Value
		state.Blocked = open && state.LastStable == p.LastStable
		state.LastStable = cluster.Maybe[int64]{Value: p.LastStable.Value, Known: open}

		state.Rate = cluster.Maybe[float64]{}
		if from := endOf(before, p.ID); window > 0 && p.End.Known && from != unknownEnd {
			written := float64(p.End.Value) - timeseries.Interpolate(from, endOf(after, p.ID), fraction)
			state.Rate = cluster.Some(written / window.Seconds())
		}
	}
	return leadersMoved
}

func (l *Log) recordEnds(topic *cluster.Topic, now time.Time) {
	last := l.lastEnds()
	ends := make([]int64, len(topic.Partitions))
	for i, p := range topic.Partitions {
		ends[i] = endOf(last, p.ID)
		if p.End.Known {
			ends[i] = p.End.Value
		}
	}
	if last != nil && slices.Equal(ends, last) {
		l.Ends.Extend(now, slices.Equal)
	} else {
		l.Ends.Add(now, ends)
	}
}

func endOf(ends []int64, partition int32) int64 {
	if int(partition) >= len(ends) {
		return unknownEnd
	}
	return ends[partition]
}

// Rate returns a partition's recent growth, in offsets a second.
func (l *Log) Rate(partition int32) cluster.Maybe[float64] { return l.Partitions[partition].Rate }

// TotalRate sums Rate over the topic.
func (l *Log) TotalRate() cluster.Figure[float64] {
	const basis = "growth of the end offsets"
	var sum cluster.Sum[float64]
	for _, p := range l.Partitions {
		if p.Rate.Known {
			sum.Add(cluster.Measure(p.Rate.Value, basis))
		} else {
			sum.Add(cluster.Figure[float64]{})
		}
	}
	return sum.Total(basis, "needs the end offsets of every partition from two collections")
}

// OpenTransaction returns the offset at which a transaction holds back a
// partition's read_committed consumers.
func (l *Log) OpenTransaction(partition int32) (offset int64, open bool) {
	p := l.Partitions[partition]
	return p.LastStable.Value, p.Blocked
}

// WrittenAt returns when an offset below the end was written. If that was before
// the partition was first seen, or in a gap in observation, it returns the latest time
// that it can have been, and false.
func (l *Log) WrittenAt(partition int32, offset int64) (at time.Time, observed bool) {
	for i := len(l.Ends) - 1; i > 0; i-- {
		earlier, later := l.Ends[i-1], l.Ends[i]
		from, to := endOf(earlier.Value, partition), endOf(later.Value, partition)
		switch {
		case from == unknownEnd, from <= offset && later.AfterGap:
			return later.At, false
		case from <= offset:
			fraction := min(float64(offset+1-from)/float64(to-from), 1)
			return earlier.At.Add(timeseries.Scale(later.At.Sub(earlier.At), fraction)), true
		}
	}
	return l.Ends[0].At, false
}
