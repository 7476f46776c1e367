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
	// The WAL is folded in at 16 MB, and cut back to 32 MB after a burst.
	walSetup = "PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 4000; PRAGMA journal_size_limit = 32000000"
)

func (s *Store) open(ctx context.Context, path string) error {
	path, err := resolve(path)
	if err != nil {
		return err
	}
	s.writer, s.readers = connect(path, writerOptions, 1), connect(path, readerOptions, maxReaders)
	schema, err := goose.NewProvider(goose.DialectSQLite3, s.writer, migrations.Files, goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	known := schema.ListSources()

	lockPath := path + ".lock"
	lockExisted := exists(lockPath)
	if err := s.takeLock(ctx, lockPath); err != nil {
		return err
	}
	isNew, err := inspect(ctx, path, known[len(known)-1].Version)
	if err != nil {
		if !lockExisted {
			err = errors.Join(err, s.lock.Close(), os.Remove(lockPath))
		}
		return err
	}

	setup := walSetup
	if isNew {
		// Before WAL mode, so that the mark is in the file itself after any crash.
		setup = fmt.Sprintf("PRAGMA application_id = %d; %s", applicationID, setup)
	}
	if _, err := s.writer.ExecContext(ctx, setup); err != nil {
		return err
	}
	if _, err := schema.Up(ctx); err != nil {
		return fmt.Errorf("migrate: %w", err)
	}
	return nil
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
func (s *Store) takeLock(ctx context.Context, lockPath string) error {
	s.lock = connect(lockPath, "_busy_timeout=0&_journal_mode=OFF", 1)
	_, err := s.lock.ExecContext(ctx, "BEGIN EXCLUSIVE")
	if cause, ok := errors.AsType[sqlite3.Error](err); ok && cause.Code == sqlite3.ErrBusy {
		return errors.New("it is in use by another Rackpulse process; stop that one, or choose another file")
	}
	if err != nil {
		return fmt.Errorf("lock %s (its directory must be writable): %w", lockPath, err)
	}
	return nil
}

// inspect decides whether the file may be opened, without writing to it.
func inspect(ctx context.Context, path string, newest int64) (isNew bool, err error) {
	const headerSize, applicationIDAt = 100, 68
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
	}

	version, err := schemaVersion(ctx, path)
	if err != nil {
		return false, fmt.Errorf("read its version: %w", err)
	}
	if version > newest {
		return false, fmt.Errorf("it is from a newer version of Rackpulse (format %d; this one reads up to %d); "+
			"upgrade, or choose another file", version, newest)
	}
	return false, nil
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
