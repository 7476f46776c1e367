package txn_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/mattn/go-sqlite3"

	"github.com/rackpulse/rackpulse/internal/testkit"
	"github.com/rackpulse/rackpulse/store/internal/txn"
)

// openBlocking returns a database whose function wait(n) returns n. Unless n is 1 it first
// calls block, which SQLite cannot interrupt.
func openBlocking(t *testing.T, block func()) *sql.DB {
	db := open(t)
	conn, err := db.Conn(t.Context())
	testkit.Must(t, err)
	defer conn.Close()
	testkit.Must(t, conn.Raw(func(raw any) error {
		return raw.(*sqlite3.SQLiteConn).RegisterFunc("wait", func(n int) int {
			if n != 1 {
				block()
			}
			return n
		}, false)
	}))
	return db
}

func TestABlockedReadIsLeftBehind(t *testing.T) {
	blocked, release := make(chan struct{}), make(chan struct{})
	db := openBlocking(t, func() { close(blocked); <-release })
	ctx, leave := context.WithCancel(t.Context())
	go func() { <-blocked; leave() }()
	reader := txn.Reader{Timeout: 3 * time.Second} // a busy machine must reach the block before this
	var n int
	err := reader.Run(ctx, db, func(tx *txn.Tx) {
		for range tx.Rows(`SELECT wait(n) FROM numbers ORDER BY n`, nil, &n) {
		}
		n = 0
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want it cancelled", err)
	}

	for reader.Err() == nil {
		time.Sleep(time.Millisecond)
	}
	err = reader.Run(t.Context(), db, func(*txn.Tx) { t.Error("another read began") })
	if !strings.Contains(fmt.Sprint(err), "may be hanging") {
		t.Errorf("the next read gave %v", err)
	}

	close(release)
	for reader.Err() != nil || db.Stats().InUse > 0 {
		time.Sleep(time.Millisecond)
	}
	if n != 1 {
		t.Errorf("the read that was left behind went on, and set %d", n)
	}
}

func TestAPanicInAReadReachesItsCaller(t *testing.T) {
	db, reader := open(t), txn.Reader{Timeout: time.Minute}
	defer func() {
		if got := fmt.Sprint(recover()); !strings.HasPrefix(got, "a bug") || db.Stats().InUse > 0 {
			t.Errorf("recovered %q, with %d connections in use", got, db.Stats().InUse)
		}
	}()
	testkit.Must(t, reader.Run(t.Context(), db, func(tx *txn.Tx) {
		for range tx.Rows(`SELECT n FROM numbers`, nil, new(int)) {
			panic("a bug")
		}
	}))
}

// BenchmarkRows compares a Reader with a transaction that cannot be left behind.
func BenchmarkRows(b *testing.B) {
	db, reader := open(b), txn.Reader{Timeout: time.Minute}
	for name, run := range map[string]func(context.Context, *sql.DB, func(*txn.Tx)) error{"plain": txn.Run, "reader": reader.Run} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				testkit.Must(b, run(b.Context(), db, func(tx *txn.Tx) {
					for range tx.Rows(`WITH c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c LIMIT 1000) SELECT n FROM c`, nil, new(int)) {
					}
				}))
			}
		})
	}
}
