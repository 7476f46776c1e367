// Package store keeps Rackpulse's history in one SQLite file, whose format is
// described in docs/storage.md. The times that it returns are in UTC.
//
// Functions that take a *txn.Tx return no error. The transaction keeps its first one,
// and Store.read or Store.write returns it.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/rackpulse/rackpulse/store/internal/litestream"
	"github.com/rackpulse/rackpulse/store/internal/sample"
	"github.com/rackpulse/rackpulse/store/internal/txn"
)

// Store is an open database. It is safe for concurrent use.
type Store struct {
	path            string
	retention       Retention
	writer, readers *sql.DB
	reader          txn.Reader
	lockedAt        atomic.Pointer[time.Time] // when writeLock was taken; nil while it is free

	// writeLock is held during every write, and guards the fields below it. It is a
	// semaphore so that it is fair: a Save waits for at most one step of Maintain.
	writeLock *semaphore.Weighted
	fileLock  *sql.DB
	prepared  atomic.Bool            // the file is locked and migrated; may be read without writeLock
	caches    map[string]*writeCache // by cluster name
	timers    timerWriter
	sampler   sample.Sampler

	replica         *litestream.Replica // nil if there is none
	stopReplicating func()

	routes  routeCache
	sums    sumCache
	changes changeCache

	maintaining sync.Mutex
	expiredAt   int64        // the hour up to which retention has been applied; guarded by maintaining
	maintained  atomic.Int64 // the latest time given to Maintain
}

// Open opens the database at path, creating or upgrading it as needed. It
// refuses, and leaves untouched, a file that is in use, is from a newer version
// or is not a Rackpulse database. An existing database opens even if it is
// read-only or its disk is full; writes then fail until that is fixed.
func Open(ctx context.Context, path string, keep Retention) (*Store, error) {
	return newStore(ctx, path, keep, (*Store).openLocked)
}

// OpenForReports opens an existing database without taking its lock, so a server
// may have it open too. It neither creates nor upgrades a file. Of the methods that
// write, only SaveReport may be used.
func OpenForReports(ctx context.Context, path string) (*Store, error) {
	return newStore(ctx, path, Retention{}, (*Store).openUnlocked)
}

func newStore(ctx context.Context, path string, keep Retention, open func(*Store, context.Context, string) error) (*Store, error) {
	keep, err := keep.withDefaults()
	if err != nil {
		return nil, err
	}
	s := &Store{retention: keep, writeLock: semaphore.NewWeighted(1), caches: map[string]*writeCache{}}
	s.routes = routeCache{semaphore.NewWeighted(1), map[int64]*routeList{}}
	s.reader.Timeout = readTimeout
	s.sums.MaxBytes, s.changes.MaxBytes = sumCacheBytes, changeCacheBytes
	if err := open(s, ctx, path); err != nil {
		return nil, errors.Join(fmt.Errorf("open database %q: %w", path, err), s.Close())
	}
	return s, nil
}

// Close waits for the write in progress, and releases the file.
func (s *Store) Close() error {
	if s.stopReplicating != nil {
		s.stopReplicating()
	}
	_ = s.lockWrites(context.Background()) // fails only if its context ends
	defer s.unlockWrites()

	var err error
	// The writer closes after the readers, so that it checkpoints the WAL.
	for _, db := range []*sql.DB{s.readers, s.writer, s.fileLock} {
		if db != nil {
			err = errors.Join(err, db.Close())
		}
	}
	return err
}
