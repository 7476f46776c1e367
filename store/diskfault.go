package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mattn/go-sqlite3"

	"github.com/rackpulse/rackpulse/store/internal/txn"
)

// readTimeout keeps a slow read from holding a connection, and blocking WAL
// checkpoints, for long.
const readTimeout = 10 * time.Second

// longestWrite is how long a write may take before the disk is taken to hang.
const longestWrite = 10 * time.Second

var errWriteHangs = fmt.Errorf("a write has not finished in %v; the disk may be hanging", longestWrite)

// WriteHangs returns an error while a write, a sync or Close takes too long. It never blocks.
func (s *Store) WriteHangs() error {
	if at := s.lockedAt.Load(); at != nil && time.Since(*at) > longestWrite {
		return errWriteHangs
	}
	return nil
}

// Failure returns an error while a read or a write hangs, or the replica is behind. It never blocks.
func (s *Store) Failure() error {
	return cmp.Or(s.WriteHangs(), s.reader.Err(), s.replicaFailure())
}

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

// read runs view on one snapshot of the database, also on a disk that cannot be written.
func (s *Store) read(ctx context.Context, view func(*txn.Tx)) error {
	// Connections share the WAL index in the mode in which the first of them opened it,
	// so until the writer has opened it, only one connects at a time.
	if !s.prepared.Load() {
		limited, cancel := context.WithTimeout(ctx, readTimeout)
		defer cancel()
		if err := s.lockWrites(limited); err != nil {
			return err
		}
		defer s.unlockWrites()
	}
	began := false
	err := s.reader.Run(ctx, s.readers, func(t *txn.Tx) {
		began = true
		view(t)
	})
	if began || !isDiskFault(err) {
		return err
	}
	db := connectWithoutWriting(s.path)
	return errors.Join(s.reader.Run(ctx, db, view), db.Close())
}

// connectWithoutWriting avoids creating the WAL index file, which even a read-only
// connection writes. SQLite builds the index in memory, or needs none for an empty WAL.
func connectWithoutWriting(path string) *sql.DB {
	if walSize(path) > 0 {
		return connect(path, "mode=ro&readonly_shm=1", 1)
	}
	return connect(path, "mode=ro&immutable=1", 1)
}
