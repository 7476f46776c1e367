package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"github.com/mattn/go-sqlite3"

	"github.com/rackpulse/rackpulse/store/internal/txn"
)

// isDiskFault reports whether err can clear up without any change to the database.
func isDiskFault(err error) bool {
	return hasCode(err, sqlite3.ErrFull, sqlite3.ErrIoErr, sqlite3.ErrReadonly, sqlite3.ErrCantOpen)
}

func hasCode(err error, codes ...sqlite3.ErrNo) bool {
	cause, ok := errors.AsType[sqlite3.Error](err)
	return ok && slices.Contains(codes, cause.Code)
}

// reconnectIfReadOnly makes the next write reopen the files if err says that they were
// read-only. SQLite decides that once for a connection and all that share its WAL index.
func (s *Store) reconnectIfReadOnly(err error) {
	if !hasCode(err, sqlite3.ErrReadonly) {
		return
	}
	s.prepared.Store(false)
	for _, db := range []*sql.DB{s.readers, s.writer} {
		db.SetMaxIdleConns(0)
		db.SetMaxIdleConns(db.Stats().MaxOpenConnections)
	}
}

// snapshot runs view in a transaction, also on a disk that cannot be written.
func (s *Store) snapshot(ctx context.Context, view func(*txn.Tx)) error {
	// Connections share the WAL index in the mode in which the first of them opened it,
	// so until the writer has opened it, only one connects at a time.
	if !s.prepared.Load() {
		if err := s.lockWrites(ctx); err != nil {
			return err
		}
		defer s.unlockWrites()
	}
	began := false
	err := txn.Run(ctx, s.readers, func(t *txn.Tx) {
		began = true
		view(t)
	})
	if began || !isDiskFault(err) {
		return err
	}
	db := connectWithoutWriting(s.path)
	return errors.Join(txn.Run(ctx, db, view), db.Close())
}

// connectWithoutWriting avoids creating the WAL index file, which even a read-only
// connection writes. SQLite builds the index in memory, or needs none for an empty WAL.
func connectWithoutWriting(path string) *sql.DB {
	if walSize(path) > 0 {
		return connect(path, "mode=ro&readonly_shm=1", 1)
	}
	return connect(path, "mode=ro&immutable=1", 1)
}
