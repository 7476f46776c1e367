package store

import (
	"context"

	"github.com/rackpulse/rackpulse/internal/insight"
)

// Save stores one cycle and its checkpoint: all of it, or nothing. A cycle is
// known by its cluster and time, and one that is saved again adds nothing. A
// finding that is stored as open, and is not among c.Findings, has ended.
func (s *Store) Save(ctx context.Context, c *insight.Cluster, cp Checkpoint) error {
	if c.At.IsZero() {
		return nil // nothing has been collected yet
	}
	return failed("save cycle", s.write(ctx, func(t txn) error {
		known, err := s.cacheOf(t, c)
		if err != nil {
			return err
		}
		at := c.At.UnixNano()
		if at == known.latest {
			return saveCheckpoint(t, known.cluster, cp)
		}
		// An older cycle's checkpoint would have its successors counted again.
		if added, err := t.change(`INSERT OR IGNORE INTO cycles VALUES (?, ?)`, known.cluster, at); added == 0 {
			return err
		}
		for _, save := range []func(txn, *cache, *insight.Cluster) error{
			s.ticks.save, saveMemberships, saveFindings, saveEvents, saveTraffic,
		} {
			if err := save(t, known, c); err != nil {
				return err
			}
		}
		known.latest = at
		if err := t.exec(`UPDATE clusters SET latest_ns = ? WHERE id = ?`, at, known.cluster); err != nil {
			return err
		}
		return saveCheckpoint(t, known.cluster, cp)
	}))
}
