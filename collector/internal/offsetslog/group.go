package offsetslog

import "github.com/rackpulse/rackpulse/internal/cluster"

// group gathers one group's events for the next snapshot.
type group struct {
	byRule int32      // its partition by Kafka's rule
	part   *partition // where its events are gathered; nil if nowhere

	log         cluster.GroupLog
	lastCommits int // the previous cycle's count, used as a capacity hint

	// epoch is that of a group without members, as of part's metadata version.
	epoch        cluster.Maybe[int32]
	epochVersion int
}

// trackGroups ties each group to its partition. The events of a group that is not in the
// snapshot are dropped, so one that returns gets a new Since.
func (p *pass) trackGroups() {
	p.groups.Align(p.snap.Groups, func(name string) group {
		return group{byRule: int32(partitionOf(name, len(p.partitions)))}
	}, func(string, group) {})

	for i := range p.snap.Groups {
		shown, g := &p.snap.Groups[i], &p.groups.Values[i]
		var part *partition
		if id, known := p.placement.of(shown.Name, g.byRule); known && !shown.Kind().Has(cluster.Acknowledgements) {
			part = p.partitions[id]
			if len(shown.Members) > 0 {
				p.joined[id] = append(p.joined[id], shown)
			}
		}
		if part == g.part {
			continue
		}
		*g = group{byRule: g.byRule, part: part}
		if part != nil {
			g.log.Since = part.readTo
		}
	}
}

// record adds an event, at the time to which its partition has been read.
func (g *group) record(e *event) {
	switch log := &g.log; e.kind {
	case offsetDeletion:
		log.CommitsDeleted = true
	case offsetCommit:
		if log.Commits == nil {
			log.Commits = make([]cluster.CommitEvent, 0, g.lastCommits)
		}
		log.Commits = append(log.Commits, cluster.CommitEvent{TopicPartition: e.partition, Offset: e.offset, At: g.part.readTo})
	default:
		log.Generations = append(log.Generations, cluster.Generation{Epoch: e.epoch, At: g.part.readTo})
	}
}

// takeLog returns and clears the events. Groups that have none share a log where they can.
func (g *group) takeLog() *cluster.GroupLog {
	part, since := g.part, later(g.log.Since, g.part.since)
	g.lastCommits = len(g.log.Commits)
	if len(g.log.Commits)+len(g.log.Generations) == 0 && !g.log.CommitsDeleted {
		if part.quiet == nil || !part.quiet.Since.Equal(since) || !part.quiet.ReadTo.Equal(part.readTo) {
			part.quiet = &cluster.GroupLog{Since: since, ReadTo: part.readTo}
		}
		return part.quiet
	}
	taken := g.log
	taken.Since, taken.ReadTo, g.log = since, part.readTo, cluster.GroupLog{Since: since}
	return &taken
}

// applyMetadata sets the group's generation and its members' timeouts.
func (g *group) applyMetadata(shown *cluster.Group) {
	part, emptyClassic := g.part, len(shown.Members) == 0 && shown.Type == cluster.ClassicGroup
	if emptyClassic && g.epochVersion == part.metadataVersion {
		shown.Epoch = g.epoch
		return
	}
	part.metadata.apply(shown, part.history.readFrom, part.origin)
	if emptyClassic {
		g.epoch, g.epochVersion = shown.Epoch, part.metadataVersion
	}
}
