// Package membership follows a group's members: their heartbeats and polls, who
// joined and left, and why.
package membership

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/commits"
	"github.com/rackpulse/rackpulse/internal/analysis/pods"
	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Tracker is what is remembered of one group's members. Which partitions they hold
// is in a commits.Table.
type Tracker struct {
	Members    map[string]*member // by key
	Epoch      cluster.Maybe[int32]
	Rebalances rebalanceTracker
	Exits      []Exit // oldest first
	// LogMissed is the latest observation at which the offsets topic was of no use.
	LogMissed time.Time
	// Rebalanced is the time of the latest generation in the offsets topic.
	Rebalanced time.Time
	Return     CommitReturn

	seen seenMembers
}

// seenMembers is the group as it was at the latest observation.
type seenMembers struct {
	members    []cluster.Member
	state      cluster.GroupState
	kind       cluster.GroupKind
	hasMetrics bool
	hadLog     bool
	valid      bool // unset after a restart, and for members or commits from client metrics
}

// Input is one cycle's view of a group whose members are known.
type Input struct {
	*cluster.Group
	timeseries.Tick
	// ResumedAt is when the members were first read after the latest gap.
	ResumedAt time.Time
	Clients   *Clients
	Resolver  *attribution.Resolver
	// Stops returns what has lately ended processes at a location, oldest first.
	Stops func(cluster.Location) []pods.Stop
	// SamePartitions is set if the partitions are those of the previous observation. They have
	// their owners already, and must not be written to. It needs Unchanged to be true.
	SamePartitions bool
	// Buffer is overwritten with the report's Members, if they fit.
	Buffer []Member
}

// Report is a group's membership in one cycle.
type Report struct {
	Members    []Member // by name
	Exits      []Exit   // of the last hour, oldest first
	Rebalances RebalanceSeries
	Return     CommitReturn
	// OwnersUnknown is set if some assignment is unreadable, so a partition with no Owner may have one.
	OwnersUnknown bool
	// Event is the series of rebalances, if it began or changed in this cycle.
	Event *insight.Event
}

// HadMembers reports whether g has had a member at any time since the previous
// observation. Call it before Observe.
func (t *Tracker) HadMembers(g *cluster.Group) bool {
	if g.FromMetrics.Members && !g.FromMetrics.Commits {
		return false // it commits without any
	}
	return len(g.Members) > 0 || len(t.Members) > 0 || t.newRebalances(g) > 0
}

// Unchanged reports whether g's kind, state and members are known to be as at the previous
// observation. Call it before Observe.
func (t *Tracker) Unchanged(g *cluster.Group) bool {
	was := &t.seen
	return was.valid && g.MembersKnown && cluster.Same(was.members, g.Members) && len(t.Members) == len(g.Members) &&
		was.state == g.State && was.kind == g.Kind() && g.FromMetrics == cluster.FromMetrics{}
}

// Observe follows a group's members, and sets the Owner of each of its partitions.
// If the group's commits are known, lag.Tracker must have updated table first.
func (t *Tracker) Observe(in Input, table *commits.Table, partitions []insight.Partition) Report {
	if t.staysEmpty(&in) {
		t.seen.hadLog = t.currentLog(in) != nil
		return Report{Return: t.Return}
	}
	o := new(t.newObservation(in))
	if !in.SamePartitions || o.Log != nil && len(o.Log.Commits) > 0 {
		table.Unpack()
	}
	defer func() {
		t.seen = seenMembers{members: in.Members, state: in.State, kind: in.Kind(), hadLog: o.Log != nil, hasMetrics: o.hasMetrics, valid: in.FromMetrics == cluster.FromMetrics{}}
	}()
	if in.FromMetrics.Members {
		return t.observeReaders(o, table, partitions)
	}
	joined, left := t.syncMembers(o)
	formerOwners := t.syncAssignments(o, table, left)
	t.creditCommits(o, table, formerOwners)

	revised := t.explainEarlierExits(o)
	exits := make([]Exit, len(left))
	for i, m := range left {
		exits[i] = m.exit(o, t.departureWindow(o), hadRecords(m, formerOwners, table))
		if exits[i].Cause == insight.CleanClose && t.sharesIdentity(m, o.Now) {
			exits[i].Identity = ""
		}
		if stop := exits[i].Stop; stop != nil && stop.Reason.Planned() { // no record made it leave
			maps.DeleteFunc(formerOwners, func(_ cluster.TopicPartition, owner *member) bool { return owner == m })
		}
	}
	countOwnersLeft(table, formerOwners)
	t.recordExits(exits, o)
	t.matchReplacements()

	members := t.describe(o, table, partitions)
	event := t.Rebalances.observe(o, joined, exits, members)
	if event == nil && revised {
		event = t.Rebalances.event(o.Name)
	}
	if o.Epoch.Known {
		t.Epoch = o.Epoch
	}
	unreadable := slices.ContainsFunc(o.Members, func(m cluster.Member) bool { return m.AssignmentUnreadable })
	return Report{Members: members, Exits: t.Exits, Rebalances: t.Rebalances.current(o), Return: t.Return, OwnersUnknown: unreadable, Event: event}
}

// staysEmpty reports whether a group has never rebalanced under observation, and has nothing to observe now.
func (t *Tracker) staysEmpty(in *Input) bool {
	noEvents := in.Log == nil || len(in.Log.Commits)+len(in.Log.Generations) == 0
	return in.SamePartitions && in.State == cluster.StateEmpty && len(in.Members)+len(t.Exits) == 0 && noEvents &&
		(!in.Epoch.Known || in.Epoch == t.Epoch) && t.Rebalances.Latest.IsZero()
}

// Lookup returns the member id and the latest metrics, however old, of a partition's
// owner. They are empty and nil once it has left.
func (t *Tracker) Lookup(owner *commits.Owner) (memberID string, metrics *cluster.Client) {
	m := t.Members[owner.Key]
	switch {
	case m == nil:
		return "", nil
	case m.Metrics.Known:
		return m.ID, &m.Metrics.Value
	}
	return m.ID, nil
}

// HasMetrics reports whether any member has ever reported its own metrics.
func (t *Tracker) HasMetrics() bool {
	if t.seen.valid {
		return t.seen.hasMetrics
	}
	for _, m := range t.Members {
		if m.Metrics.Known {
			return true
		}
	}
	return false
}

// LastSeen returns the members as they were at the latest observation, by name.
func (t *Tracker) LastSeen() []insight.Member {
	var members []insight.Member
	for _, m := range t.Members {
		members = append(members, m.Last.Member)
	}
	slices.SortFunc(members, func(a, b insight.Member) int { return cmp.Compare(a.Name, b.Name) })
	return members
}

// key stays the same when a static member restarts under a new member id.
func key(m *cluster.Member) string {
	if m.InstanceID != "" {
		return "static " + m.InstanceID
	}
	return m.ID
}

// syncMembers updates Members, and returns those that joined and those that left.
func (t *Tracker) syncMembers(o *observation) (joined, left []*member) {
	if o.sameMembers {
		for i := range o.Members {
			t.Members[key(&o.Members[i])].update(&o.Members[i], o)
		}
		return nil, nil
	}
	absent := t.Members
	t.Members = make(map[string]*member, len(o.Members))
	for i := range o.Members {
		k := key(&o.Members[i])
		m := absent[k]
		if m == nil {
			m = &member{Key: k}
			joined = append(joined, m)
		}
		delete(absent, k)
		m.update(&o.Members[i], o)
		t.Members[k] = m
	}
	t.name(joined)
	if len(absent) > 0 {
		left = slices.SortedFunc(maps.Values(absent), func(a, b *member) int { return cmp.Compare(a.Name, b.Name) })
	}
	return joined, left
}

// name gives each new member the first free name for its identity.
func (t *Tracker) name(joined []*member) {
	if len(joined) == 0 {
		return
	}
	taken := make(map[string]bool, len(t.Members))
	for _, m := range t.Members {
		taken[m.Name] = true
	}
	for _, m := range joined {
		m.Name = m.identity()
		for n := 2; taken[m.Name]; n++ {
			m.Name = fmt.Sprintf("%s (%d)", m.identity(), n)
		}
		taken[m.Name] = true
	}
}

// describe reports on every member, and gives each assigned partition its owner.
func (t *Tracker) describe(o *observation, table *commits.Table, partitions []insight.Partition) []Member {
	if !o.SamePartitions {
		t.shareBacklog(o, table, partitions)
	}
	if len(t.Members) == 0 {
		return o.Buffer[:0]
	}
	byName := slices.AppendSeq(make([]*member, 0, len(t.Members)), maps.Values(t.Members))
	slices.SortFunc(byName, func(a, b *member) int { return cmp.Compare(a.Name, b.Name) })
	members := slices.Grow(o.Buffer[:0], len(byName))[:len(byName)]
	for i, m := range byName {
		m.report(&members[i], o)
		members[i].Flapping = len(t.Exits) > 0 && t.flaps(m.identity(), o.Now) || m.restartsOften(o.Now)
	}
	return members
}

// shareBacklog gives each assigned partition its owner, and each member its part of the backlog.
func (t *Tracker) shareBacklog(o *observation, table *commits.Table, partitions []insight.Partition) {
	for _, m := range t.Members {
		m.unvisited, m.backlog = m.assigned, memberBacklog{}
	}
	var m *member
	var owner *commits.Owner
	for i := range partitions {
		p := &partitions[i]
		row := table.Find(p.TopicPartition)
		p.OwnersLeft = row.Progress.OwnersLeft
		if row.Owner == nil {
			continue
		}
		if row.Owner != owner {
			owner, m = row.Owner, t.Members[row.Owner.Key]
		}
		switch {
		case m == nil:
		case m.isAssigned(p.TopicPartition):
			p.Owner = m.Name
			m.backlog.add(p)
		case o.inClassicRebalance(): // Kafka may show no assignment, so the last owner keeps the backlog
			m.backlog.add(p)
		}
	}
}
