package readers

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// rereads compares the records that a client is given with the advance of its positions.
// A client that seeks back to a failing record reports the position after the batch that
// it retries, and that moves on with the log until the batch is full.
type rereads struct {
	At      time.Time // of the latest report
	Records cluster.Maybe[int64]
	// Reports counts those in a row with far more records than advance. The first was at Since.
	Reports int
	Since   time.Time
}

// read updates the reader's positions from its report.
func (r *reader) read(topics *topicIndex) {
	before, was := r.Positions, r.Rereads
	r.Positions = followPositions(before, r.client, topics)
	if !r.client.At.After(was.At) {
		return
	}
	r.Rereads = rereads{At: r.client.At, Records: r.client.RecordsIn}

	var advance int64
	for _, p := range r.Positions {
		earlier := findPosition(before, p.Partition)
		if earlier == nil || !earlier.Offset.Known {
			return
		}
		advance += max(p.Offset.Value-earlier.Offset.Value, 0)
	}
	allTopicsSeen := len(r.Positions) == len(r.client.Positions)
	if given := r.client.RecordsIn.Value - was.Records.Value; was.Records.Known && allTopicsSeen && given > thresholds.RereadFactor*advance {
		r.Rereads.Reports, r.Rereads.Since = was.Reports+1, was.Since
		if was.Reports == 0 {
			r.Rereads.Since = was.At
		}
	}
}

// noteRereads names the reader in the group, if it keeps being given the same records.
func (r *reader) noteRereads(g *cluster.Group, memberID string) {
	if r.client != nil && r.Rereads.Reports >= thresholds.RereadReports && r.Rereads.At.Sub(r.Rereads.Since) >= thresholds.MinStallTimeout {
		g.FromMetrics.Rereader, g.FromMetrics.RereadsSince = memberID, r.Rereads.Since
	}
}
