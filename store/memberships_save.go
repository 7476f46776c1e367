package store

import (
	"cmp"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/store/internal/txn"
)

// membershipKey identifies a member of a group, until it leaves or gets a new member id.
type membershipKey struct{ group, name, memberID string }

// openMembership is a row of memberships that has not ended.
type openMembership struct {
	row      int64
	location memberLocation
	seen     bool // in the cycle being saved
}

// memberLocation is what is known of where a member runs.
type memberLocation struct {
	cluster.Labels
	sharedAddress bool
}

// updateLocation stores what is new in m. Metrics often start after a member joins
// and may stop before it leaves, so a known value is never cleared.
func (s *openMembership) updateLocation(t *txn.Tx, m *insight.Member) {
	location := memberLocation{cluster.Labels{
		Pod:       cmp.Or(m.Labels.Pod, s.location.Pod),
		Namespace: cmp.Or(m.Labels.Namespace, s.location.Namespace),
		Zone:      cmp.Or(m.Labels.Zone, s.location.Zone),
	}, m.SharedAddress || s.location.sharedAddress}
	if location != s.location {
		s.location = location
		t.Exec(`UPDATE memberships SET (pod, namespace, zone, shared_address) = (?, ?, ?, ?) WHERE id = ?`,
			location.Pod, location.Namespace, location.Zone, location.sharedAddress, s.row)
	}
}

func loadMembers(t *txn.Tx, clusterID int64) map[membershipKey]*openMembership {
	members := map[membershipKey]*openMembership{}
	var m membershipKey
	var s openMembership
	for range t.Rows(`SELECT id, group_name, name, member_id, pod, namespace, zone, shared_address
		FROM memberships WHERE cluster_id = ? AND ended IS NULL`, args{clusterID},
		&s.row, &m.group, &m.name, &m.memberID, &s.location.Pod, &s.location.Namespace, &s.location.Zone, &s.location.sharedAddress) {
		members[m] = new(s)
	}
	return members
}

func saveMemberships(t *txn.Tx, cache *writeCache, c *insight.Cluster) {
	for i := range c.Groups {
		g := &c.Groups[i]
		for j := range g.Members {
			m := &g.Members[j]
			key := membershipKey{g.Name, m.Name, m.ID}
			current := cache.members[key]
			if current == nil {
				current = &openMembership{}
				t.Get(`INSERT INTO memberships (cluster_id, group_name, name, member_id, instance_id, client_id, host, since)
					VALUES (?, ?, ?, ?, ?, ?, ?, ?) RETURNING id`,
					args{cache.cluster, g.Name, m.Name, m.ID, m.InstanceID, m.ClientID, m.Host, cmp.Or(m.Since, c.At).UnixMilli()}, &current.row)
				cache.members[key] = current
			}
			current.seen = true
			current.updateLocation(t, m)
		}
	}

	for key, current := range cache.members {
		if current.seen {
			current.seen = false
			continue
		}
		if g := c.Group(key.group); g != nil && !g.MemberCount.Known {
			continue // its members are unknown, as its coordinator did not answer
		}
		delete(cache.members, key)
		t.Exec(`UPDATE memberships SET ended = max(since, ?) WHERE id = ?`, c.At.UnixMilli(), current.row)
	}
}
