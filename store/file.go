package store

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"github.com/mattn/go-sqlite3"
	"github.com/pressly/goose/v3"

	"github.com/rackpulse/rackpulse/migrations"
)

const (
	// applicationID marks a file as ours, in SQLite's header. It spells "RKPL".
	applicationID = 0x524b504c

	maxReaders    = 8
	readerOptions = "_query_only=1&_stmt_cache_size=32"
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
	if s.prepared {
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
	s.prepared = true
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
	s.prepared = false
	for _, db := range []*sql.DB{s.readers, s.writer} {
		db.SetMaxIdleConns(0)
		db.SetMaxIdleConns(db.Stats().MaxOpenConnections)
	}
}

// resolve returns the one name of the file, so that a link cannot dodge its lock.
func resolve(path string) (string, error) {
	if path == "" {
		return "", errors.New("no file is named")
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(filepath.Dir(path)); errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("the directory %s does not exist; create it, or choose another path", filepath.Dir(path))
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return path, nil
	case err != nil:
		return "", err
	case info.IsDir():
		return "", errors.New("it is a directory; name a file in it")
	case !info.Mode().IsRegular():
		return "", errors.New("it is not a regular file")
	}
	return filepath.EvalSymlinks(path)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// connect returns a pool that touches the file only once it is used.
func connect(path, options string, connections int) *sql.DB {
	dsn := url.URL{Scheme: "file", OmitHost: true, Path: filepath.ToSlash(path), RawQuery: options}
	db, _ := sql.Open("sqlite3", dsn.String()) // fails only for a driver that is not linked in
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	return db
}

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

// inspect decides from its header whether the file may be opened. It must come
// before any connection, since closing a file drops the process's locks on it.
func inspect(path string) (isNew bool, err error) {
	const headerSize, journalModeAt, walMode, applicationIDAt = 100, 18, 2, 68
	header, err := readStart(path, headerSize)
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && len(header) == 0:
		return true, nil
	case err != nil:
		return false, err
	case len(header) < headerSize || !bytes.HasPrefix(header, []byte("SQLite format 3\x00")):
		return false, errors.New("it is not a Rackpulse database, nor any SQLite file; choose another path")
	case binary.BigEndian.Uint32(header[applicationIDAt:]) != applicationID:
		return false, errors.New("it is not a Rackpulse database, but another program's SQLite file; choose another path")
	case header[journalModeAt] != walMode && exists(path+"-wal"):
		// SQLite would lay those pages over the backup's, and so ruin it.
		return false, fmt.Errorf("it is a backup, and %[1]s-wal is left from the database that it replaced; "+
			"stop any Rackpulse that uses it, and remove %[1]s-wal and %[1]s-shm", filepath.Base(path))
	}
	return false, nil
}

// checkFormat refuses a file from a newer version, without writing to it.
func checkFormat(ctx context.Context, path string, schema *goose.Provider) (current bool, err error) {
	version, err := schemaVersion(ctx, path)
	if err != nil {
		return false, fmt.Errorf("read its version: %w", err)
	}
	known := schema.ListSources()
	newest := known[len(known)-1].Version
	if version > newest {
		return false, fmt.Errorf("it is from a newer version of Rackpulse (format %d; this one reads up to %d); "+
			"upgrade, or choose another file", version, newest)
	}
	return version == newest, nil
}

func readStart(path string, size int64) ([]byte, error) {
	file, err := os.Open(filepath.Clean(path))
	if err != nil {
		return nil, err
	}
	start, err := io.ReadAll(io.LimitReader(file, size))
	return start, errors.Join(err, file.Close())
}

func schemaVersion(ctx context.Context, path string) (version int64, err error) {
	if !exists(path) {
		return 0, nil
	}
	// Even a read-only connection creates a WAL, and an immutable one ignores the
	// WAL that a crash has left.
	options := "mode=ro&immutable=1"
	if exists(path + "-wal") {
		options = "mode=ro"
	}
	db := connect(path, options, 1)
	defer func() { err = errors.Join(err, db.Close()) }()

	var migrated bool
	err = db.QueryRowContext(ctx, `SELECT count(*) FROM sqlite_schema WHERE name = 'goose_db_version'`).Scan(&migrated)
	if err != nil || !migrated {
		return 0, err
	}
	err = db.QueryRowContext(ctx, `SELECT coalesce(max(version_id), 0) FROM goose_db_version`).Scan(&version)
	return version, err
}
