package cost

import (
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/commits"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// uncounted marks a partition with no position to count from.
const uncounted = -1

// cursors holds the offsets up to which the partitions of one topic have been counted.
// They are kept separately from the commits.Table because the ledger is saved in every
// cycle and the table only once a minute, so after a crash the table is older.
type cursors struct {
	TopicID string
	Offsets []int64 // by partition
	// Furthest is a partition's offset before a rewind. It is kept until the group has
	// read that far again.
	Furthest map[int32]int64

	usedAt time.Time // when its group last had a commit here
}

// fit returns a cursor for each partition of topic, reusing c unless the topic was recreated.
func (c *cursors) fit(topic *cluster.Topic) *cursors {
	if c == nil || c.TopicID != topic.ID {
		c = &cursors{TopicID: topic.ID}
	}
	c.Offsets = slices.Grow(c.Offsets, max(len(topic.Partitions)-len(c.Offsets), 0))
	for len(c.Offsets) < len(topic.Partitions) {
		c.Offsets = append(c.Offsets, uncounted)
	}
	return c
}

// grow moves a cursor to the end of its log, and returns the offsets written.
func (c *cursors) grow(p *cluster.Partition) int64 {
	from := c.Offsets[p.ID]
	if !p.End.Known {
		return 0
	}
	c.Offsets[p.ID] = p.End.Value
	if from == uncounted {
		return 0
	}
	return max(p.End.Value-from, 0)
}

// advance moves a cursor to a commit, and returns the offsets that were read for
// the first time and those read again. A commit outside the log leaves no cursor:
// a reset follows it, and is not traffic.
func (c *cursors) advance(p *cluster.Partition, commit int64) (fetched, replayed int64) {
	from := c.Offsets[p.ID]
	switch move := commits.Classify(from, commit); {
	case !commits.InLog(p, commit):
		c.Offsets[p.ID] = uncounted
		delete(c.Furthest, p.ID)
		return 0, 0
	case move == commits.Unchanged, move == commits.SteppedBack:
		return 0, 0
	}

	c.Offsets[p.ID] = commit
	if from == uncounted {
		return 0, 0
	}
	if commit > from && len(c.Furthest) == 0 {
		return commit - from, 0
	}
	furthest := max(c.Furthest[p.ID], from)
	if commit < furthest {
		if c.Furthest == nil {
			c.Furthest = map[int32]int64{}
		}
		c.Furthest[p.ID] = furthest
		return 0, max(commit-from, 0)
	}
	delete(c.Furthest, p.ID)
	return commit - furthest, furthest - from
}

func (c *cursors) replaying(partition int32) bool { return c != nil && c.Furthest[partition] > 0 }
