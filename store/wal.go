package store

import (
	"context"
	"errors"
	"fmt"
	"os"
)

// walLimit is the size that SQLite truncates the WAL to after a burst.
const walLimit = 32_000_000

func (s *Store) setUpWAL(ctx context.Context) error {
	checkpointPages := 4000 // 16 MB
	if s.replica != nil {
		checkpointPages = 0 // after a restart, Litestream could overlook what a checkpoint of ours had removed
	}
	_, err := s.writer.ExecContext(ctx, fmt.Sprintf(
		`PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = %d; PRAGMA journal_size_limit = %d`, checkpointPages, walLimit))
	return err
}

func walSize(path string) int64 {
	info, err := os.Stat(path + "-wal")
	if err != nil {
		return 0
	}
	return info.Size()
}

// syncWAL limits what a power cut can lose. SQLite syncs only at a WAL checkpoint, and
// for a small cluster those are hours apart. SQLite holds no lock on this file, so
// closing it here drops none. It holds the write lock, so that a sync that hangs shows as a write that does.
func (s *Store) syncWAL(ctx context.Context) error {
	if err := s.lockWrites(ctx); err != nil {
		return err
	}
	defer s.unlockWrites()
	if !s.prepared.Load() || walSize(s.path) == 0 {
		return nil
	}
	wal, err := os.OpenFile(s.path+"-wal", os.O_RDWR, 0)
	if err != nil {
		return err
	}
	return errors.Join(wal.Sync(), wal.Close())
}

// trimWAL empties a WAL that has outgrown its limit. SQLite restarts the WAL only when
// there is no reader, which never happens while readers overlap. This waits up to a
// second for current readers, without blocking new ones. During a backup it has no effect.
// Litestream is always a reader, and checkpoints the WAL itself. It notices one that was emptied while it was away.
func (s *Store) trimWAL(ctx context.Context) error {
	if s.replica != nil && s.replica.Following() || walSize(s.path) <= walLimit {
		return nil
	}
	if err := s.lockWrites(ctx); err != nil {
		return err
	}
	defer s.unlockWrites()
	if !s.prepared.Load() {
		return nil
	}
	_, err := s.writer.ExecContext(ctx, `PRAGMA busy_timeout = 1000; PRAGMA wal_checkpoint(TRUNCATE)`)
	_, restoreErr := s.writer.ExecContext(context.WithoutCancel(ctx), `PRAGMA busy_timeout = 5000`)
	return errors.Join(err, restoreErr)
}
