package cost

import (
	"maps"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// noLeader is no broker's id.
const noLeader = -1

// log follows the ends and leaders of one topic's partitions.
type log struct {
	Ends      *cursors
	Leaders   []int32 // by partition; the last that was seen
	Handovers map[int32]handover

	grown []int64 // offsets in this cycle, by partition
}

// handover is a partition's latest change of leader.
type handover struct {
	At     time.Time
	From   int32
	Offset int64 // about where the log ended
}

// stretch is a number of offsets of one partition that were written or read.
type stretch struct {
	cluster.TopicPartition
	Kind    insight.TrafficKind
	Offsets float64
	// FormerLeader is set if they moved before the present leader took over.
	FormerLeader cluster.Maybe[int32]
}

// followLogs returns what was written since the previous cycle, by topic.
func (l *Ledger) followLogs(c *count) []stretch {
	written := l.writes[:0]
	c.logs = make(map[string]*log, len(l.Logs))
	for i := range c.Topics {
		topic := &c.Topics[i]
		if topic.Internal {
			continue
		}
		followed := l.Logs[topic.Name]
		if followed == nil || followed.Ends.TopicID != topic.ID {
			followed = new(log)
		}
		c.logs[topic.Name] = followed
		written = followed.follow(c, topic, written)
	}
	l.Logs, l.writes = c.logs, written
	return written
}

func (l *log) follow(c *count, topic *cluster.Topic, written []stretch) []stretch {
	l.Ends = l.Ends.carry(topic)
	for len(l.Leaders) < len(topic.Partitions) {
		l.Leaders = append(l.Leaders, noLeader)
	}
	maps.DeleteFunc(l.Handovers, func(_ int32, h handover) bool { return c.tooLong(c.At.Sub(h.At)) })

	l.grown = l.grown[:0]
	for i := range topic.Partitions {
		p := &topic.Partitions[i]
		offsets := l.Ends.grow(p)
		l.grown = append(l.grown, offsets)
		end := l.Ends.Offsets[i]
		if former := l.Leaders[i]; p.Leader.Known && p.Leader.Value != former {
			if l.Leaders[i] = p.Leader.Value; former != noLeader {
				if l.Handovers == nil {
					l.Handovers = map[int32]handover{}
				}
				l.Handovers[p.ID] = handover{At: c.At, From: former, Offset: end - offsets/2}
			}
		}
		tp := cluster.TopicPartition{Topic: topic.Name, Partition: p.ID}
		if offsets > 0 {
			written = l.cut(written, stretch{TopicPartition: tp, Kind: insight.Produce}, end-offsets, end)
		}
	}
	return written
}

// written returns the offsets that a partition grew by in this cycle.
func (c *count) written(tp cluster.TopicPartition) int64 {
	if l := c.logs[tp.Topic]; l != nil && uint(tp.Partition) < uint(len(l.grown)) {
		return l.grown[tp.Partition]
	}
	return 0
}

// cut appends the offsets from one to another, apart by who led when they moved.
// Those just below a handover are the former leader's: a reader that keeps up
// commits them only later. One that is far behind gets them from the new leader.
func (l *log) cut(to []stretch, s stretch, from, until int64) []stretch {
	if l != nil && s.Kind != insight.Replay {
		if h, ok := l.Handovers[s.Partition]; ok && from < h.Offset && h.Offset-until <= until-from {
			before := s
			before.Offsets, before.FormerLeader = float64(min(until, h.Offset)-from), cluster.Some(h.From)
			to, from = append(to, before), h.Offset
		}
	}
	if s.Offsets = float64(until - from); s.Offsets > 0 {
		to = append(to, s)
	}
	return to
}

// partitionOf returns the partition as it was led at the time, or nil if it is gone.
func (c *count) partitionOf(s stretch) *cluster.Partition {
	p := c.Topic(s.Topic).Partition(s.Partition)
	if p == nil || !s.FormerLeader.Known {
		return p
	}
	then := *p
	then.Leader = s.FormerLeader
	return &then
}

func (c *count) bytesOf(s stretch) float64 {
	size, _ := c.sizeOf(s.TopicPartition)
	return s.Offsets * size.Expected
}
