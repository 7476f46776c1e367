package readers

import (
	"cmp"
	"maps"
	"slices"

	"github.com/rackpulse/rackpulse/internal/analysis/membership"
	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// addSelfAssigned makes each self-assigned client a member of a listed group, or of a new one.
func (c *cycle) addSelfAssigned(out *cluster.Snapshot) {
	byGroup := c.placeReaders()
	var added []cluster.Group
	for _, name := range slices.Sorted(maps.Keys(byGroup)) {
		switch readers, listed := byGroup[name], out.Group(name); {
		case listed == nil && !readers[0].Listed:
			g := cluster.Group{Name: name, Type: cluster.NoGroup, Coordinator: -1}
			c.fill(&g, readers)
			added = append(added, g)
		case listed != nil && c.takesReaders(listed):
			c.fill(listed, readers)
		}
	}
	out.Groups = append(out.Groups, added...)
	slices.SortFunc(out.Groups, func(a, b cluster.Group) int { return cmp.Compare(a.Name, b.Name) })
}

// placeReaders returns the self-assigned clients of each group, by id.
func (c *cycle) placeReaders() map[string][]*reader {
	var readers []*reader
	unlisted := map[string]bool{}
	for _, r := range c.Readers {
		if r.Joined || !r.established() {
			continue
		}
		readers = append(readers, r)
		if r.Group != "" && !r.Listed {
			unlisted[r.Group] = true
		}
	}
	slices.SortFunc(readers, func(a, b *reader) int { return cmp.Compare(a.ID, b.ID) })

	byGroup := map[string][]*reader{}
	for _, r := range readers {
		if c.canPlace(r) {
			r.Group = c.nameFor(r)
			r.Listed = c.Snapshot.Group(r.Group) != nil
		}
		if r.Group != "" && !r.Listed && !unlisted[r.Group] {
			if len(unlisted) >= thresholds.MaxReaderGroups {
				r.Group = ""
				continue
			}
			unlisted[r.Group] = true
		}
		if r.Group != "" {
			byGroup[r.Group] = append(byGroup[r.Group], r)
		}
	}
	return byGroup
}

// canPlace is false while the client, or a group that it may belong to, cannot be read.
// It then stays where it was.
func (c *cycle) canPlace(r *reader) bool {
	g := c.Snapshot.Group(r.Group)
	return r.client != nil && len(r.Positions) > 0 && c.Snapshot.GroupsComplete && (g == nil || g.MembersKnown && g.CommitsKnown)
}

// fill gives a group without members the readers as members and, if it has no commits,
// their positions.
func (c *cycle) fill(g *cluster.Group, readers []*reader) {
	commits := len(g.Commits) > 0
	if commits { // those show whether it still reads, so a client that is gone is simply left out
		readers = slices.DeleteFunc(readers, func(r *reader) bool { return !membership.Fresh(r.At, r.Period, c.Tick) })
	}
	if len(readers) == 0 {
		return
	}
	g.FromMetrics.Members, g.FromMetrics.Commits = true, !commits
	if !commits {
		g.Log, g.Commits = nil, nil
		g.MembersKnown = slices.ContainsFunc(readers, func(r *reader) bool { return r.client != nil })
		g.CommitsKnown = g.MembersKnown
		if !g.MembersKnown {
			return
		}
		g.State = cluster.StateStable
	}

	owners, assigned := chooseOwners(readers, movesPartitions(g.Name)), map[*reader][]cluster.TopicPartition{}
	for _, tp := range slices.SortedFunc(maps.Keys(owners), cluster.TopicPartition.Compare) {
		o := owners[tp]
		assigned[o.reader] = append(assigned[o.reader], tp)
		if !commits && o.reader.client != nil && o.offset.Known {
			g.Commits = append(g.Commits, cluster.Commit{TopicPartition: tp, Offset: o.offset.Value})
		}
	}

	g.Members = make([]cluster.Member, 0, len(readers))
	for _, r := range readers {
		if r.client == nil && len(assigned[r]) == 0 { // others have taken its place
			delete(c.Readers, r.ID)
			continue
		}
		g.Members = append(g.Members, cluster.Member{ID: r.ID, ClientID: r.ClientID, Host: r.Host, Assigned: assigned[r]})
		if !commits {
			r.noteRereads(g, r.ID)
		}
		if r.client != nil {
			c.Clients.Attach(&g.Members[len(g.Members)-1], r.client)
		}
	}
}

type owner struct {
	reader *reader
	offset cluster.Maybe[int64]
}

// chooseOwners gives each partition to one of the clients that read it: one that still
// reports, and of those the furthest behind, or the furthest ahead if they take turns.
func chooseOwners(readers []*reader, takeTurns bool) map[cluster.TopicPartition]owner {
	replaces := func(o, held owner) bool {
		switch {
		case (o.reader.client == nil) != (held.reader.client == nil):
			return o.reader.client != nil
		case o.offset.Known != held.offset.Known:
			return o.offset.Known
		case takeTurns:
			return o.offset.Value > held.offset.Value
		}
		return o.offset.Value < held.offset.Value
	}
	owners := map[cluster.TopicPartition]owner{}
	for _, r := range readers {
		for _, p := range r.Positions {
			if held, taken := owners[p.Partition]; !taken || replaces(owner{r, p.Offset}, held) {
				owners[p.Partition] = owner{r, p.Offset}
			}
		}
	}
	return owners
}
