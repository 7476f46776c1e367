// Package cost counts the bytes that each group fetched, and the zones that they
// moved between.
package cost

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// longestGap is the longest break after which commits are still counted from
// where they were. Placement and record sizes from longer ago cannot be trusted.
const longestGap = time.Hour

// uncounted marks a partition with no position to count from.
const uncounted = -1

// Ledger holds the offsets up to which traffic has been counted.
type Ledger struct {
	At     time.Time
	Groups map[string]map[string]*cursors // by group, then topic
}

type cursors struct {
	TopicID string
	Offsets []int64 // by partition
}

// Sizer tells what one offset of a partition weighs on the wire.
type Sizer interface {
	BytesPerOffset(topic *cluster.Topic, partition int32) (float64, bool)
}

// Reading is what is known of how one group reads.
type Reading struct {
	Group *cluster.Group
	Team  string
	// Reader returns who read a partition, or the zero Reader.
	Reader func(cluster.TopicPartition) Reader
	// Skipped is set when the commits moved without anyone reading.
	Skipped bool
}

// Open starts a cycle, and returns the span that its traffic will cover.
func (l *Ledger) Open(snap *cluster.Snapshot) time.Duration {
	span := snap.At.Sub(l.At)
	l.At = snap.At
	if l.Groups == nil || span <= 0 || span > longestGap {
		l.Groups = map[string]map[string]*cursors{}
		return 0
	}
	if snap.GroupsComplete {
		maps.DeleteFunc(l.Groups, func(name string, _ map[string]*cursors) bool { return snap.Group(name) == nil })
	}
	return span
}

// Count returns a group's traffic since it was last counted.
func (l *Ledger) Count(snap *cluster.Snapshot, r Reading, placement *Placement, sizer Sizer) []insight.Traffic {
	if !r.Group.CommitsKnown {
		return nil
	}
	previous, next := l.Groups[r.Group.Name], map[string]*cursors{}
	l.Groups[r.Group.Name] = next

	volumes := map[insight.Route]insight.Volume{}
	for _, commit := range r.Group.Commits {
		topic := snap.Topic(commit.Topic)
		partition := topic.Partition(commit.Partition)
		if partition == nil {
			continue
		}
		if next[topic.Name] == nil {
			next[topic.Name] = previous[topic.Name].carry(topic)
		}
		read := advance(&next[topic.Name].Offsets[partition.ID], commit.Offset, partition)
		if read == 0 || r.Skipped {
			continue
		}

		path := placement.fetch(partition, r.Reader(commit.TopicPartition))
		route := path.route(insight.Route{Kind: insight.Fetch, Group: r.Group.Name, Topic: topic.Name, Team: r.Team})
		volume := insight.Volume{Unsized: read}
		if size, ok := sizer.BytesPerOffset(topic, partition.ID); ok {
			volume = path.volume(float64(read) * size)
		} else {
			route.Evidence = cluster.Unknown
		}
		volume.Add(volumes[route])
		volumes[route] = volume
	}
	return sorted(volumes)
}

// carry returns cursors that fit topic, keeping c's if it is still that topic.
func (c *cursors) carry(topic *cluster.Topic) *cursors {
	if c == nil || c.TopicID != topic.ID {
		c = &cursors{TopicID: topic.ID}
	}
	for len(c.Offsets) < len(topic.Partitions) {
		c.Offsets = append(c.Offsets, uncounted)
	}
	return c
}

// advance moves a cursor to a commit and returns the offsets that were read. A
// commit outside the log leaves no cursor: a reset follows it, and is not traffic.
func advance(cursor *int64, commit int64, p *cluster.Partition) int64 {
	from := *cursor
	*cursor = commit
	if p.End.Known && commit > p.End.Value || p.Start.Known && commit < p.Start.Value {
		*cursor = uncounted
	}
	if from == uncounted || *cursor == uncounted {
		return 0
	}
	return max(commit-from, 0)
}

func sorted(volumes map[insight.Route]insight.Volume) []insight.Traffic {
	traffic := make([]insight.Traffic, 0, len(volumes))
	for route, volume := range volumes {
		traffic = append(traffic, insight.Traffic{Route: route, Volume: volume})
	}
	slices.SortFunc(traffic, func(a, b insight.Traffic) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.FromZone, b.FromZone),
			cmp.Compare(a.ToZone, b.ToZone), cmp.Compare(a.Evidence, b.Evidence))
	})
	return traffic
}
