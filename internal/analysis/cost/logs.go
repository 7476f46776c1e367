package cost

import (
	"maps"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

const noLeader = -1

// topicLog tracks the end offsets and leaders of one topic's partitions.
type topicLog struct {
	Ends      *cursors
	Leaders   []int32                // by partition: the last one seen, or noLeader
	Handovers map[int32]leaderChange // by partition: the latest, while it is recent

	written []int64 // by partition: the offsets written in this cycle; empty if none were
	seen    []cluster.Partition
	// grewOnlyAt is the latest cycle in which no log's bounds changed, except that ends rose. A
	// commit that was not past its end is then within its log if it was before.
	grewOnlyAt time.Time
	inBase     bool // as it is now
}

type leaderChange struct {
	At     time.Time
	From   int32 // the previous leader
	Offset int64 // the estimated end offset at the change
}

// transfer is a number of offsets that were written to or read from one partition.
type transfer struct {
	cluster.TopicPartition
	Kind         insight.TrafficKind
	Offsets      float64
	FormerLeader cluster.Maybe[int32] // set if the transfer came before a leader change
}

// observeLogs returns the writes since the previous cycle, in topic order.
func (l *Ledger) observeLogs(c *cycle) []transfer {
	l.writes = l.writes[:0]
	if l.Logs == nil {
		l.Logs = map[string]*topicLog{}
	}
	c.logs = l.Logs
	var counted int
	for i := range c.Topics {
		topic := &c.Topics[i]
		if topic.Internal {
			continue
		}
		log := l.Logs[topic.Name]
		if log == nil || log.Ends.TopicID != topic.ID {
			log = new(topicLog)
			l.Logs[topic.Name] = log
		}
		l.writes = log.observe(c, topic, l.writes)
		counted++
	}
	if len(l.Logs) > counted {
		for name := range l.Logs {
			if topic := c.Topic(name); topic == nil || topic.Internal {
				l.forgetTopic(name)
			}
		}
	}
	return l.writes
}

// observe records the topic's end offsets and leaders, and appends its new writes.
func (l *topicLog) observe(c *cycle, topic *cluster.Topic, writes []transfer) []transfer {
	l.Ends = l.Ends.fit(topic)
	for len(l.Leaders) < len(topic.Partitions) {
		l.Leaders = append(l.Leaders, noLeader)
	}
	maps.DeleteFunc(l.Handovers, func(_ int32, change leaderChange) bool { return c.isGap(c.At.Sub(change.At)) })

	l.written = l.written[:0]
	was := l.seen
	l.seen = topic.Partitions
	if cluster.Same(was, l.seen) {
		l.grewOnlyAt = c.At
		return writes
	}
	l.inBase = false
	if grewOnly(was, l.seen) {
		l.grewOnlyAt = c.At
	}
	for i := range topic.Partitions {
		p := &topic.Partitions[i]
		offsets := l.Ends.grow(p)
		l.written = append(l.written, offsets)
		end := l.Ends.Offsets[i]
		if former := l.Leaders[i]; p.Leader.Known && p.Leader.Value != former {
			l.Leaders[i] = p.Leader.Value
			if former != noLeader {
				if l.Handovers == nil {
					l.Handovers = map[int32]leaderChange{}
				}
				l.Handovers[p.ID] = leaderChange{At: c.At, From: former, Offset: end - offsets/2}
			}
		}
		if offsets > 0 {
			writes = l.appendTransfers(writes, cluster.TopicPartition{Topic: topic.Name, Partition: p.ID}, insight.Produce, end-offsets, end)
		}
	}
	return writes
}

func grewOnly(was, is []cluster.Partition) bool {
	if len(was) != len(is) {
		return false
	}
	for i := range is {
		a, b := &was[i], &is[i]
		if a.Start != b.Start || !a.End.Known || !b.End.Known || a.End.Value > b.End.Value || a.Start.Value > a.End.Value {
			return false
		}
	}
	return true
}

// written returns the offsets that a partition grew by in this cycle.
func (c *cycle) written(tp cluster.TopicPartition) int64 {
	if l := c.logs[tp.Topic]; l != nil && uint(tp.Partition) < uint(len(l.written)) {
		return l.written[tp.Partition]
	}
	return 0
}

// appendTransfers appends the offsets in [from, to), split at a leader change. A
// consumer that keeps up fetched the offsets just below the change from the former
// leader, and commits them later. One that is far behind gets them from the new leader.
func (l *topicLog) appendTransfers(list []transfer, tp cluster.TopicPartition, kind insight.TrafficKind, from, to int64) []transfer {
	if l != nil && len(l.Handovers) > 0 && kind != insight.Replay {
		if change, ok := l.Handovers[tp.Partition]; ok && from < change.Offset && change.Offset-to <= to-from {
			list = append(list, transfer{tp, kind, float64(min(to, change.Offset) - from), cluster.Some(change.From)})
			from = change.Offset
		}
	}
	if to > from {
		list = append(list, transfer{TopicPartition: tp, Kind: kind, Offsets: float64(to - from)})
	}
	return list
}

// partitionOf returns a transfer's partition with the leader that it had at the
// time, or nil if the partition no longer exists.
func (c *cycle) partitionOf(t transfer) *cluster.Partition {
	p := c.Topic(t.Topic).Partition(t.Partition)
	if p == nil || !t.FormerLeader.Known {
		return p
	}
	then := *p
	then.Leader = t.FormerLeader
	return &then
}

func (c *cycle) bytesOf(t transfer) float64 { return t.Offsets * c.sizeOf(t.TopicPartition).Expected }
