package analysis_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// simGroup is a coordinator's side of one group.
type simGroup struct {
	kind                   cluster.GroupType
	protocolType, assignor string
	coordinator            int32

	clients     map[string]*simClient
	commits     map[cluster.TopicPartition]int64
	epoch       int32
	rejoin      time.Duration // how long its members take to hear of a rebalance
	rebalancing time.Time     // since when; zero if stable

	log         []cluster.CommitEvent
	generations []cluster.Generation
}

func (s *sim) group(name string) *simGroup {
	if s.groups[name] == nil {
		s.groups[name] = &simGroup{
			kind: cluster.ClassicGroup, assignor: "range", coordinator: 1,
			clients: map[string]*simClient{}, commits: map[cluster.TopicPartition]int64{},
		}
	}
	return s.groups[name]
}

func (g *simGroup) members() []*simClient {
	var members []*simClient
	for _, c := range g.clients {
		if c.memberID != "" {
			members = append(members, c)
		}
	}
	slices.SortFunc(members, func(a, b *simClient) int { return cmp.Compare(a.memberID, b.memberID) })
	return members
}

func (g *simGroup) commit(tp cluster.TopicPartition, offset int64, now time.Time) {
	g.commits[tp] = offset
	g.log = append(g.log, cluster.CommitEvent{TopicPartition: tp, Offset: offset, At: now})
}

func (g *simGroup) second(s *sim) {
	for _, name := range slices.Sorted(maps.Keys(g.clients)) {
		g.clients[name].second(g, s)
	}
	if g.rebalancing.IsZero() || s.now.Sub(g.rebalancing) < g.rejoin && len(g.members()) > 0 {
		return
	}
	members := g.members()
	if slices.ContainsFunc(members, func(c *simClient) bool { return !c.lastPoll.After(g.rebalancing) }) {
		return
	}
	g.rebalancing = time.Time{}
	if g.kind == cluster.ClassicGroup {
		g.nextEpoch(s.now)
	}
	for i, c := range members {
		c.assign(i, len(members), g, s)
	}
}

func (g *simGroup) rebalance(now time.Time) {
	g.rebalancing = cmp.Or(g.rebalancing, now)
	if g.kind == cluster.ConsumerGroup {
		g.nextEpoch(now)
	}
}

func (g *simGroup) nextEpoch(now time.Time) {
	g.epoch++
	// Just after any commit of the same second, and just before the collection.
	g.generations = append(g.generations, cluster.Generation{Epoch: g.epoch, At: now.Add(-time.Millisecond)})
}

func (g *simGroup) inClassicRebalance() bool {
	return g.kind == cluster.ClassicGroup && !g.rebalancing.IsZero()
}

func (g *simGroup) describe(name string, s *sim, snap *cluster.Snapshot) {
	out := cluster.Group{
		Name: name, Type: g.kind, ProtocolType: g.protocolType, Coordinator: g.coordinator,
		State: cluster.StateStable, Assignor: g.assignor, MembersKnown: true, CommitsKnown: true,
	}
	for _, c := range g.members() {
		out.Members = append(out.Members, c.describe(g, s))
	}
	switch {
	case g.inClassicRebalance():
		out.State, out.Assignor = cluster.StatePreparing, ""
	case !g.rebalancing.IsZero():
		out.State = cluster.StateReconciling
	case len(out.Members) == 0:
		out.State = cluster.StateEmpty
	}
	for _, id := range slices.Sorted(maps.Keys(g.clients)) {
		if c := g.clients[id]; c.metrics && c.running && !c.unreachable {
			snap.Clients = append(snap.Clients, c.withPositions(c.report(s.now)))
		}
	}
	for _, tp := range slices.SortedFunc(maps.Keys(g.commits), cluster.TopicPartition.Compare) {
		out.Commits = append(out.Commits, s.probe(tp, g.commits[tp]))
	}

	readTo := s.now.Add(-s.logDelay)
	log := &cluster.GroupLog{Since: s.logSince, ReadTo: readTo}
	for len(g.log) > 0 && !g.log[0].At.After(readTo) {
		log.Commits, g.log = append(log.Commits, g.log[0]), g.log[1:]
	}
	for len(g.generations) > 0 && !g.generations[0].At.After(readTo) {
		log.Generations, g.generations = append(log.Generations, g.generations[0]), g.generations[1:]
	}
	log.Commits = slices.DeleteFunc(log.Commits, func(c cluster.CommitEvent) bool { return c.At.Before(s.logSince) })
	if !s.without["offsets-topic"] {
		out.Log = log
	}
	if out.Log != nil || g.kind == cluster.ConsumerGroup {
		out.Epoch = cluster.Some(g.epoch)
	}
	if g.listed() {
		snap.Groups = append(snap.Groups, out)
	}
}

func (s *sim) probe(tp cluster.TopicPartition, offset int64) cluster.Commit {
	commit := cluster.Commit{TopicPartition: tp, Offset: offset}
	if !s.without["headers"] {
		commit.Unread.Known = true
		for s.partition(tp).markers[offset+commit.Unread.Value.Markers] {
			commit.Unread.Value.Markers++
		}
	}
	return commit
}

func (g *simGroup) join(c *simClient, now time.Time) {
	c.memberID = fmt.Sprint(c.name, "-", now.Unix())
	c.lastHeartbeat, c.lastCommit, c.assigned = now, now, nil
	g.protocolType = "consumer"
	g.rebalance(now)
}

func (g *simGroup) remove(c *simClient, now time.Time) {
	c.memberID, c.assigned, c.done, c.processing = "", nil, nil, nil
	g.rebalance(now)
}
