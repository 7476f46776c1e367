package cache_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/rackpulse/rackpulse/lab/internal/cache"
)

func write(text string) func(dir string) error {
	return func(dir string) error { return os.WriteFile(filepath.Join(dir, "file"), []byte(text), 0o600) }
}

func expectEntry(t *testing.T, input string, build func(dir string) error, want string) {
	t.Helper()
	dir, err := cache.Ensure("entry", []string{input}, build)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile(filepath.Join(dir, "file")); err != nil || string(got) != want {
		t.Errorf("the entry holds %q (%v), want %q", got, err, want)
	}
}

func TestBuildsOncePerInput(t *testing.T) {
	t.Setenv(cache.Env, t.TempDir())
	expectEntry(t, "v1", write("first"), "first")
	expectEntry(t, "v1", write("second"), "first")
	expectEntry(t, "v2", write("third"), "third")
}

func TestHalfFinishedBuildIsNeverUsed(t *testing.T) {
	t.Setenv(cache.Env, t.TempDir())
	interrupted := errors.New("connection lost")
	_, err := cache.Ensure("entry", []string{"v1"}, func(dir string) error { return errors.Join(write("half")(dir), interrupted) })
	if !errors.Is(err, interrupted) {
		t.Errorf("got %v, want the build's error", err)
	}
	expectEntry(t, "v1", write("whole"), "whole")
}

func TestFirstOfConcurrentBuildsIsKept(t *testing.T) {
	t.Setenv(cache.Env, t.TempDir())
	expectEntry(t, "v1", func(dir string) error {
		expectEntry(t, "v1", write("winner"), "winner")
		return write("loser")(dir)
	}, "winner")
}
