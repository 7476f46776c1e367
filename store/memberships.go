package store

import (
	"cmp"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// membership identifies a member's stay in a group.
type membership struct{ group, name, memberID string }

// stay is a row of memberships that has not ended.
type stay struct {
	row   int64
	where whereabouts
	seen  bool // in the cycle being saved
}

// whereabouts is what has been learned during a stay of where its member runs.
type whereabouts struct {
	cluster.Labels
	sharedAddress bool
}

// learn records what is new in m. Metrics often come after a member has joined,
// and may stop before it leaves, so nothing known is ever blanked.
func (s *stay) learn(t txn, m *insight.Member) error {
	where := whereabouts{cluster.Labels{
		Pod:       cmp.Or(m.Labels.Pod, s.where.Pod),
		Namespace: cmp.Or(m.Labels.Namespace, s.where.Namespace),
		Zone:      cmp.Or(m.Labels.Zone, s.where.Zone),
	}, m.SharedAddress || s.where.sharedAddress}
	if where == s.where {
		return nil
	}
	s.where = where
	return t.exec(`UPDATE memberships SET (pod, namespace, zone, shared_address) = (?, ?, ?, ?) WHERE id = ?`,
		where.Pod, where.Namespace, where.Zone, where.sharedAddress, s.row)
}

func loadMembers(t txn, clusterID int64) (map[membership]*stay, error) {
	members := map[membership]*stay{}
	var m membership
	var s stay
	err := t.each(`SELECT id, group_name, name, member_id, pod, namespace, zone, shared_address
		FROM memberships WHERE cluster_id = ? AND ended IS NULL`,
		args{clusterID}, func() { members[m] = new(s) },
		&s.row, &m.group, &m.name, &m.memberID, &s.where.Pod, &s.where.Namespace, &s.where.Zone, &s.where.sharedAddress)
	return members, err
}

func saveMemberships(t txn, known *cache, c *insight.Cluster) error {
	for i := range c.Groups {
		g := &c.Groups[i]
		for j := range g.Members {
			m := &g.Members[j]
			key := membership{g.Name, m.Name, m.ID}
			current := known.members[key]
			if current == nil {
				row, err := beginStay(t, known.cluster, c, g.Name, m)
				if err != nil {
					return err
				}
				current = &stay{row: row}
				known.members[key] = current
			}
			current.seen = true
			if err := current.learn(t, m); err != nil {
				return err
			}
		}
	}

	for key, current := range known.members {
		if current.seen {
			current.seen = false
			continue
		}
		if g := c.Group(key.group); g != nil && !g.MemberCount.Known {
			continue // its coordinator could not be asked
		}
		delete(known.members, key)
		if err := t.exec(`UPDATE memberships SET ended = max(since, ?) WHERE id = ?`, c.At.UnixMilli(), current.row); err != nil {
			return err
		}
	}
	return nil
}

func beginStay(t txn, clusterID int64, c *insight.Cluster, group string, m *insight.Member) (row int64, err error) {
	since := m.Since
	if since.IsZero() {
		since = c.At
	}
	_, err = t.get(`INSERT INTO memberships (cluster_id, group_name, name, member_id, instance_id, client_id, host, since)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?) RETURNING id`,
		args{clusterID, group, m.Name, m.ID, m.InstanceID, m.ClientID, m.Host, since.UnixMilli()}, &row)
	return row, err
}
