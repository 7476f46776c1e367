package sample

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/store/internal/series"
)

// GroupAt is a group in the cycle of that time.
type GroupAt struct {
	*insight.Group
	At time.Time
}

// UpdateGroup gives e those samples of a group that may differ from the previous cycle's, in
// which the group may be nil. An abandoned group that needs no attention is sampled once in five
// minutes, without its partitions: its lag grows with every record that anyone writes, and would
// otherwise cost as much as a live group's.
func (s *Sampler) UpdateGroup(e *series.EntityWriter, was, is GroupAt) {
	follows := was.Group != nil && !e.IsNew()
	if follows && is.atRest() && was.atRest() && is.restState() == was.restState() {
		return
	}
	e.Set(series.MainPart, s.group(is.Group))
	if !follows || !cluster.Same(is.sampledPartitions(), was.sampledPartitions()) {
		e.Set(series.PartitionPart, s.partitions(is.sampledPartitions()))
	}
}

func (g GroupAt) atRest() bool {
	return g.Abandoned && !g.Severity.NeedsAttention() && g.FindingID == ""
}

func (g GroupAt) sampledPartitions() []insight.Partition {
	if g.atRest() {
		return nil
	}
	return g.Partitions
}

// restState is what must change for a group at rest to be sampled again.
type restState struct {
	period   int64
	verdict  insight.Verdict
	severity insight.Severity
	known    [5]bool
}

func (g GroupAt) restState() restState {
	return restState{
		g.At.UnixMilli() / series.FiveMinutes, g.Verdict, g.Severity,
		[...]bool{g.Records.Known(), g.Behind.Known(), g.ProduceRate.Known(), g.ConsumeRate.Known(), g.MemberCount.Known},
	}
}
