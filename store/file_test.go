package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/testkit"
)

func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	testkit.Must(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		testkit.Must(t, err)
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

const addFutureVersion = `INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, 1)`

func TestForeignFileIsRefusedUntouched(t *testing.T) {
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
		return errors.Join(s.Close(), sqlite(addFutureVersion)(path))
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
	f.sql(addFutureVersion)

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

func TestLostDatabaseBesideItsWALIsRefusedUntouched(t *testing.T) {
	f := newFixture(t, Retention{})
	f.ok(f.SaveMemory(t.Context(), "main", []byte("only in the WAL")))
	name := filepath.Base(f.path)
	crashed := contents(t, filepath.Dir(f.path))

	for loss, lose := range map[string]func(string) error{
		"missing": os.Remove,
		"empty":   func(path string) error { return os.Truncate(path, 0) },
	} {
		dir := t.TempDir()
		path := filepath.Join(dir, name)
		for file, data := range crashed {
			f.ok(os.WriteFile(filepath.Join(dir, file), []byte(data), 0o600))
		}
		f.ok(lose(path))
		before := contents(t, dir)
		wantRefusal(t, path, "move "+name+"-wal")
		if err := Backup(t.Context(), path, filepath.Join(dir, "copy.db")); !strings.Contains(fmt.Sprint(err), "has been lost") {
			t.Errorf("%s: a backup gave %v", loss, err)
		}
		equal(t, loss+": files", contents(t, dir), before)

		// The file can be put back, and an empty WAL is no reason to refuse.
		back := &fixture{tb: t, path: path}
		f.ok(os.WriteFile(path, []byte(crashed[name]), 0o600))
		back.start(Retention{})
		checkpoint, err := back.Checkpoint(t.Context(), "main")
		f.ok(errors.Join(err, back.Close()))
		equal(t, loss+": memory", string(checkpoint.Memory), "only in the WAL")

		f.ok(errors.Join(lose(path), os.WriteFile(path+"-wal", nil, 0o600)))
		back.start(Retention{})
		f.ok(back.Close())
	}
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

func TestFileMadeThroughALinkIsLocked(t *testing.T) {
	target := filepath.Join(t.TempDir(), "file.db")
	f := &fixture{tb: t, path: filepath.Join(t.TempDir(), "link.db")}
	f.ok(os.Symlink(target, f.path))
	f.start(Retention{})
	wantRefusal(t, f.path, "in use")
	f.ok(f.Close())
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
	f.ok(f.Save(t.Context(), cycle(midnight, 0, 1), Checkpoint{Ledger: []byte("one"), Memory: []byte(awkward), Base: []byte("base")}))
	f.ok(f.Save(t.Context(), cycle(midnight.Add(1), 0, 1), Checkpoint{Ledger: []byte("two")}))
	check("memory and base kept", Checkpoint{Ledger: []byte("two"), Memory: []byte(awkward), Base: []byte("base")})
	f.ok(f.SaveMemory(t.Context(), "main", []byte("last")))
	check("ledger kept", Checkpoint{Ledger: []byte("two"), Memory: []byte("last"), Base: []byte("base")})
}

func TestCancelledCallsReturnCanceled(t *testing.T) {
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

// A crash while writing a new file's header leaves the header, and a journal that undoes it.
func TestRolledBackHeaderIsWrittenAgain(t *testing.T) {
	f := &fixture{tb: t, path: filepath.Join(t.TempDir(), "file.db")}
	db := connect(f.path, "_synchronous=OFF", 1)
	_, err := db.ExecContext(t.Context(), fmt.Sprintf(`BEGIN; PRAGMA application_id = %d`, applicationID))
	f.ok(err)
	journal, err := os.ReadFile(f.path + "-journal")
	f.ok(err)
	_, err = db.ExecContext(t.Context(), `COMMIT`)
	f.ok(errors.Join(err, db.Close(), os.WriteFile(f.path+"-journal", journal, 0o600)))

	f.start(Retention{})
	f.restart()
	f.ok(f.Close())
}
