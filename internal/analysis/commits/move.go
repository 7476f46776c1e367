// Package commits follows a group's committed offsets from one cycle to the next.
// The lag and membership packages share its Table.
package commits

import (
	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// Move says how a committed offset differs from the one before.
type Move uint8

// The moves.
const (
	NotCompared Move = iota // the commit is new, or it or the end offset could not be read
	Unchanged
	Advanced
	SteppedBack // by a few offsets, as when a member commits out of order
	Rewound
	FromOutsideLog // the commit was outside the log, so the distance is not a number of records
	LocksExpired   // a share group's start offset moved a little, as it does when nobody acknowledges
)

// Classify compares two commits, of which the first was within the log.
func Classify(from, to int64) Move {
	switch {
	case to == from:
		return Unchanged
	case to > from:
		return Advanced
	case from-to < thresholds.SmallestRewind:
		return SteppedBack
	}
	return Rewound
}

// InLog reports whether an offset lies within a log, as far as the log's ends are known.
func InLog(p *cluster.Partition, offset int64) bool {
	if p.End.Known && offset >= p.End.Value {
		return offset == p.End.Value // the start is read separately, and may have passed this end
	}
	return !p.Start.Known || offset >= p.Start.Value
}
