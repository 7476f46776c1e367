package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/mattn/go-sqlite3"
)

// takeLock holds an empty database beside the real one in a transaction that
// never ends. SQLite's locks work on every system, and end with the process.
func (s *Store) takeLock(ctx context.Context) error {
	if s.lock != nil {
		return nil
	}
	lock := connect(s.path+".lock", "_busy_timeout=0&_journal_mode=OFF", 1)
	// The write is never committed. It fails on a read-only file, whose lock is only shared.
	_, err := lock.ExecContext(ctx, "BEGIN EXCLUSIVE; PRAGMA user_version = 0")
	switch {
	case err == nil:
		s.lock = lock
		return nil
	case hasCode(err, sqlite3.ErrBusy):
		err = errors.New("it is in use by another Rackpulse process; stop that one, or choose another file")
	default:
		err = fmt.Errorf("lock %s.lock (it and its directory must be writable): %w", s.path, err)
	}
	return errors.Join(err, lock.Close())
}
