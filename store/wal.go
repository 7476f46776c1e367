package store

import (
	"context"
	"errors"
	"os"
)

// walLimit is the size that SQLite cuts the WAL back to after a burst.
const walLimit = 32_000_000

func (s *Store) walSize() int64 {
	info, err := os.Stat(s.path + "-wal")
	if err != nil {
		return 0
	}
	return info.Size()
}

// trimWAL empties a WAL that has outgrown its limit. SQLite starts it over only at
// a moment with no reader, and readers that overlap never leave one. This waits a
// second for those under way, while new ones go on; a backup outlasts that.
func (s *Store) trimWAL(ctx context.Context) error {
	if s.walSize() <= walLimit {
		return nil
	}
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	if !s.prepared {
		return nil
	}
	_, err := s.writer.ExecContext(ctx, `PRAGMA busy_timeout = 1000; PRAGMA wal_checkpoint(TRUNCATE)`)
	_, restoreErr := s.writer.ExecContext(context.WithoutCancel(ctx), `PRAGMA busy_timeout = 5000`)
	return errors.Join(err, restoreErr)
}
