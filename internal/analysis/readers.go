package analysis

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/commits"
	"github.com/rackpulse/rackpulse/internal/analysis/lag"
	"github.com/rackpulse/rackpulse/internal/analysis/membership"
	"github.com/rackpulse/rackpulse/internal/analysis/readers"
	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// addReaders replaces the cycle's snapshot with one that also has the groups, members and
// positions that only client metrics show.
func (c *cycle) addReaders() {
	c.snap = c.memory.Readers.Apply(readers.Input{Snapshot: c.snap, Tick: c.tick, Clients: c.clients, SelfAssigned: func(name string) bool {
		g := c.memory.Groups[name]
		return g != nil && g.Backlog.Unattended >= thresholds.SelfAssignedAdvances
	}})
}

// followSources forgets what was learned from one source when another takes its place. A
// group's first commit lies before its members' positions, and is no rewind.
func (g *group) followSources(seen *cluster.Group, c *cycle) {
	if g.Type == cluster.NoGroup {
		g.Coordinator = seen.Coordinator
	}
	if len(seen.Commits) > 0 && g.FromMetrics.Commits != seen.FromMetrics.Commits {
		g.FromMetrics.Commits, g.Backlog, g.Partitions = seen.FromMetrics.Commits, lag.Tracker{}, commits.Table{}
		c.ledger.ForgetGroup(seen.Name)
	}
	if seen.MembersKnown && g.FromMetrics.Members != seen.FromMetrics.Members {
		g.FromMetrics.Members, g.Membership = seen.FromMetrics.Members, membership.Tracker{}
	}
	if seen.FromMetrics.Members && !seen.FromMetrics.Commits { // this must outlast its metrics
		g.Backlog.Unattended = max(g.Backlog.Unattended, thresholds.SelfAssignedAdvances)
	}
}

// describeSources marks the figures that come from client metrics, or from an earlier cycle.
func describeSources(seen *cluster.Group, out *insight.Group) {
	out.FromMetrics = seen.FromMetrics
	if !seen.CommitsAsOf.IsZero() && out.Records.Known() {
		out.Records.Basis = "end offset minus an earlier committed offset; an abandoned group's commits are read once a minute"
	}
	if seen.FromMetrics.Members {
		out.Kind, out.SpareConsumers = seen.Kind(), cluster.Maybe[int]{}
	}
	if seen.Type == cluster.NoGroup {
		out.State, out.Coordinator = "", cluster.Maybe[int32]{}
	} else if seen.FromMetrics.Members {
		out.State = cluster.StateEmpty
	}
	if !seen.FromMetrics.Commits {
		return
	}

	if len(seen.Commits) == 0 {
		out.Lag = lag.Unknown(insight.NoPosition.String())
	}
	if !seen.MembersKnown {
		out.Heartbeat, out.Poll = noTimer("its client metrics have stopped"), noTimer("its client metrics have stopped")
	}
	fromPositions(&out.Records, insight.FromPosition.String())
	fromPositions(&out.Expired, "start offset minus the position in the client's own metrics")
	fromPositions(&out.ConsumeRate, "growth of the positions in the client's own metrics")
	fromPositions(&out.Behind, "when the end offset passed the position in the client's own metrics")
	for i := range out.Members {
		m := &out.Members[i]
		fromPositions(&m.Lag, insight.FromPosition.String())
		m.LastCommit = cluster.Missing[time.Duration]("it commits nothing")
	}
	for i := range out.Partitions {
		switch p := &out.Partitions[i]; p.Lag.Basis {
		case insight.FromOffsets:
			p.Lag.Basis = insight.FromPosition
		case insight.NoCommit:
			// No first commit is awaited: the wait is for metrics, which may be our fault.
			p.Lag.Basis, p.Behind.Basis, p.Waiting = insight.NoPosition, insight.NoPosition, 0
			if p.Owner != "" && out.Records.Known() {
				out.Records = cluster.Infer(out.Records.Value, cluster.AtLeast, "some of its clients report no position")
			}
		default:
		}
	}
}

// fromPositions gives a figure that basis, unless its own explains a bound or why it is unknown.
func fromPositions[T any](f *cluster.Figure[T], basis string) {
	if f.Known() && f.Bound == cluster.Exact {
		f.Evidence, f.Basis = cluster.Inferred, basis
	}
}
