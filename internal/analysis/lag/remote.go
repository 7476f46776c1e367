package lag

import (
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// remoteRecords returns how many of p's unread records are only in remote storage.
func (at *position) remoteRecords(p *insight.Partition) cluster.Maybe[int64] {
	if !p.HasBacklog() {
		return cluster.Some[int64](0)
	}
	if !at.partition.LocalStart.Known {
		config := &at.topic.Config
		return cluster.Maybe[int64]{Known: config.Known && !config.Value.Tiered}
	}
	local := p.End.Value - at.partition.LocalStart.Value
	return cluster.Some(max(p.Lag.Value-local, 0))
}

// noteRemote sets p.Remote, and returns the records that it stands for.
func (at *position) noteRemote(p *insight.Partition) int64 {
	records, known := at.remoteRecords(p).Get()
	p.Remote = cluster.Maybe[bool]{Value: records > 0, Known: known}
	return records
}

func (s *partitionScan) countRemote(at *position, p *insight.Partition) {
	s.remote += at.noteRemote(p)
	s.remoteUnknown = s.remoteUnknown || !p.Remote.Known
}

func (s *partitionScan) sumRemote() cluster.Figure[int64] {
	const missing = "needs the offset at which each tiered partition's local log starts"
	switch {
	case !s.remoteUnknown && s.unreadable == 0:
		return cluster.Measure(s.remote, "local start offset minus committed offset")
	case s.remote > 0:
		return cluster.Infer(s.remote, cluster.AtLeast, partlyUnread)
	}
	return cluster.Missing[int64](missing)
}
