package store

import (
	"context"

	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/store/internal/txn"
)

// Save stores one cycle and its checkpoint atomically. A cycle is identified by its
// cluster and time, and saving it again adds nothing. A finding that is stored as
// open, and is not among c.Findings, is ended.
func (s *Store) Save(ctx context.Context, c *insight.Cluster, cp Checkpoint) error {
	if c.At.IsZero() {
		return nil // nothing has been collected yet
	}
	return wrap("save cycle", s.write(ctx, func(t *txn.Tx) {
		cache := s.cacheOf(t, c)
		if at := c.At.UnixNano(); at != cache.latest {
			added := t.Exec(`INSERT OR IGNORE INTO cycles VALUES (?, ?)`, cache.cluster, at)
			if added == 0 {
				return // a repeat of an older cycle, whose checkpoint would make later traffic count twice
			}
			s.ticks.save(t, cache, c)
			saveMemberships(t, cache, c)
			saveFindings(t, cache, c)
			saveEvents(t, cache.cluster, c.Events)
			saveTraffic(t, cache, c)
			cache.latest = at
			t.Exec(`UPDATE clusters SET latest_ns = ? WHERE id = ?`, at, cache.cluster)
		}
		saveCheckpoint(t, cache.cluster, cp)
	}))
}
