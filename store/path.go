package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// resolve returns the file's canonical path, so that a symlink cannot bypass its lock.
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
		return resolveNew(path)
	case err != nil:
		return "", err
	case info.IsDir():
		return "", errors.New("it is a directory; name a file in it")
	case !info.Mode().IsRegular():
		return "", errors.New("it is not a regular file")
	}
	return filepath.EvalSymlinks(path)
}

// resolveNew follows a symlink to a file that does not exist yet, as SQLite does.
func resolveNew(path string) (string, error) {
	dir, err := filepath.EvalSymlinks(filepath.Dir(path))
	if err != nil {
		return "", err
	}
	switch target, _ := os.Readlink(path); {
	case target == "": // no link
		return filepath.Join(dir, filepath.Base(path)), nil
	case filepath.IsAbs(target):
		return resolve(target)
	default:
		return resolve(filepath.Join(dir, target))
	}
}

// resolveExisting resolves the path of a database that must already exist.
func resolveExisting(path string) (string, error) {
	path, err := resolve(path)
	if err != nil {
		return "", err
	}
	isNew, err := checkHeader(path)
	if isNew {
		return "", errors.New("there is no database at that path; name the server's database with --db or --config")
	}
	return path, err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
