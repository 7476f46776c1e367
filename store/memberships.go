package store

import (
	"cmp"
	"context"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/store/internal/txn"
)

// endedMemberships selects those of cluster ?1 and group ?4 that overlap ?2 to ?3.
// The index gives their order but lacks the group, so a query visits every
// membership of the cluster that ended after ?2.
const endedMemberships = `FROM memberships INDEXED BY memberships_by_end
	WHERE cluster_id = ?1 AND ended >= ?2 AND since <= ?3 AND group_name = ?4`

const membershipPage = `SELECT name, member_id, instance_id, client_id, host, pod, namespace, zone, shared_address, since, ended
	` + endedMemberships + ` ORDER BY ended DESC, id DESC LIMIT ?5 OFFSET ?6`

// PastMemberships returns a page of the ended memberships that match q, and how
// many match in all. A Limit of zero means 1,000.
func (s *Store) PastMemberships(ctx context.Context, q history.MembershipQuery) (page []history.Membership, total int, err error) {
	err = s.readCluster(ctx, q.Cluster, func(t *txn.Tx, c storedCluster) {
		from, to := bounds(q.Range)
		values := args{c.id, from, to, q.Group}
		t.Get(`SELECT count(*) `+endedMemberships, values, &total)
		if total == 0 {
			return
		}
		var m history.Membership
		for range t.Rows(membershipPage, append(values, limitOrDefault(q.Limit), q.Offset), &m.Name, &m.MemberID, &m.InstanceID,
			&m.ClientID, &m.Host, &m.Pod, &m.Namespace, &m.Zone, &m.SharedAddress, asTime{&m.Since}, asTime{&m.Ended}) {
			page = append(page, m)
		}
	})
	return page, total, wrap("read past members", err)
}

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
func (o *openMembership) updateLocation(t *txn.Tx, m *insight.Member) {
	location := memberLocation{cluster.Labels{
		Pod:       cmp.Or(m.Labels.Pod, o.location.Pod),
		Namespace: cmp.Or(m.Labels.Namespace, o.location.Namespace),
		Zone:      cmp.Or(m.Labels.Zone, o.location.Zone),
	}, m.SharedAddress || o.location.sharedAddress}
	if location != o.location {
		o.location = location
		t.Exec(`UPDATE memberships SET (pod, namespace, zone, shared_address) = (?, ?, ?, ?) WHERE id = ?`,
			location.Pod, location.Namespace, location.Zone, location.sharedAddress, o.row)
	}
}

func loadMembers(t *txn.Tx, clusterID int64) map[membershipKey]*openMembership {
	members := map[membershipKey]*openMembership{}
	var m membershipKey
	var o openMembership
	for range t.Rows(`SELECT id, group_name, name, member_id, pod, namespace, zone, shared_address
		FROM memberships WHERE cluster_id = ? AND ended IS NULL`, args{clusterID},
		&o.row, &m.group, &m.name, &m.memberID, &o.location.Pod, &o.location.Namespace, &o.location.Zone, &o.location.sharedAddress) {
		members[m] = new(o)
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
