package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/mattn/go-sqlite3"
)

// lockFile opens an empty database beside the real one, and holds a transaction open
// on it. SQLite's locks work on every system, and are released when the process ends.
func (s *Store) lockFile(ctx context.Context) error {
	if s.fileLock != nil {
		return nil
	}
	fileLock := connect(s.path+".lock", "_busy_timeout=0&_journal_mode=OFF", 1)
	// The write is never committed. It makes a read-only file, which gets only a shared lock, fail.
	_, err := fileLock.ExecContext(ctx, "BEGIN EXCLUSIVE; PRAGMA user_version = 0")
	switch {
	case err == nil:
		s.fileLock = fileLock
		return nil
	case hasCode(err, sqlite3.ErrBusy):
		err = errors.New("it is in use by another Rackpulse process; stop that one, or choose another file")
	default:
		err = fmt.Errorf("lock %s.lock (it and its directory must be writable): %w", s.path, err)
	}
	return errors.Join(err, fileLock.Close())
}
