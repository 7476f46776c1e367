package txn_test

import (
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	_ "github.com/mattn/go-sqlite3"

	"github.com/rackpulse/rackpulse/internal/testkit"
	"github.com/rackpulse/rackpulse/store/internal/txn"
)

// open returns a database whose table of numbers holds 1 and 2.
func open(t testing.TB) *sql.DB {
	db, err := sql.Open("sqlite3", filepath.Join(t.TempDir(), "test.db"))
	testkit.Must(t, err)
	t.Cleanup(func() { db.Close() })
	testkit.Must(t, txn.Run(t.Context(), db, func(tx *txn.Tx) {
		tx.Exec(`CREATE TABLE numbers (n INTEGER UNIQUE); INSERT INTO numbers VALUES (1), (2)`)
	}))
	return db
}

func numbers(tx *txn.Tx) (all []int) {
	var n int
	for range tx.Rows(`SELECT n FROM numbers ORDER BY n`, nil, &n) {
		all = append(all, n)
	}
	return all
}

func TestNoRowIsNoError(t *testing.T) {
	testkit.Must(t, txn.Run(t.Context(), open(t), func(tx *txn.Tx) {
		if tx.Get(`SELECT n FROM numbers WHERE n = ?`, []any{3}, new(int)) {
			t.Error("found a row that does not exist")
		}
		if changed := tx.Exec(`DELETE FROM numbers`); changed != 2 {
			t.Errorf("changed %d rows, want 2", changed)
		}
	}))
}

func TestTheFirstErrorEndsTheTransaction(t *testing.T) {
	readAll := func(query string) func(*txn.Tx) {
		return func(tx *txn.Tx) {
			for range tx.Rows(query, nil, new(int)) {
				t.Errorf("%s yielded a row", query)
			}
		}
	}
	db := open(t)
	for want, fail := range map[string]func(*txn.Tx){
		"UNIQUE":           func(tx *txn.Tx) { tx.Exec(`INSERT INTO numbers VALUES (1)`) },
		"no such column":   func(tx *txn.Tx) { tx.Get(`SELECT missing FROM numbers`, nil, new(int)) },
		"no such table":    readAll(`SELECT n FROM missing`),
		"Scan error":       readAll(`SELECT 'text'`),
		"integer overflow": readAll(`SELECT abs(-9223372036854775807 - n) FROM numbers WHERE n = 1`),
		"refused":          func(tx *txn.Tx) { tx.Fail(errors.New("refused")) },
	} {
		err := txn.Run(t.Context(), db, func(tx *txn.Tx) {
			tx.Exec(`INSERT INTO numbers VALUES (3)`)
			fail(tx)
			if tx.Exec(`DELETE FROM numbers`) != 0 || tx.Get(`SELECT 1`, nil, new(int)) || numbers(tx) != nil {
				t.Errorf("%s: a later statement ran", want)
			}
			tx.Fail(errors.New("a later error"))
		})
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		testkit.Must(t, txn.Run(t.Context(), db, func(tx *txn.Tx) {
			if got := numbers(tx); !slices.Equal(got, []int{1, 2}) {
				t.Errorf("%s: the table holds %v after the rollback", want, got)
			}
		}))
	}
}
