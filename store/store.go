// Package store keeps Rackpulse's past in one SQLite file, whose format is
// described in docs/storage.md. The times that it returns are in UTC.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
)

// Store is an open database. It is safe for concurrent use.
type Store struct {
	path            string
	keep            Retention
	writer, readers *sql.DB

	// turn is held by whoever writes, and guards the fields below it. As a channel
	// it is fair, so a Save waits for one step of Maintain at most.
	turn     chan struct{}
	lock     *sql.DB
	prepared atomic.Bool       // the file is locked, and of this version's format; anyone may read this
	caches   map[string]*cache // by cluster name
	ticks    tickEncoder

	routes routeNames
	sums   closedSums

	maintaining sync.Mutex
	expiredAt   int64        // the hour up to which retention is done; under maintaining
	maintained  atomic.Int64 // the latest time given to Maintain
}

// Open opens the database at path, creating or upgrading it as needed. It
// refuses, and leaves untouched, a file that is in use, is from a newer version
// or is not a Rackpulse database. An existing database opens even if it is
// read-only or its disk is full; writes then fail until that is mended.
func Open(ctx context.Context, path string, keep Retention) (*Store, error) {
	keep, err := keep.withDefaults()
	if err != nil {
		return nil, err
	}
	s := &Store{keep: keep, turn: make(chan struct{}, 1), caches: map[string]*cache{}}
	if err := s.open(ctx, path); err != nil {
		return nil, errors.Join(fmt.Errorf("open database %q: %w", path, err), s.Close())
	}
	return s, nil
}

// Close waits for the write in progress, and releases the file.
func (s *Store) Close() error {
	s.turn <- struct{}{}
	defer s.endTurn()

	var err error
	// The writer goes after the readers, so that it folds the WAL into the file.
	for _, db := range []*sql.DB{s.readers, s.writer, s.lock} {
		if db != nil {
			err = errors.Join(err, db.Close())
		}
	}
	return err
}
