package store

import (
	"context"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/store/internal/record"
	"github.com/rackpulse/rackpulse/store/internal/txn"
)

// evictionDelay is how long after an eviction analysis may first report it.
const evictionDelay = 2 * time.Minute

const isEviction = `(cluster_id, at, timer, group_name, member) = (?1, ?2, ?3, ?4, ?5)`

// saveEvictions stores a group's evictions by one timer that may have changed since the last stored
// cycle, which can be long ago. It returns those that are new, and recent enough to count as c's.
func saveEvictions(t *txn.Tx, cache *writeCache, c *insight.Cluster, g *insight.Group, kind insight.TimerKind) (added []*insight.Departure) {
	lastStored := time.Unix(0, min(cache.latest, c.At.UnixNano()))
	for i := range g.Departures {
		d := &g.Departures[i]
		mayChangeFor := evictionDelay
		if d.Stop != nil {
			mayChangeFor += thresholds.LateStop
		}
		if lastStored.Sub(d.At) > mayChangeFor {
			continue
		}
		key := args{cache.cluster, d.At.UnixMilli(), int64(kind), g.Name, d.Member}
		if d.Cause != kind.Eviction() {
			if d.Stop != nil { // Kubernetes may have corrected the cause
				t.Exec(`DELETE FROM evictions WHERE `+isEviction, key...)
			}
			continue
		}
		body, err := record.EncodeDeparture(d)
		t.Fail(err)
		values := append(key, body)
		inserted := t.Exec(`INSERT OR IGNORE INTO evictions (cluster_id, at, timer, group_name, member, body) VALUES (?, ?, ?, ?, ?, ?)`, values...)
		if inserted == 0 {
			t.Exec(`UPDATE evictions SET body = ?6 WHERE `+isEviction+` AND body <> ?6`, values...)
		} else if c.At.Sub(d.At) <= intervalOf(c)+evictionDelay {
			added = append(added, d)
		}
	}
	return added
}

// Evictions returns the latest evictions that match q. A Limit of zero means 1,000.
func (s *Store) Evictions(ctx context.Context, q history.EvictionQuery) (found []history.GroupDeparture, err error) {
	err = s.readCluster(ctx, q.Cluster, func(t *txn.Tx, c storedCluster) {
		var group string
		var body []byte
		from, to := bounds(q.Range)
		limit := limitOrDefault(q.Limit)
		for range t.Rows(`SELECT group_name, body FROM evictions
			WHERE cluster_id = ?1 AND at BETWEEN ?2 AND ?3 AND timer = ?4 AND ?5 IN ('', group_name) ORDER BY at DESC`,
			args{c.id, from, to, int64(q.Kind), q.Group}, &group, &body) {
			if len(found) == limit {
				break
			}
			if q.Keep != nil && !q.Keep(group) {
				continue
			}
			if d, err := record.DecodeDeparture(body); err == nil {
				found = append(found, history.GroupDeparture{Group: group, Departure: d})
			}
		}
	})
	return found, wrap("read evictions", err)
}
