// Package cache keeps the lab's downloads and builds in the user's cache directory,
// so that each is made once and none is written to the repository.
package cache

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Env names the variable that overrides the cache directory.
const Env = "RACKPULSE_LAB_CACHE"

// Ensure returns the directory of a cache entry, calling build to fill it if it is
// missing. Different inputs give a different entry. The entry is created by an
// atomic rename, so an interrupted or concurrent build never leaves a partial one.
func Ensure(name string, inputs []string, build func(dir string) error) (string, error) {
	root, err := rootDir()
	if err != nil {
		return "", fmt.Errorf("open the lab's cache (%s moves it): %w", Env, err)
	}
	sum := sha256.Sum256([]byte(strings.Join(inputs, "\x00")))
	entry := filepath.Join(root, fmt.Sprintf("%s-%x", name, sum[:6]))
	if exists(entry) {
		return entry, nil
	}

	partial, err := os.MkdirTemp(root, "partial-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(partial)
	if err := build(partial); err != nil {
		return "", fmt.Errorf("prepare %s: %w", name, err)
	}
	// If a concurrent build created the entry first, use that one.
	if err := os.Rename(partial, entry); err != nil && !exists(entry) {
		return "", err
	}
	return entry, nil
}

func rootDir() (string, error) {
	root := os.Getenv(Env)
	if root == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return "", err
		}
		root = filepath.Join(user, "rackpulse-lab")
	}
	if err := os.MkdirAll(root, 0o750); err != nil {
		return "", err
	}
	return filepath.Abs(root)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Run runs one build step in dir. An error includes the step's output.
func Run(ctx context.Context, dir, program string, args ...string) error {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, out)
	}
	return nil
}
