package store

import (
	"context"
	"errors"
	"os"
)

// walLimit is the size that SQLite cuts the WAL back to after a burst.
const walLimit = 32_000_000

func walSize(path string) int64 {
	info, err := os.Stat(path + "-wal")
	if err != nil {
		return 0
	}
	return info.Size()
}

// syncWAL bounds what a power cut can lose. SQLite syncs only when it folds the WAL
// in, which for a small cluster is hours apart. It holds no lock on this file, so
// closing it drops none.
func (s *Store) syncWAL() error {
	if !s.prepared.Load() || walSize(s.path) == 0 {
		return nil
	}
	wal, err := os.OpenFile(s.path+"-wal", os.O_RDWR, 0)
	if err != nil {
		return err
	}
	return errors.Join(wal.Sync(), wal.Close())
}

// trimWAL empties a WAL that has outgrown its limit. SQLite starts it over only at
// a moment with no reader, and readers that overlap never leave one. This waits a
// second for those under way, while new ones go on; a backup outlasts that.
func (s *Store) trimWAL(ctx context.Context) error {
	if walSize(s.path) <= walLimit {
		return nil
	}
	if err := s.takeTurn(ctx); err != nil {
		return err
	}
	defer s.endTurn()
	if !s.prepared.Load() {
		return nil
	}
	_, err := s.writer.ExecContext(ctx, `PRAGMA busy_timeout = 1000; PRAGMA wal_checkpoint(TRUNCATE)`)
	_, restoreErr := s.writer.ExecContext(context.WithoutCancel(ctx), `PRAGMA busy_timeout = 5000`)
	return errors.Join(err, restoreErr)
}
