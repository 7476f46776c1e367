package lag

import (
	"github.com/rackpulse/rackpulse/internal/analysis/commits"
	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// firstUnread returns the offset from which the lag is counted, and how that lag is known.
//
// The start offset that Kafka reports for a share group trails its acknowledgements,
// even when every record has one. So the broker's own lag is counted back from the end.
func (at *position) firstUnread(end int64) (int64, insight.Basis) {
	offset := min(at.commit.Offset, end)
	switch lag := at.commit.Lag; {
	case lag.Known:
		return max(offset, end-lag.Value), insight.FromBroker
	case at.acknowledges:
		return offset, insight.MayBeAcknowledged
	}
	return offset, insight.FromOffsets
}

// onlyLocksExpired reports whether a share group's start offset moved without any record
// being read. The broker stores it again when the locks of a silent member expire.
func (at *position) onlyLocksExpired(was, now *commits.Progress) bool {
	moved, written := now.Offset-was.Offset, now.End-was.EndAtCommit
	return at.acknowledges && was.Waiting > 0 && now.Behind >= was.Behind && written > thresholds.ExpiredLockFactor*moved
}
