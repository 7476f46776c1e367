package offsetslog

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

const (
	// A fact is kept for goneCycles after its group or member is known to be gone,
	// as a record can be read before the snapshot that shows its subject.
	goneCycles = 3
	// unlistedCycles is how long it is kept when the list of groups is incomplete.
	unlistedCycles = 360
)

// facts holds the newest record read for each key of a partition.
type facts map[factKey]*fact

type factKey struct {
	kind          recordKind
	group, member string // member only for a consumerMember
}

// A fact is what a group's or member's record says. A tombstone says nothing, and
// is kept so that no older record takes its place.
type fact struct {
	offset  int64
	deleted bool
	epoch   int32
	members map[string]timeouts // by member id
	absent  int                 // cycles since its subject was in a snapshot
}

// timeouts are zero where the record does not give them.
type timeouts struct{ session, rebalance time.Duration }

func (fs facts) learn(key factKey, f *fact) {
	if known := fs[key]; known == nil || known.offset < f.offset {
		fs[key] = f
	}
}

// current returns the fact for key if no newer record can be unread, or nil.
func (fs facts) current(key factKey, readFrom int64) *fact {
	if f := fs[key]; f != nil && f.offset >= readFrom {
		return f
	}
	return nil
}

// memberKey names the record that holds a member's timeouts. Share and streams
// groups have none that is read.
func memberKey(g *cluster.Group, m *cluster.Member) (factKey, bool) {
	if g.Type == cluster.ConsumerGroup {
		return factKey{consumerMember, g.Name, m.ID}, true
	}
	return factKey{kind: classicGroup, group: g.Name}, g.Type == cluster.ClassicGroup
}

// lack reports whether some member's record has yet to be found.
func (fs facts) lack(groups []*cluster.Group, readFrom int64) bool {
	for _, g := range groups {
		for i := range g.Members {
			if key, ok := memberKey(g, &g.Members[i]); ok && fs.current(key, readFrom) == nil {
				return true
			}
		}
	}
	return false
}

// describe adds a group's generation and its members' timeouts. Records below
// origin were found by the search of history.
func (fs facts) describe(g *cluster.Group, readFrom, origin int64) {
	var recognised bool
	for i := range g.Members {
		m := &g.Members[i]
		key, ok := memberKey(g, m)
		f := fs.current(key, readFrom)
		if !ok || f == nil {
			continue
		}
		t, listed := f.members[m.ID]
		recognised = recognised || listed
		if t.session > 0 && !m.SessionTimeout.Known {
			m.SessionTimeout = cluster.Some(t.session)
		}
		if t.rebalance > 0 {
			m.RebalanceTimeout = cluster.Some(t.rebalance)
		}
	}

	f := fs.current(factKey{kind: classicGroup, group: g.Name}, readFrom)
	if g.Type != cluster.ClassicGroup || f == nil || f.deleted {
		return
	}
	// An old record with none of today's members may be of an earlier group of the
	// same name, whose tombstone has been forgotten.
	if f.offset >= origin || recognised || len(g.Members)+len(f.members) == 0 {
		g.Epoch = cluster.Some(f.epoch)
	}
}

// forget ages every fact by a cycle, and drops those whose subject is gone.
func (fs facts) forget(groups []*cluster.Group, complete bool) {
	for key, f := range fs {
		limit := goneCycles
		found := cluster.Find(groups, key.group, func(g **cluster.Group) string { return (*g).Name })
		switch {
		case found == nil && !complete, found != nil && key.kind == consumerMember && !(*found).MembersKnown:
			limit = unlistedCycles
		case found != nil && (key.kind != consumerMember || hasMember(*found, key.member)):
			f.absent = 0
			continue
		}
		if f.absent++; f.absent > limit {
			delete(fs, key)
		}
	}
}

func hasMember(g *cluster.Group, id string) bool {
	return cluster.Find(g.Members, id, func(m *cluster.Member) string { return m.ID }) != nil
}
