package store

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/rackpulse/rackpulse/internal/testkit"
	"github.com/rackpulse/rackpulse/migrations"
	"github.com/rackpulse/rackpulse/store/internal/txn"
)

var makeFixture = flag.Bool("fixture", false, "write the newest format's fixture; never once that format is released")

// The files of a format's directory in testdata.
const (
	databaseFile = "database.gz"
	answersFile  = "answers.json"      // what the version that wrote the database read from it
	sumsFile     = "migrations.sha256" // of the migrations that made it
)

func TestEveryFormatOpensWhole(t *testing.T) {
	names, sums := migrationSums(t)
	newest := filepath.Join("testdata", fmt.Sprint("format-", len(names)))
	if *makeFixture {
		writeFixture(t, newest, sums)
	}
	if !exists(newest) {
		t.Errorf("%s makes a format that has no fixture; run: go test ./store -run %s -fixture", names[len(names)-1], t.Name())
	}

	dirs, _ := filepath.Glob("testdata/format-*")
	for _, dir := range dirs {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			for line := range strings.Lines(string(readFile(t, dir, sumsFile))) {
				if sum := strings.Fields(line); !strings.Contains(sums, sum[0]) {
					t.Errorf("%s has changed since this fixture was made. If it is released, put it back and add a migration", sum[1])
				}
			}
			f := openSavedFormat(t, dir)
			f.checkIntegrity()
			var want any
			f.ok(json.Unmarshal(readFile(t, dir, answersFile), &want))
			check := func(stage string) {
				var got any
				f.ok(json.Unmarshal(f.answers(), &got))
				wantSubset(t, stage, got, want)
			}
			check("opened")
			// The current code seals the fixture's open ticks, beside the rows that the old version sealed.
			f.save(cycle(formatEnd.Add(day), formatInterval, 1))
			f.maintain(formatEnd.Add(day))
			check("maintained")
		})
	}
}

func readFile(t *testing.T, dir, name string) []byte {
	data, err := os.ReadFile(filepath.Join(dir, name))
	testkit.Must(t, err)
	return data
}

// openSavedFormat opens a copy of the database in one of testdata's directories.
func TestReportsOfAnOlderFormatSayHowToUpgradeIt(t *testing.T) {
	_, err := OpenForReports(t.Context(), unpackSavedFormat(t, "testdata/format-4").path)
	if err == nil || !strings.Contains(err.Error(), "start this version's server on it once, then run this command again") {
		t.Errorf("got %v", err)
	}
}

func unpackSavedFormat(t *testing.T, dir string) *fixture {
	f := &fixture{tb: t, path: filepath.Join(t.TempDir(), "old.db")}
	packed, err := gzip.NewReader(bytes.NewReader(readFile(t, dir, databaseFile)))
	f.ok(err)
	database, err := io.ReadAll(packed)
	f.ok(errors.Join(err, os.WriteFile(f.path, database, 0o600)))
	return f
}

func openSavedFormat(t *testing.T, dir string) *fixture {
	f := unpackSavedFormat(t, dir)
	f.start(Retention{})
	t.Cleanup(func() { f.ok(f.Close()) })
	return f
}

func migrationSums(t *testing.T) (names []string, sums string) {
	names, _ = fs.Glob(migrations.Files, "*.sql")
	for i, name := range names {
		text, err := migrations.Files.ReadFile(name)
		if err != nil || !strings.HasPrefix(name, fmt.Sprintf("%05d_", i+1)) {
			t.Fatalf("%s should be migration %d: %v", name, i+1, err)
		}
		sums += fmt.Sprintf("%x  %s\n", sha256.Sum256(bytes.ReplaceAll(text, []byte("\r"), nil)), name)
	}
	return names, sums
}

func writeFixture(t *testing.T, dir, sums string) {
	f := newFixture(t, Retention{})
	f.saveFormatData()
	var tables []string // but ticks, which only older formats write
	f.ok(f.read(t.Context(), func(t *txn.Tx) {
		var name string
		for range t.Rows(`SELECT name FROM sqlite_schema WHERE type = 'table' AND name <> 'ticks'`, nil, &name) {
			tables = append(tables, name)
		}
	}))
	for _, table := range tables {
		if f.number(`SELECT count(*) FROM `+table) == 0 {
			t.Fatalf("%s is empty: add it to saveFormatData and to answers", table)
		}
	}
	f.restart()
	answers := f.answers()
	f.ok(f.Close())

	database, err := os.ReadFile(f.path)
	f.ok(err)
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err = packer.Write(database)
	f.ok(errors.Join(err, packer.Close(), os.MkdirAll(dir, 0o755)))
	for name, data := range map[string][]byte{databaseFile: packed.Bytes(), answersFile: answers, sumsFile: []byte(sums)} {
		f.ok(os.WriteFile(filepath.Join(dir, name), data, 0o644))
	}
}

// renamedFields maps the Go names of fields in a fixture's answers to their present
// names. The database does not hold these names.
var renamedFields = map[string]string{"Books": "Trackers", "Link": "Cause", "Also": "OtherCauses"}

// wantSubset compares two JSON values. got may have extra fields.
func wantSubset(t *testing.T, path string, got, want any) {
	t.Helper()
	switch want := want.(type) {
	case map[string]any:
		fields, _ := got.(map[string]any)
		for name := range want {
			wantSubset(t, path+"."+name, fields[cmp.Or(renamedFields[name], name)], want[name])
		}
		return
	case []any:
		if items, _ := got.([]any); len(items) == len(want) {
			for i := range want {
				wantSubset(t, fmt.Sprintf("%s[%d]", path, i), items[i], want[i])
			}
			return
		}
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s is %v, and was %v", path, got, want)
	}
}
