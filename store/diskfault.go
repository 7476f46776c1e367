package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"github.com/mattn/go-sqlite3"
)

// diskFault reports whether err is of a kind that can pass with no change to the file.
func diskFault(err error) bool {
	return hasCode(err, sqlite3.ErrFull, sqlite3.ErrIoErr, sqlite3.ErrReadonly, sqlite3.ErrCantOpen)
}

func hasCode(err error, codes ...sqlite3.ErrNo) bool {
	cause, ok := errors.AsType[sqlite3.Error](err)
	return ok && slices.Contains(codes, cause.Code)
}

// recoverFrom has the next write open the files afresh if they were read-only.
// SQLite decides that once for a connection, and for all that share its WAL index.
func (s *Store) recoverFrom(err error) {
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
func (s *Store) snapshot(ctx context.Context, view func(txn) error) error {
	// Connections share the WAL's index as the first of them opened it, so until the
	// writer has it, only one tries at a time.
	if !s.prepared.Load() {
		if err := s.takeTurn(ctx); err != nil {
			return err
		}
		defer s.endTurn()
	}
	began := false
	err := transact(ctx, s.readers, func(t txn) error { began = true; return view(t) })
	if began || !diskFault(err) {
		return err
	}
	db := connectWithoutWriting(s.path)
	return errors.Join(transact(ctx, db, view), db.Close())
}

// connectWithoutWriting needs no room for the WAL's index, which even a read-only
// connection writes. SQLite builds it in memory, or needs none for an empty WAL.
func connectWithoutWriting(path string) *sql.DB {
	if walSize(path) > 0 {
		return connect(path, "mode=ro&readonly_shm=1", 1)
	}
	return connect(path, "mode=ro&immutable=1", 1)
}
