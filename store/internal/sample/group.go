package sample

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/store/internal/series"
)

// Groups samples the groups of one chain, and remembers those of its latest cycle.
// The zero value is ready to use.
type Groups struct {
	groups          []insight.Group
	at              time.Time
	entities, spare []*series.EntityWriter // of each group
}

// Add puts c's groups in the cycle that w has begun. idOf is asked for each that is new.
func (last *Groups) Add(w *series.ChainWriter, s *Sampler, c *insight.Cluster, idOf func(name string) int64) {
	entities, j := last.spare[:0], 0
	for i := range c.Groups {
		g := groupAt{&c.Groups[i], c.At}
		for j < len(last.groups) && last.groups[j].Name < g.Name { // both are sorted by name
			j++
		}
		if j < len(last.groups) && last.groups[j].Name == g.Name {
			entities = append(entities, last.entities[j])
			entities[i].Stay()
			s.updateGroup(entities[i], groupAt{&last.groups[j], last.at}, g)
		} else {
			entities = append(entities, w.Entity(idOf(g.Name)))
			s.updateGroup(entities[i], groupAt{}, g)
		}
	}
	*last = Groups{c.Groups, c.At, entities, last.entities}
}

// groupAt is a group in the cycle of that time.
type groupAt struct {
	*insight.Group
	at time.Time
}

// updateGroup gives e those samples of a group that may differ from the previous cycle's, in
// which the group may be nil. An abandoned group that needs no attention is sampled once in five
// minutes, without its partitions: its lag grows with every record that anyone writes, and would
// otherwise cost as much as a live group's.
func (s *Sampler) updateGroup(e *series.EntityWriter, was, is groupAt) {
	follows := was.Group != nil
	if follows && is.atRest() && was.atRest() && is.restState() == was.restState() && !is.jumpedFrom(was) {
		return
	}
	e.Set(series.MainPart, s.group(is.Group))
	if !follows || !cluster.Same(is.sampledPartitions(), was.sampledPartitions()) {
		e.Set(series.PartitionPart, s.partitions(is.sampledPartitions()))
	}
}

func (g groupAt) atRest() bool {
	return g.Abandoned && !g.Severity.NeedsAttention() && g.FindingID == ""
}

func (g groupAt) sampledPartitions() []insight.Partition {
	if g.atRest() {
		return nil
	}
	return g.Partitions
}

// jumpedFrom reports whether the backlog has changed by more than time and new records explain. It
// does at a reset or an expiry, and when a probe first gives the age of the oldest record.
func (g groupAt) jumpedFrom(was groupAt) bool {
	const slack = time.Minute // an age that is inferred from the log's growth moves a little
	aged := g.Behind.Value - was.Behind.Value
	return g.Records.Value < was.Records.Value || aged < -slack || aged > g.at.Sub(was.at)+slack
}

// restState is what must change for a group at rest to be sampled again.
type restState struct {
	period   int64
	verdict  insight.Verdict
	severity insight.Severity
	known    [5]bool
}

func (g groupAt) restState() restState {
	return restState{
		g.at.UnixMilli() / series.FiveMinutes, g.Verdict, g.Severity,
		[...]bool{g.Records.Known(), g.Behind.Known(), g.ProduceRate.Known(), g.ConsumeRate.Known(), g.MemberCount.Known},
	}
}
