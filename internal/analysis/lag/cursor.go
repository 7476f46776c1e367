package lag

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// cursor is what is remembered of a commit in one partition.
type cursor struct {
	Offset, End     int64
	Behind, Waiting time.Duration
	Markers         int64 // that were seen to follow Offset
	ReplayTo        int64 // where the commit stood before it was rewound
	// Uncommitted is the end offset at the first sight of "no commit".
	Uncommitted cluster.Maybe[int64]

	Seen, Backlog, Expired bool
	Advanced               bool // in the last cycle
	Overran                bool // the last wait that ended was past the group's patience
}

// follow compares a commit with where it was, and moves the cursor to it.
func (s *partitionScan) follow(row *insight.Partition, c *cursor) {
	was := *c
	*c = cursor{
		Seen: true, Offset: row.Commit.Value, End: row.End.Value,
		Backlog: row.Lag.Value > 0, Behind: row.Behind.Value, Expired: row.Expired > 0, Markers: row.Markers,
	}
	if !was.Seen {
		return
	}
	s.moved.Produced += max(c.End-was.End, 0)
	wasInLog := was.Offset <= was.End && !was.Expired
	row.BeyondEnd = c.Offset > c.End && was.Offset > was.End

	var waited time.Duration
	if was.Backlog {
		waited = was.Waiting + s.tick.Observed()
	}
	c.ReplayTo, c.Overran = was.ReplayTo, was.Overran
	if c.Offset == was.Offset {
		c.Markers = max(c.Markers, was.Markers)
	}
	switch {
	case c.Offset == was.Offset && c.Backlog:
		c.Waiting, row.Waiting = waited, waited
	case c.Offset > was.Offset && wasInLog:
		s.moved.Consumed += max(min(c.Offset, c.End)-was.Offset, 0)
		c.Advanced, s.nimble = true, s.nimble || was.Advanced
		// A stall that ends is no habit, however often it returns. Two in a row, with
		// no ordinary commit between them, are the commit interval.
		if c.Overran = was.Waiting >= s.patience; !c.Overran || was.Overran {
			s.ordinary, s.longestWait = true, max(s.longestWait, was.Waiting)
			if row.Behind.Known() && row.Behind.Value <= max(waited/2, s.tick.Interval) {
				s.longestCatchUp = max(s.longestCatchUp, waited)
			}
		}
	case c.Offset < was.Offset && wasInLog:
		s.rewound += was.Offset - c.Offset
		c.ReplayTo = max(was.ReplayTo, was.Offset)
	}
	s.toReplay += max(c.ReplayTo-c.Offset, 0)
}

// awaitFirstCommit times a partition that has grown since it was first seen with
// no commit. Older records may have been skipped on purpose.
func (s *partitionScan) awaitFirstCommit(row *insight.Partition, c *cursor) {
	switch {
	case !c.Uncommitted.Known:
		*c = cursor{Uncommitted: row.End}
	case row.End.Value > c.Uncommitted.Value:
		c.Waiting += s.tick.Observed()
		row.Waiting = c.Waiting
	}
}

// countLoss decides whether a commit before the start of its log means lost
// records. It takes the cursor of the previous look.
func (s *partitionScan) countLoss(at position, row *insight.Partition, was *cursor) {
	// One offset is as likely a transaction marker that nobody would have read.
	if row.Expired <= max(was.Markers, 1) {
		return
	}
	// Kafka Streams commits and then purges, and both can fall between our reads of
	// the commit and of the start. So it takes two looks, unless retention was near.
	retention := at.topic.Config.Value.Retention
	if was.Expired || retention > 0 && was.Behind >= retention/2 {
		if s.lost += row.Expired; row.Expired > s.mostLost.Expired {
			s.mostLost = *row
		}
	}
}
