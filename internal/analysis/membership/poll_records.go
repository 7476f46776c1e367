package membership

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// countRecordsPerPoll needs either polls so slow that each one commits, or the
// client's own mean gap.
func (m *member) countRecordsPerPoll(r *Member) {
	t := &m.Timing
	r.RecordsPerPoll = cluster.Missing[float64](needMetrics)
	if t.Advance == 0 || t.Gap <= 0 {
		return
	}
	longPolls := r.Poll.Worst.Bound == cluster.Exact && r.Poll.Worst.Value > t.Gap-thresholds.CommitSlack
	switch {
	case t.Gap > longestDefaultInterval && longPolls:
		r.RecordsPerPoll = cluster.Infer(float64(t.Advance), cluster.Exact, "the advance of its last commit, at one commit a poll")
		r.RecordTime = cluster.Some(t.Gap / time.Duration(t.Advance))
	case r.Client != nil && r.Client.PollGapAvg.Known:
		perPoll := float64(t.Advance) * r.Client.PollGapAvg.Value.Seconds() / t.Gap.Seconds()
		r.RecordsPerPoll = cluster.Infer(perPoll, cluster.Exact, "its commit rate times its mean poll gap")
		if t.Gap < r.Client.PollGapAvg.Value { // commits this close may be a burst, between polls that find nothing
			r.RecordsPerPoll.Bound = cluster.AtMost
		}
	}
}
