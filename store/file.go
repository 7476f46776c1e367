package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"

	"github.com/mattn/go-sqlite3"
)

const (
	// applicationID marks a file as ours, in SQLite's header. It spells "RKPL".
	applicationID = 0x524b504c

	maxReaders    = 8
	readerOptions = "_query_only=1&_stmt_cache_size=48&_mutex=no" // database/sql locks each connection already
	writerOptions = "_txlock=immediate&_synchronous=NORMAL&_foreign_keys=1&_stmt_cache_size=64"
)

func (s *Store) openLocked(ctx context.Context, path string) (err error) {
	s.path, err = resolve(path)
	if err != nil {
		return err
	}
	isNew, err := checkHeader(s.path)
	if err != nil {
		return err
	}
	s.writer, s.readers = connect(s.path, writerOptions, 1), connect(s.path, readerOptions, maxReaders)
	if err := s.prepare(ctx); isNew || !isDiskFault(err) {
		return err
	}
	return nil // each write retries prepare, and reports the fault
}

func (s *Store) openUnlocked(ctx context.Context, path string) (err error) {
	s.path, err = resolveExisting(path)
	if err != nil {
		return err
	}
	s.writer, s.readers = connect(s.path, writerOptions, 1), connect(s.path, readerOptions, 1)
	_, current, err := s.checkFormat(ctx)
	if err == nil && !current {
		return errors.New("it is from an older version of Rackpulse, and only the server upgrades a database: start this version's server on it once, then run this command again")
	}
	s.prepared.Store(current)
	return err
}

// prepare locks and migrates the file, unless that has been done.
func (s *Store) prepare(ctx context.Context) (err error) {
	if s.prepared.Load() {
		return nil
	}
	defer func() { s.reconnectIfReadOnly(err) }()
	if err := s.lockFile(ctx); err != nil {
		return err
	}
	migrator, _, err := s.checkFormat(ctx)
	if err != nil {
		return err
	}
	if err := s.writeHeader(ctx); err != nil {
		return err
	}
	if err := s.setUpWAL(ctx); err != nil {
		return err
	}
	if _, err := migrator.Up(ctx); err != nil {
		return fmt.Errorf("migrate: %w", err)
	}
	s.prepared.Store(true)
	return nil
}

// writeHeader sets a new file's application id, in one transaction and before WAL
// mode, so that after any crash the file is either empty or recognisably ours. It asks
// SQLite whether the file is new, because opening it may have rolled back an earlier attempt.
func (s *Store) writeHeader(ctx context.Context) error {
	var pages int
	if err := s.writer.QueryRowContext(ctx, `PRAGMA page_count`).Scan(&pages); err != nil || pages > 0 {
		return err
	}
	_, err := s.writer.ExecContext(ctx, fmt.Sprintf(
		`BEGIN; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA application_id = %d; COMMIT`, applicationID))
	return err
}

// connect returns a pool that touches the file only once it is used.
func connect(path, options string, connections int) *sql.DB {
	dsn := url.URL{Scheme: "file", OmitHost: true, Path: filepath.ToSlash(path), RawQuery: options}
	db, _ := sql.Open("sqlite3", dsn.String()) // fails only for a driver that is not linked in
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	return db
}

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
