// Package growth tracks the end offset of every partition, to work out how fast a
// log grows and when an offset was written.
package growth

import (
	"slices"
	"sort"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// unknownEnd is the value in Log.History of an end offset that has never been read.
const unknownEnd = -1

// Log is the history of one topic. Gob stores it by field name, so never rename an
// exported field in it, at any depth.
type Log struct {
	ID         string
	Born       time.Time                  // when this history began; a recreated topic starts a new one
	History    timeseries.Series[[]int64] // the end offsets, by partition
	Partitions []partition
	Traffic    jumpDetector

	seen    []cluster.Partition // in the latest snapshot
	total   cluster.Figure[float64]
	revised time.Duration
	// settled is set once Partitions can change only if the topic does, and resting while it does not.
	settled, resting bool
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
	if len(l.History.Points) == 0 {
		return nil
	}
	return l.History.Last().Value
}

func (l *Log) shrank(topic *cluster.Topic) bool {
	if cluster.Same(l.seen, topic.Partitions) {
		return false
	}
	last := l.lastEnds()
	for i := range topic.Partitions {
		if p := &topic.Partitions[i]; p.End.Known && p.End.Value < endOf(last, p.ID) {
			return true
		}
	}
	return false
}

// observe records the topic's offsets, and returns how many leaders moved.
func (l *Log) observe(topic *cluster.Topic, tick timeseries.Tick) (leadersMoved int) {
	if l.shrank(topic) { // after a truncation, earlier points give wrong times for its offsets
		l.History = timeseries.Series[[]int64]{}
	}
	same := l.seen != nil && cluster.Same(l.seen, topic.Partitions)
	l.recordEnds(topic, same, tick.Now)
	l.History.Last().AfterGap = !tick.Continuous()

	l.resting = l.settled && same && tick.Continuous()
	if l.resting {
		return 0
	}
	leadersMoved = l.observePartitions(topic, tick)
	l.seen, l.total = topic.Partitions, l.sumRates()
	l.settled = same && l.total.Evidence == cluster.Measured && l.total.Value == 0
	return leadersMoved
}

func (l *Log) observePartitions(topic *cluster.Topic, tick timeseries.Tick) (leadersMoved int) {
	window := min(tick.RateWindow(), l.History.Span())
	before, after, fraction := l.History.Around(window)
	seconds := window.Seconds()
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
			state.Rate = cluster.Some(written / seconds)
		}
	}
	return leadersMoved
}

func (l *Log) recordEnds(topic *cluster.Topic, unchanged bool, now time.Time) {
	last := l.lastEnds()
	ends := last
	if !unchanged {
		ends = make([]int64, len(topic.Partitions))
		for i := range topic.Partitions {
			p := &topic.Partitions[i]
			ends[i] = endOf(last, p.ID)
			if p.End.Known {
				ends[i] = p.End.Value
			}
		}
	}
	if last != nil && equalEnds(ends, last) {
		l.revised = l.History.Extend(now, equalEnds)
	} else {
		l.revised = l.History.Add(now, ends)
	}
}

func equalEnds(a, b []int64) bool { return cluster.Same(a, b) || slices.Equal(a, b) }

func endOf(ends []int64, partition int32) int64 {
	if int(partition) >= len(ends) {
		return unknownEnd
	}
	return ends[partition]
}

// Rate returns a partition's recent growth, in offsets a second. It is unknown for one that the
// latest snapshot lacks, as a broker's stale metadata may just after partitions are added.
func (l *Log) Rate(partition int32) cluster.Maybe[float64] {
	if int(partition) >= len(l.Partitions) {
		return cluster.Maybe[float64]{}
	}
	return l.Partitions[partition].Rate
}

// Resting reports whether the topic's partitions and their rates, which are all zero, are as
// they were in the previous snapshot.
func (l *Log) Resting() bool { return l.resting }

// RevisedUpTo returns the greatest Age that the latest snapshot may have changed by more than the
// time that passed, as the history was thinned there. A truncation is not counted.
func (l *Log) RevisedUpTo() time.Duration { return l.revised }

// Quiet reports whether the log is Resting, and its earlier traffic has been forgotten.
func (l *Log) Quiet() bool { return l.resting && l.Traffic.Usual < 1 }

// RestedUntil adds to a Quiet log, restored from a checkpoint, the time for which it went on Resting.
func (l *Log) RestedUntil(at time.Time) {
	l.Traffic.Watched += at.Sub(l.History.At)
	l.History.Extend(at, equalEnds)
}

// TotalRate sums Rate over the topic.
func (l *Log) TotalRate() cluster.Figure[float64] { return l.total }

func (l *Log) sumRates() cluster.Figure[float64] {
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

// Age returns how long before the latest snapshot an offset below the end was written. If that
// was before the partition was first seen, or in a gap in observation, it returns the least that
// it can be, and false.
func (l *Log) Age(partition int32, offset int64) (age time.Duration, observed bool) {
	points := l.History.Points
	isPast := func(i int) bool { return endOf(points[i].Value, partition) > offset }
	// Most commits are within the last step, or else older than the whole history.
	i := len(points) - 1
	switch {
	case i == 0 || !isPast(i-1):
	case isPast(0):
		i = 0
	default:
		i = sort.Search(i, isPast)
	}
	if i == 0 {
		return points[0].Age, false
	}
	earlier, later := &points[i-1], &points[i]
	from, to := endOf(earlier.Value, partition), endOf(later.Value, partition)
	if from == unknownEnd || later.AfterGap {
		return later.Age, false
	}
	fraction := min(float64(offset+1-from)/float64(to-from), 1)
	return earlier.Age - timeseries.Scale(earlier.Age-later.Age, fraction), true
}
