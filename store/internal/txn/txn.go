// Package txn runs SQL transactions that end at their first error.
package txn

import (
	"cmp"
	"context"
	"database/sql"
	"sync"
)

// Tx is a transaction that remembers its first error, as a bufio.Writer does. After
// that error it runs no statement: Exec changes no row, and Get and Rows find none. So
// only code that keeps a result beyond the transaction needs to check Err.
// It is not safe for concurrent use.
type Tx struct {
	ctx context.Context
	tx  *sql.Tx
	err error

	// inBody is held except during calls to SQLite. It is nil unless a Reader runs the transaction.
	inBody *sync.Mutex
}

// Run calls body in a transaction, and commits it. If the transaction fails, Run rolls
// it back and returns its first error.
func Run(ctx context.Context, db *sql.DB, body func(*Tx)) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() // does nothing after a commit
	t := &Tx{ctx: ctx, tx: tx}
	body(t)
	if t.err != nil {
		return t.err
	}
	return tx.Commit()
}

// Context returns the context that ends the transaction.
func (t *Tx) Context() context.Context { return t.ctx }

// Fail makes the transaction fail with err, unless err is nil or it has already failed.
func (t *Tx) Fail(err error) { t.err = cmp.Or(t.err, err) }

// Err returns the transaction's first error.
func (t *Tx) Err() error { return t.err }

// Exec runs a statement, and returns the number of rows that it changed. It is not for a Reader.
func (t *Tx) Exec(query string, values ...any) (changed int64) {
	if t.err != nil {
		return 0
	}
	result, err := t.tx.ExecContext(t.ctx, query, values...)
	if err == nil {
		changed, err = result.RowsAffected()
	}
	t.Fail(err)
	return changed
}

// Get scans a query's first row, and reports whether there was one.
func (t *Tx) Get(query string, values []any, into ...any) (found bool) {
	t.Rows(query, values, into...)(func() bool {
		found = true
		return false
	})
	return found && t.err == nil
}

// Rows returns an iterator that scans a query's next row before each pass of the loop.
func (t *Tx) Rows(query string, values []any, into ...any) func(yield func() bool) {
	return func(yield func() bool) {
		if t.err != nil {
			return
		}
		var rows *sql.Rows
		var more bool
		next := func() (err error) {
			if rows == nil {
				rows, err = t.tx.QueryContext(t.ctx, query, values...)
				if err != nil {
					return err
				}
			}
			more = rows.Next()
			return rows.Err()
		}
		defer t.call(func() error {
			if rows == nil {
				return nil
			}
			return rows.Close()
		})
		for t.err == nil && t.call(next) && more {
			t.Fail(rows.Scan(into...))
			if t.err != nil || !yield() {
				return
			}
		}
	}
}
