package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

var errExists = errors.New("the file already exists, and a backup never overwrites one; choose a new name")

// Backup copies a consistent snapshot of the database at path to a new file. It does
// not block a server that has the database open, and it copies any format without
// upgrading it. The copy gets its name only once it is complete, verified and synced.
func Backup(ctx context.Context, path, to string) error {
	from, err := resolveExisting(path)
	if err != nil {
		return fmt.Errorf("open database %q: %w", path, err)
	}
	return wrap(fmt.Sprintf("back up to %q", to), backup(ctx, from, to))
}

func backup(ctx context.Context, from, to string) (err error) {
	to, err = resolve(to)
	if err != nil {
		return err
	}
	if exists(to) {
		return errExists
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
	return renameDurably(partial.Name(), to)
}

func copyInto(ctx context.Context, from, to string) error {
	db := connect(from, "mode=ro", 1)
	if isDiskFault(db.PingContext(ctx)) {
		_ = db.Close() // it has no connection
		db = connectWithoutWriting(from)
	}
	_, err := db.ExecContext(ctx, `VACUUM INTO ?`, to)
	return errors.Join(err, db.Close())
}

// renameDurably renames a file so that a power cut does not undo it.
func renameDurably(partial, to string) error {
	if exists(to) { // checked again, as copying may have taken minutes
		return errExists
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
	var result string
	err := db.QueryRowContext(ctx, `PRAGMA integrity_check(1)`).Scan(&result)
	if err == nil && result != "ok" {
		err = fmt.Errorf("the copy is damaged, so the database may be too: %s", result)
	}
	return errors.Join(err, db.Close())
}
