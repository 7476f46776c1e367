package store

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
)

func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			t.Fatal(err)
		}
		files[entry.Name()] = string(data)
	}
	return files
}

func wantRefusal(t *testing.T, path, reason string) {
	t.Helper()
	s, err := Open(t.Context(), path, Retention{})
	if err == nil {
		t.Fatalf("opened %s; closing it: %v", path, s.Close())
	}
	if !strings.Contains(err.Error(), reason) {
		t.Errorf("got %q, want it to say %q", err, reason)
	}
}

const fromTheFuture = `INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, 1)`

func TestStrangeFileIsRefusedUntouched(t *testing.T) {
	sqlite := func(statements string) func(string) error {
		return func(path string) error {
			db := connect(path, "", 1)
			_, err := db.ExecContext(t.Context(), statements)
			return errors.Join(err, db.Close())
		}
	}
	text := func(content string) func(string) error {
		return func(path string) error { return os.WriteFile(path, []byte(content), 0o600) }
	}
	newer := func(path string) error {
		s, err := Open(t.Context(), path, Retention{})
		if err != nil {
			return err
		}
		return errors.Join(s.Close(), sqlite(fromTheFuture)(path))
	}
	for name, c := range map[string]struct {
		create func(path string) error
		reason string
	}{
		"one byte":    {text("x"), "nor any SQLite file"},
		"text":        {text(strings.Repeat("notes\n", 1000)), "nor any SQLite file"},
		"another":     {sqlite(`CREATE TABLE t (a)`), "another program's"},
		"another WAL": {sqlite(`PRAGMA journal_mode = WAL; CREATE TABLE goose_db_version (version_id)`), "another program's"},
		"newer":       {newer, "newer version"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			path := filepath.Join(dir, "file.db")
			if err := c.create(path); err != nil {
				t.Fatal(err)
			}
			before := contents(t, dir)
			wantRefusal(t, path, c.reason)
			equal(t, "files", contents(t, dir), before)
		})
	}
}

func TestNewerVersionInTheWALIsRefused(t *testing.T) {
	f := newFixture(t, Retention{})
	f.restart()
	f.sql(fromTheFuture)

	// A copy of the open files is what a crash would leave.
	dir, name := t.TempDir(), filepath.Base(f.path)
	before := contents(t, filepath.Dir(f.path))
	for file, data := range before {
		f.ok(os.WriteFile(filepath.Join(dir, file), []byte(data), 0o600))
	}
	wantRefusal(t, filepath.Join(dir, name), "newer version")
	after := contents(t, dir)
	equal(t, "file", after[name], before[name])
	equal(t, "WAL", after[name+"-wal"], before[name+"-wal"])
}

func TestBadPathIsExplained(t *testing.T) {
	dir := t.TempDir()
	wantRefusal(t, filepath.Join(dir, "missing", "file.db"), "missing does not exist")
	wantRefusal(t, dir, "is a directory")
	wantRefusal(t, "", "no file is named")
	equal(t, "files", contents(t, dir), map[string]string{})
}

func TestFileInUseIsRefused(t *testing.T) {
	f := newFixture(t, Retention{})
	link := filepath.Join(t.TempDir(), "link.db")
	f.ok(os.Symlink(f.path, link))
	wantRefusal(t, f.path, "in use")
	wantRefusal(t, link, "in use")
	f.save(cycle(midnight, time.Minute, 1))
}

func TestCheckpointSurvivesRestart(t *testing.T) {
	f := newFixture(t, Retention{})
	check := func(what string, want Checkpoint) {
		f.restart()
		got, err := f.Checkpoint(t.Context(), "main")
		f.ok(err)
		equal(t, what, got, want)
	}
	check("new", Checkpoint{})
	f.ok(f.Save(t.Context(), cycle(midnight, 0, 1), Checkpoint{[]byte("one"), []byte(awkward)}))
	f.ok(f.Save(t.Context(), cycle(midnight.Add(1), 0, 1), Checkpoint{Ledger: []byte("two")}))
	check("memory kept", Checkpoint{[]byte("two"), []byte(awkward)})
	f.ok(f.SaveMemory(t.Context(), "main", []byte("last")))
	check("ledger kept", Checkpoint{[]byte("two"), []byte("last")})
}

func TestCancelledCallsSaySo(t *testing.T) {
	f := newFixture(t, Retention{})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, readErr := f.Traffic(ctx, "main", history.Range{})
	for _, err := range []error{readErr, f.Save(ctx, cycle(midnight, 0, 1), Checkpoint{}), f.Maintain(ctx, midnight)} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("got %v, want it cancelled", err)
		}
	}
}

const (
	writerVariable = "RACKPULSE_TEST_WRITER"
	writerInterval = 20 * time.Minute
)

// writeUntilKilled saves and maintains side by side, resuming from the checkpoint.
// The ledger has a byte for each cycle, and each is announced with a line.
func writeUntilKilled(t *testing.T, path string) {
	f := &fixture{tb: t, path: path}
	f.start(Retention{Detail: time.Hour})
	cp, err := f.Checkpoint(t.Context(), "main")
	f.ok(err)
	saved := make(chan time.Time, 1)
	go func() {
		for at := range saved {
			if err := f.Maintain(t.Context(), at); err != nil {
				panic(err)
			}
		}
	}()
	for {
		cp.Ledger = append(cp.Ledger, 0)
		c := cycle(midnight.Add(time.Duration(len(cp.Ledger))*writerInterval), writerInterval, 5)
		c.Traffic, c.Observed = []insight.Traffic{fetch("billing", 420)}, writerInterval
		f.ok(f.Save(t.Context(), c, cp))
		if _, err := fmt.Println("saved"); err != nil {
			return
		}
		saved <- c.At
	}
}

func TestKilledProcessLosesNothing(t *testing.T) {
	if path := os.Getenv(writerVariable); path != "" {
		writeUntilKilled(t, path)
		return
	}
	f := newFixture(t, Retention{})
	cycles := 0
	for round := range 6 {
		f.ok(f.Close())
		writer := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		writer.Env = append(os.Environ(), writerVariable+"="+f.path)
		out, err := writer.StdoutPipe()
		f.ok(err)
		f.ok(writer.Start())
		lines := bufio.NewScanner(out)
		for range 20 + 7*round {
			if !lines.Scan() || lines.Text() != "saved" {
				t.Fatalf("the writer said %q", lines.Text())
			}
			cycles++
		}
		wantRefusal(t, f.path, "in use")
		f.ok(writer.Process.Kill())
		_ = writer.Wait() // it was killed

		f.start(Retention{Detail: time.Hour})
		equal(t, "integrity", f.number(`SELECT integrity_check = 'ok' FROM pragma_integrity_check`), 1)
		cp, err := f.Checkpoint(t.Context(), "main")
		f.ok(err)
		if len(cp.Ledger) < cycles {
			t.Fatalf("%d cycles are stored, but %d were saved", len(cp.Ledger), cycles)
		}
		cycles = len(cp.Ledger)
		end := midnight.Add(time.Duration(cycles) * writerInterval)
		equal(t, "routes", f.traffic(midnight, end).Routes, []insight.Traffic{fetch("billing", 420*int64(cycles))})
		equal(t, "points", len(f.lag(midnight, end, 1_000_000)), cycles)
	}
}
