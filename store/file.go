package store

import (
	"context"
	"database/sql"
	"fmt"
	"net/url"
	"path/filepath"

	"github.com/pressly/goose/v3"

	"github.com/rackpulse/rackpulse/migrations"
)

const (
	// applicationID marks a file as ours, in SQLite's header. It spells "RKPL".
	applicationID = 0x524b504c

	maxReaders    = 8
	readerOptions = "_query_only=1&_stmt_cache_size=48&_mutex=no" // database/sql locks each connection already
	writerOptions = "_txlock=immediate&_synchronous=NORMAL&_foreign_keys=1&_stmt_cache_size=64"
	// The WAL is folded in at 16 MB.
	walSetup = "PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 4000; PRAGMA journal_size_limit = %d"
)

func (s *Store) open(ctx context.Context, path string) (err error) {
	if s.path, err = resolve(path); err != nil {
		return err
	}
	isNew, err := inspect(s.path)
	if err != nil {
		return err
	}
	s.writer, s.readers = connect(s.path, writerOptions, 1), connect(s.path, readerOptions, maxReaders)
	if err := s.prepare(ctx); isNew || !diskFault(err) {
		return err
	}
	return nil // each write tries again, and says why it cannot
}

// prepare locks the file and brings it up to date, unless that is done.
func (s *Store) prepare(ctx context.Context) (err error) {
	if s.prepared.Load() {
		return nil
	}
	defer func() { s.recoverFrom(err) }()
	if err := s.takeLock(ctx); err != nil {
		return err
	}
	schema, err := schemaOf(s.writer)
	if err != nil {
		return err
	}
	if _, err := checkFormat(ctx, s.path, schema); err != nil {
		return err
	}
	if err := s.mark(ctx); err != nil {
		return err
	}
	if _, err := s.writer.ExecContext(ctx, fmt.Sprintf(walSetup, walLimit)); err != nil {
		return err
	}
	if _, err := schema.Up(ctx); err != nil {
		return fmt.Errorf("migrate: %w", err)
	}
	s.prepared.Store(true)
	return nil
}

// mark writes a new file's header, in one transaction and before WAL mode, so
// that the file is empty or marked after any crash. It asks SQLite whether the file
// is new, because opening it may have rolled an earlier attempt back.
func (s *Store) mark(ctx context.Context) error {
	var pages int
	if err := s.writer.QueryRowContext(ctx, `PRAGMA page_count`).Scan(&pages); err != nil || pages > 0 {
		return err
	}
	_, err := s.writer.ExecContext(ctx, fmt.Sprintf(
		`BEGIN; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA application_id = %d; COMMIT`, applicationID))
	return err
}

func schemaOf(db *sql.DB) (*goose.Provider, error) {
	return goose.NewProvider(goose.DialectSQLite3, db, migrations.Files, goose.WithDisableGlobalRegistry(true))
}

// connect returns a pool that touches the file only once it is used.
func connect(path, options string, connections int) *sql.DB {
	dsn := url.URL{Scheme: "file", OmitHost: true, Path: filepath.ToSlash(path), RawQuery: options}
	db, _ := sql.Open("sqlite3", dsn.String()) // fails only for a driver that is not linked in
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	return db
}
