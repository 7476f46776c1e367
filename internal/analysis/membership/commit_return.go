package membership

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// CommitReturn is an offset to which a running member's commit has gone back. Java's
// KIP-848 consumer does that while its application seeks back to a failing record: it
// commits from a thread of its own, at times before the seek and at times after it.
type CommitReturn struct {
	cluster.TopicPartition
	Offset, From int64 // From is the commit before the latest return
	First, Last  time.Time
	Times        int
}

// Recent reports whether the commit has gone back lately.
func (r *CommitReturn) Recent(now time.Time) bool {
	return r.Times > 0 && now.Sub(r.Last).Abs() <= thresholds.HoldAfterReturn
}

func (r *CommitReturn) note(commit cluster.CommitEvent, from int64) {
	switch recent := r.Recent(commit.At); {
	case recent && r.TopicPartition == commit.TopicPartition && r.Offset == commit.Offset:
		r.From, r.Last, r.Times = from, commit.At, r.Times+1
	case !recent || r.Times == 1:
		*r = CommitReturn{TopicPartition: commit.TopicPartition, Offset: commit.Offset, From: from, First: commit.At, Last: commit.At, Times: 1}
	}
}
