package store

import (
	"context"

	"github.com/rackpulse/rackpulse/internal/insight"
)

// Save stores one cycle and its checkpoint atomically. A cycle is identified by its
// cluster and time, and saving it again adds nothing. A finding that is stored as
// open, and is not among c.Findings, is ended.
func (s *Store) Save(ctx context.Context, c *insight.Cluster, cp Checkpoint) error {
	if c.At.IsZero() {
		return nil // nothing has been collected yet
	}
	return wrap("save cycle", s.write(ctx, func(t txn) error {
		cache, err := s.cacheOf(t, c)
		if err != nil {
			return err
		}
		at := c.At.UnixNano()
		if at == cache.latest {
			return saveCheckpoint(t, cache.cluster, cp)
		}
		// Skip a repeat of an older cycle: its checkpoint would make later traffic count twice.
		if added, err := t.change(`INSERT OR IGNORE INTO cycles VALUES (?, ?)`, cache.cluster, at); added == 0 {
			return err
		}
		for _, save := range []func(txn, *writeCache, *insight.Cluster) error{
			s.ticks.save, saveMemberships, saveFindings, saveEvents, saveTraffic,
		} {
			if err := save(t, cache, c); err != nil {
				return err
			}
		}
		cache.latest = at
		if err := t.exec(`UPDATE clusters SET latest_ns = ? WHERE id = ?`, at, cache.cluster); err != nil {
			return err
		}
		return saveCheckpoint(t, cache.cluster, cp)
	}))
}
