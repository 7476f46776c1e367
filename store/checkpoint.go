package store

import "context"

// Checkpoint is the state that analysis resumes from. The store does not decode it.
type Checkpoint struct {
	Ledger []byte
	Memory []byte // nil keeps the stored one
}

const saveCheckpointPart = `INSERT INTO checkpoints VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET data = excluded.data`

func saveCheckpoint(t txn, cluster int64, cp Checkpoint) error {
	if err := t.exec(saveCheckpointPart, cluster, "ledger", cp.Ledger); err != nil {
		return err
	}
	return saveMemory(t, cluster, cp.Memory)
}

func saveMemory(t txn, cluster int64, memory []byte) error {
	if memory == nil {
		return nil
	}
	return t.exec(saveCheckpointPart, cluster, "memory", memory)
}

// SaveMemory replaces the Memory of a cluster's checkpoint, and keeps its Ledger.
func (s *Store) SaveMemory(ctx context.Context, cluster string, memory []byte) error {
	return wrap("save memory", s.write(ctx, func(t txn) error {
		id, _, err := addCluster(t, cluster)
		if err != nil {
			return err
		}
		return saveMemory(t, id, memory)
	}))
}

// Checkpoint returns a cluster's checkpoint, which is empty before the first Save.
func (s *Store) Checkpoint(ctx context.Context, cluster string) (Checkpoint, error) {
	var cp Checkpoint
	err := s.readCluster(ctx, cluster, func(t txn, c storedCluster) error {
		const part = `SELECT data FROM checkpoints WHERE cluster_id = ?1 AND part = `
		_, err := t.get(`SELECT (`+part+`'ledger'), (`+part+`'memory')`, args{c.id}, &cp.Ledger, &cp.Memory)
		return err
	})
	return cp, wrap("read checkpoint", err)
}
