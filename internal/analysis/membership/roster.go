// Package membership follows a group's members: their heartbeats and polls, who
// joined and left, and why.
package membership

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Tracker is what is remembered of one group's members.
type Tracker struct {
	Members  map[string]*member // by key
	Holdings assignments
	Epoch    cluster.Maybe[int32]
	Churn    churn
	Exits    []Exit // oldest first
}

// World is what members are matched against.
type World struct {
	Clients  *Clients
	Resolver *attribution.Resolver
}

// Report is a group's membership in one cycle.
type Report struct {
	Members []Member // by name
	Exits   []Exit   // of the last hour, oldest first
	Churn   Churn
	// Event is the rebalance, if it began or changed in this cycle.
	Event *insight.Event
}

// Attended reports whether g has had a member at any time since the previous
// look. Ask before Observe.
func (r *Tracker) Attended(g *cluster.Group) bool {
	return len(g.Members) > 0 || len(r.Members) > 0 || r.newRounds(g) > 0
}

// Observe takes in a group whose members are known, and sets the Owner of each
// of its partitions.
func (r *Tracker) Observe(g *cluster.Group, partitions []insight.Partition, world World, tick timeseries.Tick) Report {
	look := r.look(g, tick)
	joined, left := r.enrol(look, world)
	formerOwners := r.assign(g, left)
	r.attribute(look, formerOwners)

	exits := make([]Exit, len(left))
	for i, m := range left {
		exits[i] = m.exit(look, world.Clients)
		if exits[i].Cause == insight.CleanClose && r.hasNamesake(m, tick.Now) {
			exits[i].Identity = ""
		}
	}
	r.remember(exits, tick.Now)
	r.followEvicted(world.Clients, tick)

	members := r.describe(look, partitions)
	event := r.Churn.observe(look, joined, exits, members)
	if g.Epoch.Known {
		r.Epoch = g.Epoch
	}
	return Report{Members: members, Exits: r.Exits, Churn: r.Churn.report(look), Event: event}
}

// Holder is the last known owner of a partition.
type Holder struct {
	Placement
	MemberID string          // empty once it has left
	Metrics  *cluster.Client // the latest that it reported, however old; or nil
}

// Holder returns a partition's last known owner, or the zero Holder.
func (r *Tracker) Holder(tp cluster.TopicPartition) Holder {
	h := r.Holdings.of(tp)
	if h == nil {
		return Holder{}
	}
	holder := Holder{Placement: h.Claim.Placement}
	if m := r.Members[h.Claim.Owner]; m != nil {
		holder.MemberID = m.ID
		if m.Metrics.Known {
			holder.Metrics = &m.Metrics.Value
		}
	}
	return holder
}

// HasMetrics reports whether any member has ever reported its own.
func (r *Tracker) HasMetrics() bool {
	for _, m := range r.Members {
		if m.Metrics.Known {
			return true
		}
	}
	return false
}

// observation is one sight of a group.
type observation struct {
	*cluster.Group
	timeseries.Tick
	rounds int // rebalances that finished since the previous look
	// The first and last of them, or Now where the offsets topic does not say.
	firstRound, lastRound time.Time
}

func (r *Tracker) look(g *cluster.Group, tick timeseries.Tick) *observation {
	l := &observation{Group: g, Tick: tick, rounds: r.newRounds(g), firstRound: tick.Now, lastRound: tick.Now}
	if g.Log != nil && len(g.Log.Generations) > 0 {
		l.firstRound, l.lastRound = g.Log.Generations[0].At, g.Log.Generations[len(g.Log.Generations)-1].At
	}
	return l
}

func (r *Tracker) newRounds(g *cluster.Group) int {
	switch {
	case g.Epoch.Known && r.Epoch.Known:
		return int(max(g.Epoch.Value-r.Epoch.Value, 0))
	case g.Log != nil:
		return len(g.Log.Generations)
	}
	return 0
}

// stopsTheWorld reports whether members must sit out this group's rebalances,
// and so neither commit nor heartbeat in them.
func (l *observation) stopsTheWorld() bool { return l.Type == cluster.ClassicGroup }

func (l *observation) paused() bool { return l.stopsTheWorld() && l.State.Rebalancing() }

// heardUntil is the time up to which no commit can have been missed.
func (l *observation) heardUntil() time.Time {
	if l.Log != nil {
		return l.Log.ReadTo
	}
	return l.Now
}

// key stays the same when a static member restarts under a new member id.
func key(m *cluster.Member) string {
	if m.InstanceID != "" {
		return "static " + m.InstanceID
	}
	return m.ID
}

// enrol brings the roster up to date, and returns who is new and who is gone.
func (r *Tracker) enrol(l *observation, world World) (joined, left []*member) {
	absent := r.Members
	r.Members = make(map[string]*member, len(l.Members))
	for i := range l.Members {
		k := key(&l.Members[i])
		m := absent[k]
		if m == nil {
			m = &member{Key: k}
			joined = append(joined, m)
		}
		delete(absent, k)
		m.update(&l.Members[i], l, world)
		r.Members[k] = m
	}
	r.name(joined)
	left = slices.SortedFunc(maps.Values(absent), func(a, b *member) int { return cmp.Compare(a.Name, b.Name) })
	return joined, left
}

// name gives each new member the first free name for its identity.
func (r *Tracker) name(joined []*member) {
	if len(joined) == 0 {
		return
	}
	taken := make(map[string]bool, len(r.Members))
	for _, m := range r.Members {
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

// assign records the owners that g shows, and returns the partitions that the
// departed members held.
func (r *Tracker) assign(g *cluster.Group, left []*member) map[cluster.TopicPartition]*member {
	former := map[cluster.TopicPartition]*member{}
	if len(left) > 0 {
		departed := make(map[string]*member, len(left))
		for _, m := range left {
			departed[m.Key] = m
		}
		for i := range r.Holdings.Sorted {
			if h := &r.Holdings.Sorted[i]; departed[h.Claim.Owner] != nil {
				former[h.Partition], h.Claim = departed[h.Claim.Owner], &claim{Placement: h.Claim.Placement}
			}
		}
	}

	r.Holdings.cover(g.Members)
	for i := range g.Members {
		m := r.Members[key(&g.Members[i])]
		its := &claim{m.Key, m.Placement}
		for _, tp := range g.Members[i].Assigned {
			h := r.Holdings.of(tp)
			if h.Claim.Owner != m.Key {
				m.Pulse.gained = true
			}
			h.Claim = its
		}
	}
	return former
}

// describe reports on every member, and gives each assigned partition its owner.
func (r *Tracker) describe(l *observation, partitions []insight.Partition) []Member {
	var m *member
	for i := range partitions {
		p := &partitions[i]
		h := r.Holdings.of(p.TopicPartition)
		if h == nil {
			continue
		}
		if m == nil || m.Key != h.Claim.Owner {
			m = r.Members[h.Claim.Owner]
		}
		if m == nil {
			continue
		}
		// Through a rebalance the last owner still answers for the backlog.
		if m.isAssigned(p.TopicPartition) {
			p.Owner = m.Name
		} else if !l.paused() {
			continue
		}
		m.share.add(p)
	}
	if l.CommitsKnown && len(r.Holdings.Sorted) > len(partitions) {
		r.Holdings.keepOnly(partitions)
	}

	members := make([]Member, 0, len(r.Members))
	for _, m := range r.Members {
		report := m.report(l)
		report.Flapping = r.flaps(m.identity(), l.Now) || m.restartsOften(l.Now)
		members = append(members, report)
	}
	slices.SortFunc(members, func(a, b Member) int { return cmp.Compare(a.Name, b.Name) })
	return members
}

// LastSeen returns the members as they were at the latest look, by name.
func (r *Tracker) LastSeen() []insight.Member {
	var members []insight.Member
	for _, m := range r.Members {
		members = append(members, m.Last.Member)
	}
	slices.SortFunc(members, func(a, b insight.Member) int { return cmp.Compare(a.Name, b.Name) })
	return members
}
