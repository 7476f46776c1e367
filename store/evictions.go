package store

import (
	"context"
	"time"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/store/internal/record"
	"github.com/rackpulse/rackpulse/store/internal/txn"
)

// evictionRevision is how long after an eviction its row is kept up to date, as Kubernetes may
// give its cause late.
const evictionRevision = 2 * time.Minute

// saveEvictions stores a group's recent evictions by one timer, and returns those that are new.
func saveEvictions(t *txn.Tx, cluster int64, now time.Time, g *insight.Group, kind insight.TimerKind) (added []*insight.Departure) {
	for i := range g.Departures {
		d := &g.Departures[i]
		if d.Cause != kind.Eviction() || now.Sub(d.At) > evictionRevision {
			continue
		}
		body, err := record.EncodeDeparture(d)
		t.Fail(err)
		values := args{cluster, d.At.UnixMilli(), int64(kind), g.Name, d.Member, body}
		inserted := t.Exec(`INSERT OR IGNORE INTO evictions (cluster_id, at, timer, group_name, member, body) VALUES (?, ?, ?, ?, ?, ?)`, values...)
		if inserted > 0 {
			added = append(added, d)
			continue
		}
		t.Exec(`UPDATE evictions SET body = ?6 WHERE (cluster_id, at, timer, group_name, member) = (?1, ?2, ?3, ?4, ?5) AND body <> ?6`, values...)
	}
	return added
}

// Evictions returns the latest evictions that match q. A Limit of zero means 1,000.
func (s *Store) Evictions(ctx context.Context, q history.EvictionQuery) (found []history.GroupDeparture, err error) {
	err = s.readCluster(ctx, q.Cluster, func(t *txn.Tx, c storedCluster) {
		var group string
		var body []byte
		from, to := bounds(q.Range)
		for range t.Rows(`SELECT group_name, body FROM evictions
			WHERE cluster_id = ?1 AND at BETWEEN ?2 AND ?3 AND timer = ?4 AND ?5 IN ('', group_name) ORDER BY at DESC LIMIT ?6`,
			args{c.id, from, to, int64(q.Kind), q.Group, limitOrDefault(q.Limit)}, &group, &body) {
			if d, err := record.DecodeDeparture(body); err == nil {
				found = append(found, history.GroupDeparture{Group: group, Departure: d})
			}
		}
	})
	return found, wrap("read evictions", err)
}
