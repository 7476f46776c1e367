package membership

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/commits"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// observeReaders is Observe for clients that assign themselves. They join no group, so
// they have no heartbeats, poll limit, rebalances or evictions.
func (t *Tracker) observeReaders(o *observation, table *commits.Table, partitions []insight.Partition) Report {
	_, left := t.syncMembers(o)
	formerOwners := t.syncAssignments(o, table, left)
	t.creditCommits(o, table, formerOwners)
	countOwnersLeft(table, formerOwners)

	none := cluster.Missing[time.Duration]("it assigns its own partitions, so it sends no heartbeats")
	members := t.describe(o, table, partitions)
	for i := range members {
		m := &members[i]
		m.Heartbeat = insight.Timer{Current: none, Cycle: none, Worst: none, Limit: none, Member: m.Name}
		m.Poll.Limit = cluster.Missing[time.Duration]("it assigns its own partitions, so no poll limit applies")
		m.GoneBecause, m.Stop = "", nil
		t.Members[m.ID].Last.Member = m.Member
	}
	return Report{Members: members}
}
