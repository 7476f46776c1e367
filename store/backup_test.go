package store

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// backUp is Backup without the header check, which would drop the locks of
// a store that is open in this process.
func (f *fixture) backUp(to string) error { return backup(f.tb.Context(), f.path, to) }

func TestBackupBesideAWriterRestoresWhole(t *testing.T) {
	t.Parallel()
	keep := Retention{Detail: writerDetail}
	f, dir := newFixture(t, keep), t.TempDir()
	savedBefore := map[string]int{}
	var copying sync.WaitGroup
	saved := 0
	f.saveAndMaintain(40, func() {
		saved++
		if saved%10 == 5 {
			to := filepath.Join(dir, fmt.Sprintf("copy %d?.db", saved))
			savedBefore[to] = saved
			copying.Go(func() {
				if err := f.backUp(to); err != nil {
					t.Error(err)
				}
			})
		}
	})
	copying.Wait()
	equal(t, "files", len(contents(t, dir)), len(savedBefore))

	for path, atLeast := range savedBefore {
		restored := &fixture{tb: t, path: path}
		restored.start(keep)
		restored.checkIntegrity()
		cp, err := restored.Checkpoint(t.Context(), "main")
		f.ok(err)
		if len(cp.Ledger) < atLeast {
			t.Errorf("a backup after %d cycles has %d", atLeast, len(cp.Ledger))
		}
		restored.saveAndMaintain(4, func() {})
		restored.checkWritten(len(cp.Ledger) + 4)
		equal(t, "auto_vacuum mode", restored.number(`PRAGMA auto_vacuum`), 2)
		f.ok(restored.Close())
	}
}

func TestBackupRestoredOverACrashIsRefusedUntilItsWALIsGone(t *testing.T) {
	f := newFixture(t, Retention{})
	restored := &fixture{tb: t, path: filepath.Join(t.TempDir(), "restored.db")}
	f.saveAndMaintain(3, func() {})
	f.ok(f.backUp(restored.path))
	f.saveAndMaintain(3, func() {})
	wal, err := os.ReadFile(f.path + "-wal")
	f.ok(errors.Join(err, os.WriteFile(restored.path+"-wal", wal, 0o600)))

	wantRefusal(t, restored.path, "remove restored.db-wal")
	f.ok(os.Remove(restored.path + "-wal"))
	restored.start(Retention{})
	restored.checkWritten(3)
	f.ok(restored.Close())
}

func TestBackupOfADamagedFileFailsAndLeavesNothing(t *testing.T) {
	f, dir := newFixture(t, Retention{}), t.TempDir()
	f.saveAndMaintain(3, func() {})
	page := f.number(`SELECT rootpage FROM sqlite_schema WHERE name = 'changes'`)
	size := f.number(`PRAGMA page_size`)
	f.ok(f.Close())
	data, err := os.ReadFile(f.path)
	f.ok(err)
	clear(data[(page-1)*size : page*size])
	f.ok(os.WriteFile(f.path, data, 0o600))

	if err := Backup(t.Context(), f.path, filepath.Join(dir, "copy.db")); err == nil || !strings.Contains(err.Error(), "malformed") {
		t.Errorf("got %v, want the damage named", err)
	}
	equal(t, "files", slices.Collect(maps.Keys(contents(t, dir))), nil)
}
