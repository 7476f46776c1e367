package readers

import (
	"slices"
	"strings"

	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// position is how far a client has read one partition.
type position struct {
	Partition cluster.TopicPartition
	TopicID   string
	Offset    cluster.Maybe[int64] // the next to read
	// Fetch is known for a client that reports distances in place of an offset.
	Fetch cluster.Maybe[fetch]
}

// fetch is the log as the client saw it in its latest fetch.
type fetch struct {
	Start  int64
	Length int64 // the client's lead plus its lag
	End    int64 // never past the end that Rackpulse has read
}

// next returns the position after a report.
func (p position) next(reported *cluster.Position, log *cluster.Partition) position {
	end, offset, sameStart := log.End.Value, reported.Offset, true
	if !log.End.Known {
		return p
	}
	if end < max(p.Offset.Value, p.Fetch.Value.End) { // the log was truncated
		p.Offset, p.Fetch = cluster.Maybe[int64]{}, cluster.Maybe[fetch]{}
	}
	if !offset.Known && reported.Lead.Known && reported.Lag.Known && log.Start.Known {
		f := p.locateFetch(reported.Lead.Value+reported.Lag.Value, log)
		sameStart = f.Start == p.Fetch.Value.Start
		offset, p.Fetch = cluster.Some(f.Start+reported.Lead.Value), cluster.Some(f)
	}
	if !offset.Known {
		return p
	}
	// Metrics may be read a moment after the end offset.
	offset.Value = max(min(offset.Value, end), 0)
	if back := p.Offset.Value - offset.Value; back <= 0 || sameStart && back > thresholds.RetriedRecords {
		p.Offset = offset
	}
	return p
}

// locateFetch finds the log start from which the client counts its lead. That is not
// always the present one: retention may have moved it since the client's last fetch, and
// a follower deletes its segments at other times than the leader.
func (p *position) locateFetch(length int64, log *cluster.Partition) fetch {
	was, end := p.Fetch.Value, log.End.Value
	if p.Fetch.Known && length == was.Length { // it has fetched nothing new
		return was
	}
	fits := func(start int64) bool {
		return was.End <= start+length && start+length <= end+thresholds.EndOffsetSlack
	}
	start := end - length
	if fits(log.Start.Value) {
		start = log.Start.Value
	} else if p.Fetch.Known && fits(was.Start) {
		start = was.Start
	}
	return fetch{Start: start, Length: length, End: min(start+length, end)}
}

// topicIndex finds a topic by its name in metrics, which has _ for each dot. Kafka
// allows no two topics whose names differ only in that.
type topicIndex struct {
	snap   *cluster.Snapshot
	dotted map[string]*cluster.Topic
}

func (index *topicIndex) find(name string) *cluster.Topic {
	if topic := index.snap.Topic(name); topic != nil {
		return topic
	}
	if index.dotted == nil {
		index.dotted = map[string]*cluster.Topic{}
		for i := range index.snap.Topics {
			if topic := &index.snap.Topics[i]; strings.Contains(topic.Name, ".") {
				index.dotted[strings.ReplaceAll(topic.Name, ".", "_")] = topic
			}
		}
	}
	return index.dotted[name]
}

// followPositions returns the client's positions in the partitions that this cluster has, sorted.
func followPositions(before []position, client *cluster.Client, topics *topicIndex) []position {
	var positions []position
	for i := range client.Positions {
		reported := &client.Positions[i]
		topic := topics.find(reported.Topic)
		log := topic.Partition(reported.Partition)
		if log == nil {
			continue
		}
		p := position{Partition: cluster.TopicPartition{Topic: topic.Name, Partition: log.ID}, TopicID: topic.ID}
		if was := findPosition(before, p.Partition); was != nil && was.TopicID == topic.ID {
			p = *was
		}
		positions = append(positions, p.next(reported, log))
	}
	slices.SortFunc(positions, func(a, b position) int { return a.Partition.Compare(b.Partition) })
	return positions
}

// findPosition returns the position in a partition, or nil.
func findPosition(sorted []position, tp cluster.TopicPartition) *position {
	i, found := slices.BinarySearchFunc(sorted, tp, func(p position, tp cluster.TopicPartition) int { return p.Partition.Compare(tp) })
	if !found {
		return nil
	}
	return &sorted[i]
}
