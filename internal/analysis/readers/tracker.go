// Package readers adds to a snapshot what only consumers' own metrics show, so that the
// rest of analysis can treat them like any other group:
//
//   - a group that commits without members gets its clients as members;
//   - a group whose members never commit gets their positions as commits;
//   - clients with no group at Kafka become a group, with both.
package readers

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/membership"
	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// Tracker remembers the clients whose metrics have stood in for Kafka's answers.
type Tracker struct {
	Readers map[string]*reader // by readerID
}

// reader is what is remembered of one client.
type reader struct {
	ID, ClientID, Host string
	Positions          []position // sorted
	Rereads            rereads
	// Joined is set once it has been a member of a group. It then never counts as self-assigned.
	Joined   bool
	MemberID string // its latest
	// Group is where a self-assigned client is shown, if anywhere. Listed is set if Kafka lists that group.
	Group  string
	Listed bool

	Since  time.Time     // when it first reported a position
	At     time.Time     // when it last did
	Period time.Duration // between its reports
	Absent time.Duration // how long Rackpulse has collected without a fresh report

	client *cluster.Client // its fresh report in this cycle, or nil
}

func readerID(client *cluster.Client) string { return client.ID + " at " + client.Source }

// Input is one cycle's view of the cluster.
type Input struct {
	Snapshot *cluster.Snapshot
	Tick     timeseries.Tick
	// Clients must have been joined to Snapshot. Apply adds the members that it makes.
	Clients *membership.Clients
	// SelfAssigned reports whether a group has been seen to commit without members.
	SelfAssigned func(group string) bool
}

// cycle is one call of Apply.
type cycle struct {
	*Tracker
	Input
	topics    topicIndex
	memberIDs map[string]bool // the client ids of all members; made on first use
}

// Apply returns the snapshot with the readers added. It does not change the one that it is given.
func (t *Tracker) Apply(in Input) *cluster.Snapshot {
	if t.Readers == nil {
		t.Readers = map[string]*reader{}
	}
	for _, r := range t.Readers {
		r.client = nil
	}
	c := cycle{Tracker: t, Input: in, topics: topicIndex{snap: in.Snapshot}}
	c.followMembers()
	c.followUnmatched()
	c.forgetAbsent()
	if len(t.Readers) == 0 {
		return in.Snapshot
	}

	out := *in.Snapshot
	out.Groups = slices.Clone(out.Groups)
	byMember := map[string]*reader{}
	for _, r := range t.Readers {
		if other := byMember[r.MemberID]; r.Joined && (other == nil || r.At.After(other.At)) {
			byMember[r.MemberID] = r
		}
	}
	for i := range out.Groups {
		if g := &out.Groups[i]; neverCommits(g) {
			addPositions(g, byMember)
		}
	}
	c.addSelfAssigned(&out)
	return &out
}

func neverCommits(g *cluster.Group) bool {
	return g.CommitsKnown && len(g.Commits) == 0 && len(g.Members) > 0 && readsByPosition(g)
}

// showsMembership reports whether a client's own metrics show that it has joined a group.
// They still do after it has been evicted.
func showsMembership(client *cluster.Client) bool {
	return client.LastHeartbeat.Known || client.Heartbeats.Value > 0 || client.Rebalances.Value > 0
}

// followMembers follows the members that never commit, and remembers those that could
// otherwise be taken for self-assigned once they are evicted.
func (c *cycle) followMembers() {
	for i := range c.Snapshot.Groups {
		g := &c.Snapshot.Groups[i]
		for j := range g.Members {
			client := c.Clients.Of(&g.Members[j])
			if client == nil || !neverCommits(g) && g.CommitsKnown && showsMembership(client) {
				continue
			}
			r := c.follow(client)
			if r == nil {
				continue
			}
			r.Joined, r.MemberID, r.Group = true, g.Members[j].ID, ""
			if len(g.Commits) == 0 {
				r.read(&c.topics)
			}
		}
	}
}

func (c *cycle) followUnmatched() {
	for i := range c.Snapshot.Clients {
		client := &c.Snapshot.Clients[i]
		if client.Role != cluster.Consumer || c.Clients.Matched(client) {
			continue
		}
		if r := c.Readers[readerID(client)]; r != nil && (r.Joined || showsMembership(client)) {
			r.Joined, r.Group, r.Absent = true, "", 0
			continue
		}
		if showsMembership(client) || restoresState(client.ID) || c.mayBeMember(client) {
			continue
		}
		if r := c.follow(client); r != nil {
			r.read(&c.topics)
		}
	}
}

// mayBeMember reports whether a client shares its id with a member, and has no metric
// that would tell the two apart.
func (c *cycle) mayBeMember(client *cluster.Client) bool {
	if client.Heartbeats.Known || client.Rebalances.Known {
		return false
	}
	if c.memberIDs == nil {
		c.memberIDs = map[string]bool{}
		for i := range c.Snapshot.Groups {
			for j := range c.Snapshot.Groups[i].Members {
				c.memberIDs[c.Snapshot.Groups[i].Members[j].ClientID] = true
			}
		}
	}
	return c.memberIDs[client.ID]
}

// follow records a client's report. It returns nil if the report is old, or if the
// client is new and reports no position or there is no room for it.
func (c *cycle) follow(client *cluster.Client) *reader {
	if !membership.Fresh(client.At, client.Period, c.Tick) {
		return nil
	}
	id := readerID(client)
	r := c.Readers[id]
	if r == nil {
		if len(client.Positions) == 0 || len(c.Readers) >= thresholds.MaxReaders {
			return nil
		}
		r = &reader{ID: id, ClientID: client.ID, Since: client.At}
		c.Readers[id] = r
	}
	r.client, r.Absent, r.Host = client, 0, client.Source
	r.At, r.Period = client.At, client.Period
	if len(client.Hosts) > 0 {
		r.Host = client.Hosts[0]
	}
	return r
}

func (c *cycle) forgetAbsent() {
	maps.DeleteFunc(c.Readers, func(_ string, r *reader) bool {
		if r.client == nil {
			r.Absent += c.Tick.Observed()
		}
		return r.Absent > thresholds.ReaderMemory
	})
}

// established leaves out a client at its first report: most members commit by their
// second, and a tool that reads a few records is gone by then.
func (r *reader) established() bool { return r.At.After(r.Since) }

// addPositions gives a group its members' positions as commits. A partition has none
// while its owner's metrics are missing.
func addPositions(g *cluster.Group, byMember map[string]*reader) {
	g.Commits = nil // the snapshot shares its array
	for i := range g.Members {
		m := &g.Members[i]
		r := byMember[m.ID]
		if r == nil || !r.established() {
			continue
		}
		// The offsets topic says nothing of positions, so their moves are timed by collection.
		g.FromMetrics.Commits, g.Log = true, nil
		r.noteRereads(g, m.ID)
		for _, p := range r.Positions {
			_, assigned := slices.BinarySearchFunc(m.Assigned, p.Partition, cluster.TopicPartition.Compare)
			if r.client != nil && p.Offset.Known && (assigned || len(m.Assigned) == 0 && g.State.Rebalancing()) {
				g.Commits = append(g.Commits, cluster.Commit{TopicPartition: p.Partition, Offset: p.Offset.Value})
			}
		}
	}
	slices.SortFunc(g.Commits, func(a, b cluster.Commit) int {
		return cmp.Or(a.Compare(b.TopicPartition), cmp.Compare(b.Offset, a.Offset))
	})
	g.Commits = slices.CompactFunc(g.Commits, func(a, b cluster.Commit) bool { return a.TopicPartition == b.TopicPartition })
}

// readsByPosition reports whether a group's clients each have a position in their partitions.
func readsByPosition(g *cluster.Group) bool {
	return g.Kind().Has(cluster.Offsets|cluster.Polls) && !g.Kind().Has(cluster.Acknowledgements)
}
