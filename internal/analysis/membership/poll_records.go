package membership

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// pollSamples compares a member's last two gaps between commits. One alone says little
// of the time that a record takes: some clients commit what the poll before had returned,
// and the first slow poll shares its commit with fast ones. Two alike are right either way.
type pollSamples struct {
	At      time.Time // of the last commit
	Gap     time.Duration
	Advance int64
	// Steady is set if the gap just before had about the same length and advance.
	Steady bool
}

func (p *pollSamples) add(t *commitTiming) {
	if t.LastCommit.Equal(p.At) {
		return
	}
	follows := (t.LastCommit.Sub(p.At) - t.Gap).Abs() <= thresholds.CommitSlack
	steady := follows && similar(t.Gap, p.Gap) && similar(t.Advance, p.Advance)
	*p = pollSamples{At: t.LastCommit, Gap: t.Gap, Advance: t.Advance, Steady: steady}
}

func similar[T ~int64](a, b T) bool {
	return float64(max(a, b)) <= thresholds.SimilarPollFactor*float64(min(a, b))
}

// countRecordsPerPoll needs either polls so slow that each one commits, or the
// client's own mean gap.
func (m *member) countRecordsPerPoll(r *Member) {
	t := &m.Timing
	m.Polls.add(t)
	r.RecordsPerPoll = cluster.Missing[float64](needMetrics)
	if t.Advance == 0 || t.Gap <= 0 {
		return
	}
	pastTimer := t.Gap > max(longestDefaultInterval, m.library().CommitInterval+thresholds.CommitSlack)
	commitPerPoll := pastTimer && r.Poll.Worst.Bound == cluster.Exact && r.Poll.Worst.Value > t.Gap-thresholds.CommitSlack
	switch {
	case commitPerPoll && m.Polls.Steady:
		r.RecordsPerPoll = cluster.Infer(float64(t.Advance), cluster.Exact, "how far its last commit moved, assuming one commit per poll")
		r.RecordTime = cluster.Some(t.Gap / time.Duration(t.Advance))
	case commitPerPoll:
		r.RecordsPerPoll.Basis = "its polls vary too much to count their records; that needs two similar polls in a row"
	case r.Client != nil && r.Client.PollGapAvg.Known:
		perPoll := float64(t.Advance) * r.Client.PollGapAvg.Value.Seconds() / t.Gap.Seconds()
		r.RecordsPerPoll = cluster.Infer(perPoll, cluster.Exact, "its commit rate times its mean poll gap")
		if t.Gap < r.Client.PollGapAvg.Value { // commits this close may be a burst, between polls that find nothing
			r.RecordsPerPoll.Bound = cluster.AtMost
		}
	}
}
