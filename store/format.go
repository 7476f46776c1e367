package store

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pressly/goose/v3"

	"github.com/rackpulse/rackpulse/migrations"
)

// checkHeader decides from the file's header whether it may be opened. It must run
// before any connection exists, since closing a file drops the process's locks on it.
func checkHeader(path string) (isNew bool, err error) {
	const headerSize, journalModeAt, walMode, applicationIDAt = 100, 18, 2, 68
	header, err := readStart(path, headerSize)
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && len(header) == 0:
		if walSize(path) > 0 { // SQLite would delete the WAL
			return false, fmt.Errorf("it is missing or empty, but %[1]s-wal has data, so a database has been lost; "+
				"put that file back, or else move %[1]s-wal and %[1]s-shm away, and then restore a backup or start with no history", filepath.Base(path))
		}
		return true, nil
	case err != nil:
		return false, err
	case len(header) < headerSize || !bytes.HasPrefix(header, []byte("SQLite format 3\x00")):
		return false, errors.New("it is not a Rackpulse database, nor any SQLite file; choose another path")
	case binary.BigEndian.Uint32(header[applicationIDAt:]) != applicationID:
		return false, errors.New("it is not a Rackpulse database, but another program's SQLite file; choose another path")
	case header[journalModeAt] != walMode && exists(path+"-wal"):
		// SQLite would apply the WAL's pages to the backup, and corrupt it.
		return false, fmt.Errorf("it is a backup, and %[1]s-wal is left from the database that it replaced; "+
			"stop any Rackpulse that uses it, and remove %[1]s-wal and %[1]s-shm", filepath.Base(path))
	}
	return false, nil
}

// checkFormat refuses a file from a newer version, without writing to it. It returns
// the file's migrator, and whether the file needs no migration.
func (s *Store) checkFormat(ctx context.Context) (migrator *goose.Provider, current bool, err error) {
	migrator, err = goose.NewProvider(goose.DialectSQLite3, s.writer, migrations.Files, goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return nil, false, err
	}
	version, err := schemaVersion(ctx, s.path)
	if err != nil {
		return nil, false, fmt.Errorf("read its version: %w", err)
	}
	sources := migrator.ListSources()
	newest := sources[len(sources)-1].Version
	if version > newest {
		return nil, false, fmt.Errorf("it is from a newer version of Rackpulse (format %d; this one reads up to %d); "+
			"upgrade, or choose another file", version, newest)
	}
	return migrator, version == newest, nil
}

func readStart(path string, size int64) ([]byte, error) {
	file, err := os.Open(path)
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
