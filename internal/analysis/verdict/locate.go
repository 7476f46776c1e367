package verdict

import (
	"slices"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// locate lists where the member of a symptom stopped reading, as a record there may be
// what hung or killed it. It names the partition if the member hangs, or its task failed and held only one.
func (s *Signals) locate(sym *symptom) {
	hangs := sym.verdict == insight.SlowPoll
	if !hangs && sym.verdict != insight.HeartbeatLost && sym.reason != stopped && sym.reason != taskFailed {
		return
	}
	for i := range s.Backlog.Partitions {
		p := &s.Backlog.Partitions[i]
		held := p.OwnersLeft > 0 || sym.exit == nil && sym.member != nil && p.Owner == sym.member.Name
		if held && p.Commit.Known && p.Waiting > 0 {
			sym.stoppedAt = append(sym.stoppedAt, stall{Partition: p, internal: s.internal(p)})
		}
	}
	slices.SortStableFunc(sym.stoppedAt, likeliestCauseFirst)
	if n := len(sym.stoppedAt); n > 0 && hangs || n == 1 && sym.reason == taskFailed {
		sym.partition, sym.offset = cluster.Some(sym.stoppedAt[0].TopicPartition), sym.stoppedAt[0].Commit
	}
}
