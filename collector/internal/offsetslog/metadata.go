package offsetslog

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

const (
	// A record is kept for goneTTLCycles after its group or member disappears, because it
	// can be read before the snapshot that first lists them.
	goneTTLCycles = 3
	// unlistedTTLCycles applies while the list of groups or members is incomplete.
	unlistedTTLCycles = 360
	// expiryCycles is how often a partition's records are checked while none is added or unused.
	expiryCycles = 60
)

// metadataCache holds the newest group or member record for each key of a partition.
type metadataCache map[metadataKey]*metadataRecord

type metadataKey struct {
	kind          recordKind
	group, member string // member only for a member's record
}

// A metadataRecord is a decoded group or member record. Tombstones are kept too, so
// that an older record cannot replace them.
type metadataRecord struct {
	offset  int64
	deleted bool
	epoch   int32
	members map[string]timeouts // by member id
	absent  int                 // cycles since its group or member was in a snapshot
}

// timeouts are zero where the record does not give them.
type timeouts struct{ session, rebalance time.Duration }

func (c metadataCache) put(key metadataKey, rec *metadataRecord) {
	if known := c[key]; known == nil || known.offset < rec.offset {
		c[key] = rec
	}
}

// current returns the record for key, or nil if there is none or it lies before
// readFrom, where a newer record may still be unread.
func (c metadataCache) current(key metadataKey, readFrom int64) *metadataRecord {
	if rec := c[key]; rec != nil && rec.offset >= readFrom {
		return rec
	}
	return nil
}

// memberKey returns the key of the record that holds a member's timeouts. It returns
// false for a type of group whose records are not read.
func memberKey(g *cluster.Group, m *cluster.Member) (metadataKey, bool) {
	switch g.Type {
	case cluster.ConsumerGroup:
		return metadataKey{consumerMember, g.Name, m.ID}, true
	case cluster.StreamsGroup:
		return metadataKey{streamsMember, g.Name, m.ID}, true
	default:
		return metadataKey{kind: classicGroup, group: g.Name}, g.Type == cluster.ClassicGroup
	}
}

// lacksMember reports whether some member's record has not been found yet.
func (c metadataCache) lacksMember(groups []*cluster.Group, readFrom int64) bool {
	for _, g := range groups {
		for i := range g.Members {
			if key, ok := memberKey(g, &g.Members[i]); ok && c.current(key, readFrom) == nil {
				return true
			}
		}
	}
	return false
}

// apply sets a group's generation and its members' timeouts. Records below origin came
// from the history search.
func (c metadataCache) apply(g *cluster.Group, readFrom, origin int64) {
	var recognised bool
	for i := range g.Members {
		m := &g.Members[i]
		key, ok := memberKey(g, m)
		rec := c.current(key, readFrom)
		if !ok || rec == nil {
			continue
		}
		t, listed := rec.members[m.ID]
		recognised = recognised || listed
		if t.session > 0 && !m.SessionTimeout.Known {
			m.SessionTimeout = cluster.Some(t.session)
		}
		if t.rebalance > 0 {
			m.RebalanceTimeout = cluster.Some(t.rebalance)
		}
	}

	rec := c.current(metadataKey{kind: classicGroup, group: g.Name}, readFrom)
	if g.Type != cluster.ClassicGroup || rec == nil || rec.deleted {
		return
	}
	// An old record that lists no current member may belong to an earlier group of the
	// same name, whose tombstone has expired from the cache.
	if rec.offset >= origin || recognised || len(g.Members)+len(rec.members) == 0 {
		g.Epoch = cluster.Some(rec.epoch)
	}
}

// expire drops the records whose group or member has been gone for long enough, and returns
// how many are in use. Each call counts as a cycle.
func (c metadataCache) expire(snap *cluster.Snapshot) (inUse int) {
	for key, rec := range c {
		limit := goneTTLCycles
		found := snap.Group(key.group)
		switch {
		case found == nil && !snap.GroupsComplete, found != nil && key.kind.ofMember() && !found.MembersKnown:
			limit = unlistedTTLCycles
		case found != nil && (!key.kind.ofMember() || hasMember(found, key.member)):
			rec.absent = 0
			inUse++
			continue
		}
		rec.absent++
		if rec.absent > limit {
			delete(c, key)
		}
	}
	return inUse
}

func hasMember(g *cluster.Group, id string) bool {
	return cluster.Find(g.Members, id, func(m *cluster.Member) string { return m.ID }) != nil
}
