package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

var errTaken = errors.New("it exists, and is never replaced; choose a new name")

// Backup copies the database at path, as of one moment, to a new file. A server may
// have it open, and is not held up. It takes any format, and upgrades none. The
// copy gets its name only once it is whole, checked and on disk.
func Backup(ctx context.Context, path, to string) error {
	from, err := existing(path)
	if err != nil {
		return fmt.Errorf("open database %q: %w", path, err)
	}
	return failed(fmt.Sprintf("back up to %q", to), backup(ctx, from, to))
}

func backup(ctx context.Context, from, to string) (err error) {
	if to, err = resolve(to); err != nil {
		return err
	}
	if exists(to) {
		return errTaken
	}
	source, err := os.Stat(from)
	if err != nil {
		return err
	}
	partial, err := os.CreateTemp(filepath.Dir(to), filepath.Base(to)+".partial-")
	if err != nil {
		return err
	}
	defer func() {
		err = errors.Join(err, partial.Close())
		if removal := os.Remove(partial.Name()); !errors.Is(removal, fs.ErrNotExist) {
			err = errors.Join(err, removal)
		}
	}()

	if err := copyInto(ctx, from, partial.Name()); err != nil {
		return err
	}
	if err := errors.Join(verify(ctx, partial.Name()), partial.Chmod(source.Mode().Perm()), partial.Sync()); err != nil {
		return err
	}
	return publish(partial.Name(), to)
}

func copyInto(ctx context.Context, from, to string) error {
	db := connect(from, "mode=ro", 1)
	if diskFault(db.PingContext(ctx)) {
		_ = db.Close() // it has no connection
		db = connectWithoutWriting(from)
	}
	_, err := db.ExecContext(ctx, `VACUUM INTO ?`, to)
	return errors.Join(err, db.Close())
}

// publish renames a file so that a power cut does not undo it.
func publish(partial, to string) error {
	if exists(to) { // the copying may have taken minutes
		return errTaken
	}
	if err := os.Rename(partial, to); err != nil {
		return err
	}
	if dir, err := os.Open(filepath.Dir(to)); err == nil {
		_ = errors.Join(dir.Sync(), dir.Close()) // not every file system syncs a directory
	}
	return nil
}

func verify(ctx context.Context, path string) error {
	db := connect(path, "mode=ro", 1)
	var verdict string
	err := db.QueryRowContext(ctx, `PRAGMA integrity_check(1)`).Scan(&verdict)
	if err == nil && verdict != "ok" {
		err = fmt.Errorf("the copy is damaged, so the database may be too: %s", verdict)
	}
	return errors.Join(err, db.Close())
}
