package store

import "github.com/rackpulse/rackpulse/internal/insight"

// membership identifies a member's stay in a group.
type membership struct{ group, name, memberID string }

// stay is a row of memberships that has not ended.
type stay struct {
	row  int64
	seen bool // in the cycle being saved
}

func loadMembers(t txn, cluster int64) (map[membership]*stay, error) {
	members := map[membership]*stay{}
	var m membership
	var row int64
	err := t.each(`SELECT id, group_name, name, member_id FROM memberships WHERE cluster_id = ? AND ended IS NULL`,
		args{cluster}, func() { members[m] = &stay{row: row} }, &row, &m.group, &m.name, &m.memberID)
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

func beginStay(t txn, cluster int64, c *insight.Cluster, group string, m *insight.Member) (row int64, err error) {
	since := m.Since
	if since.IsZero() {
		since = c.At
	}
	_, err = t.get(`INSERT INTO memberships (cluster_id, group_name, name, member_id, instance_id, client_id, host, since)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?) RETURNING id`,
		args{cluster, group, m.Name, m.ID, m.InstanceID, m.ClientID, m.Host, since.UnixMilli()}, &row)
	return row, err
}
