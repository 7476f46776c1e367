package store

import (
	"bytes"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mattn/go-sqlite3"

	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/migrations"
	"github.com/rackpulse/rackpulse/store/internal/txn"
)

var kills = flag.Int("kills", len(killPoints)+1, "how many times TestKilledProcessLosesNothing kills the writer")

const (
	writerVariable = "RACKPULSE_TEST_WRITER"
	writerInterval = 20 * time.Minute
	// The writer's cycles are stored as detail for a short time, so that some expire.
	writerDetail = 2 * time.Hour
)

// killPoint is a kind of transaction, identified by the rows that it changes.
type killPoint struct {
	name    string
	changes []change // its first and its last, or any if empty
	among   int      // the kill follows a random one of the first among changes
}

type change struct {
	kind  int
	table string
}

const inserted, updated, deleted = sqlite3.SQLITE_INSERT, sqlite3.SQLITE_UPDATE, sqlite3.SQLITE_DELETE

var killPoints = []killPoint{
	{"migrating", []change{{inserted, "goose_db_version"}}, 3},
	{"saving", []change{{inserted, "changes"}, {updated, "checkpoints"}}, 40},
	{"sealing", []change{{inserted, "detail"}, {updated, "rollups"}}, 20},
	{"deleting what is sealed", []change{{deleted, "changes"}, {deleted, "chains"}}, 20},
	{"rolling up", []change{{updated, "rollups"}}, 10},
	{"closing cost", []change{{deleted, "open_cost"}, {updated, "cost"}}, 10},
	{"expiring", []change{{deleted, "detail"}}, 10},
	{"doing anything", nil, 1000},
}

// killDuring kills this process inside a transaction of that kind, or in half
// the cases up to 2 ms later, which spans its commit and any checkpoint.
func killDuring(m killPoint, random *rand.Rand) {
	left, delay := 1+random.IntN(m.among), time.Duration(random.IntN(2)*random.IntN(2000))*time.Microsecond
	kill := func() {
		self, _ := os.FindProcess(os.Getpid())
		_ = self.Kill()
	}
	watch := func(kind int, _, table string, _ int64) {
		if m.changes != nil && !slices.Contains(m.changes, change{kind, table}) {
			return
		}
		left--
		if left == 0 && delay == 0 {
			kill()
		} else if left == 0 {
			time.AfterFunc(delay, kill)
		}
	}
	connect("", "", 1).Driver().(*sqlite3.SQLiteDriver).ConnectHook = func(conn *sqlite3.SQLiteConn) error {
		conn.RegisterUpdateHook(watch)
		return nil
	}
}

func writerTime(cycle int) time.Time { return midnight.Add(time.Duration(cycle) * writerInterval) }

// saveAndMaintain runs Save and Maintain concurrently, resuming from the checkpoint. The ledger
// has a byte for each cycle, and each is announced once it is saved.
func (f *fixture) saveAndMaintain(cycles int, announce func()) {
	cp, err := f.Checkpoint(f.tb.Context(), "main")
	f.ok(err)
	saved := make(chan time.Time, 1)
	var maintaining sync.WaitGroup
	maintaining.Go(func() {
		for at := range saved {
			if err := f.Maintain(f.tb.Context(), at); err != nil {
				panic(err)
			}
		}
	})
	for range cycles {
		cp.Ledger = append(cp.Ledger, 0)
		c := cycle(writerTime(len(cp.Ledger)), writerInterval, int64(len(cp.Ledger)))
		c.Traffic, c.Observed = []insight.Traffic{fetch("billing", 420)}, writerInterval
		f.ok(f.Save(f.tb.Context(), c, cp))
		announce()
		saved <- c.At
	}
	close(saved)
	maintaining.Wait()
}

func TestKilledProcessLosesNothing(t *testing.T) {
	if spec := os.Getenv(writerVariable); spec != "" {
		var round uint64
		f := &fixture{tb: t}
		_, err := fmt.Sscanf(spec, "%d %q", &round, &f.path)
		f.ok(err)
		killDuring(killPoints[round%uint64(len(killPoints))], rand.New(rand.NewPCG(round, 9)))
		f.start(Retention{Detail: writerDetail, FiveMinute: day})
		// So that pages reach the WAL before their commit, and the file soon after it, as in a large cluster.
		f.sql(`PRAGMA cache_size = 1; PRAGMA wal_autocheckpoint = 50`)
		f.saveAndMaintain(1000, func() { fmt.Println("saved") })
		t.Fatal("never killed")
	}

	t.Parallel()
	f, stored := &fixture{tb: t}, 0
	for round := range *kills {
		m := killPoints[round%len(killPoints)]
		// Migrations alternate between a new file and one that has history.
		if round%(2*len(killPoints)) == 0 {
			f.path, stored = filepath.Join(t.TempDir(), "file.db"), 0
		} else if m.name == "migrating" {
			stored = f.finishHour(stored)
			f.rewindToFirstMigration()
		}
		writer := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		writer.Env = append(os.Environ(), fmt.Sprintf("%s=%d %q", writerVariable, round, f.path))
		output, err := writer.CombinedOutput()
		if writer.ProcessState.Exited() || strings.Trim(string(output), "saved\n") != "" {
			t.Fatalf("round %d: the writer ended with %v, and printed %s", round, err, output)
		}
		stored = f.checkAfterKill(stored + bytes.Count(output, []byte("saved")))
		if t.Failed() {
			t.Fatalf("that was kill %d, while %s", round, m.name)
		}
	}
}

// finishHour saves the rest of the last hour's cycles, and returns how many are stored.
// Rewinding seals that hour, and a later cycle in it would look like an hour sealed twice.
func (f *fixture) finishHour(stored int) int {
	const perHour = int(time.Hour / writerInterval)
	f.start(Retention{Detail: writerDetail, FiveMinute: day})
	f.saveAndMaintain(perHour-1-stored%perHour, func() { stored++ })
	f.ok(f.Close())
	return stored
}

// rewindToFirstMigration drops the tables and columns that later ones add, which are empty.
func (f *fixture) rewindToFirstMigration() {
	first, err := migrations.Files.ReadFile("00001_initial.sql")
	f.ok(err)
	f.start(Retention{})
	f.ok(f.sealChains(f.tb.Context(), 1, math.MaxInt64))
	f.ok(f.write(f.tb.Context(), func(t *txn.Tx) {
		var drops string
		t.Get(`SELECT group_concat('DROP TABLE ' || name, ';') FROM sqlite_schema
			WHERE type = 'table' AND name NOT IN ('goose_db_version', 'sqlite_sequence') AND NOT instr(?, 'TABLE ' || name || ' ')`,
			args{string(first)}, &drops)
		t.Exec(drops + `; ALTER TABLE memberships DROP COLUMN workload; ALTER TABLE memberships DROP COLUMN node;
			DROP INDEX detail_by_entity; ALTER TABLE detail DROP COLUMN block; CREATE INDEX detail_by_entity ON detail (hour);
			DELETE FROM goose_db_version WHERE version_id > 1`)
	}))
	f.ok(f.Close())
}

// checkAfterKill returns the number of cycles that are stored.
func (f *fixture) checkAfterKill(announced int) int {
	f.start(Retention{Detail: writerDetail, FiveMinute: day})
	defer func() { f.ok(f.Close()) }()
	f.checkIntegrity()
	cp, err := f.Checkpoint(f.tb.Context(), "main")
	f.ok(err)
	cycles := len(cp.Ledger)
	if cycles != announced && cycles != announced+1 {
		f.tb.Errorf("%d cycles are stored, but %d were saved", cycles, announced)
	}
	if cycles > 0 {
		f.checkWritten(cycles)
	}
	return cycles
}

// checkWritten checks that each cycle of saveAndMaintain counts once, as cost and as a sample.
func (f *fixture) checkWritten(cycles int) {
	end := writerTime(cycles)
	equal(f.tb, "routes", f.traffic(midnight, end).Routes, []insight.Traffic{fetch("billing", 420*int64(cycles))})

	raw := map[time.Time]float64{}
	for i := 1; i <= cycles; i++ {
		raw[writerTime(i)] = float64(i)
	}
	equal(f.tb, "samples", checkPoints(f.tb.(*testing.T), f.lag(midnight, end, 1_000_000), raw, end), cycles)
	// A sample that is sealed twice changes no mean.
	equal(f.tb, "hours sealed twice, or sealed and still open", f.number(`SELECT count(*) FROM detail d
		WHERE EXISTS (SELECT 1 FROM detail WHERE entity_id = d.entity_id AND hour = d.hour AND id <> d.id)
			OR EXISTS (SELECT 1 FROM chains WHERE hour = d.hour AND sealed_shard < 0)`), 0)
	equal(f.tb, "samples by the hour", checkPoints(f.tb.(*testing.T), f.lag(midnight, end, max(cycles/3, 1)), raw, end), cycles)
	recent := min(cycles, int(writerDetail/writerInterval))
	equal(f.tb, "samples of detail", len(f.lag(writerTime(cycles-recent+1), end, 1_000_000)), recent)
}

func (f *fixture) checkIntegrity() {
	f.tb.Helper()
	equal(f.tb, "integrity", f.number(`SELECT integrity_check = 'ok' FROM pragma_integrity_check`), 1)
	equal(f.tb, "broken references", f.number(`SELECT count(*) FROM pragma_foreign_key_check`), 0)
}
