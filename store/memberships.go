package store

import (
	"context"

	"github.com/rackpulse/rackpulse/internal/history"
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
