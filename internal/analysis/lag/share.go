package lag

import (
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// firstUnread returns the offset from which the lag is counted, and how that lag is known.
//
// The start offset that Kafka reports for a share group trails its acknowledgements,
// even when every record has one. So the broker's own lag is counted back from the end.
func (at position) firstUnread(end int64) (int64, insight.Basis) {
	offset := min(at.commit.Offset, end)
	switch lag := at.commit.Lag; {
	case lag.Known:
		return max(offset, end-lag.Value), insight.FromBroker
	case at.kind.Has(cluster.Acknowledgements):
		return offset, insight.MayBeAcknowledged
	}
	return offset, insight.FromOffsets
}
