package lag

import (
	"github.com/rackpulse/rackpulse/internal/analysis/commits"
	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// endCommits learns whether a group commits the offset of its last record, and not the
// next as Kafka expects. Such a group shows a lag of one when it has read everything.
type endCommits struct {
	// Reached is set once a commit has been seen at the end of a log.
	Reached bool
	// Short counts the commits that stopped one short of the end and stayed there, since one last reached it.
	Short int
}

func (s *partitionScan) noteEnd(p *insight.Partition, was, now *commits.Progress) {
	e, due := &s.ends, max(thresholds.YoungBacklog, s.commitInterval+s.tick.Interval)
	// A lag of one may also be a record that has just come, so the commit must stay there.
	stoppedShort := p.Lag.Value == 1 && p.Lag.Basis == insight.FromOffsets && now.Advance > 0 && now.EndAtCommit-now.Offset-p.Markers == 1
	switch {
	case p.Lag.Value == 0 && now.Move == commits.Advanced:
		*e = endCommits{Reached: true}
	case p.Lag.Value == 0:
		e.Reached = e.Reached || p.Commit.Value > 0
	case stoppedShort && was.Waiting < due && due <= now.Waiting:
		e.Short = min(e.Short+1, thresholds.OneShortCommits)
	}
}

func (e *endCommits) oneShort() bool { return e.Short == thresholds.OneShortCommits }
