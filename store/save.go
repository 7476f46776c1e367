package store

import (
	"context"

	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/store/internal/txn"
)

// Save stores one cycle and its checkpoint atomically. A cycle is identified by its
// cluster and time, and saving it again adds nothing. A finding that is stored as
// open, and is not among c.Findings, is ended. The groups must not be changed afterwards,
// as the next cycle is compared with them.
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
			saveSamples(t, cache, &s.sampler, c)
			s.timers.save(t, cache, c)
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

// Checkpoint is the state that analysis resumes from. The store does not decode it.
type Checkpoint struct {
	Ledger []byte
	// For these, nil keeps the stored one.
	Memory []byte
	Base   []byte
}

const saveCheckpointPart = `INSERT INTO checkpoints VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET data = excluded.data`

func saveCheckpoint(t *txn.Tx, cluster int64, cp Checkpoint) {
	t.Exec(saveCheckpointPart, cluster, "ledger", cp.Ledger)
	saveMemory(t, cluster, cp.Memory)
	if cp.Base != nil {
		t.Exec(`INSERT INTO checkpoint_bases VALUES (?, ?) ON CONFLICT DO UPDATE SET data = excluded.data`, cluster, cp.Base)
	}
}

func saveMemory(t *txn.Tx, cluster int64, memory []byte) {
	if memory != nil {
		t.Exec(saveCheckpointPart, cluster, "memory", memory)
	}
}

// SaveMemory replaces the Memory of a cluster's checkpoint, and keeps the other parts.
func (s *Store) SaveMemory(ctx context.Context, cluster string, memory []byte) error {
	return wrap("save memory", s.write(ctx, func(t *txn.Tx) {
		id, _ := addCluster(t, cluster)
		saveMemory(t, id, memory)
	}))
}

// Checkpoint returns a cluster's checkpoint, which is empty before the first Save.
func (s *Store) Checkpoint(ctx context.Context, cluster string) (Checkpoint, error) {
	var cp Checkpoint
	err := s.readCluster(ctx, cluster, func(t *txn.Tx, c storedCluster) {
		const part = `SELECT data FROM checkpoints WHERE cluster_id = ?1 AND part = `
		t.Get(`SELECT (`+part+`'ledger'), (`+part+`'memory'), (SELECT data FROM checkpoint_bases WHERE cluster_id = ?1)`,
			args{c.id}, &cp.Ledger, &cp.Memory, &cp.Base)
	})
	return cp, wrap("read checkpoint", err)
}
