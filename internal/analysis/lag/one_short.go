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
	// Short counts the commits that stopped one short of the end, since one last reached it.
	Short int
}

func (e *endCommits) note(p *insight.Partition, move commits.Move) {
	switch advanced := move == commits.Advanced; {
	case p.Lag.Value == 0 && advanced:
		*e = endCommits{Reached: true}
	case p.Lag.Value == 0:
		e.Reached = e.Reached || p.Commit.Value > 0
	case p.Lag.Value == 1 && advanced && p.Lag.Basis == insight.FromOffsets && p.Markers == 0:
		e.Short = min(e.Short+1, thresholds.OneShortCommits)
	}
}

func (e *endCommits) oneShort() bool { return e.Short == thresholds.OneShortCommits }
