package txn

import (
	"context"
	"database/sql"
	"fmt"
	"sync/atomic"
	"time"
)

// Reader runs transactions that only read, and that return in time even if the disk does
// not: SQLite cannot interrupt a system call. It is safe for concurrent use.
type Reader struct {
	Timeout time.Duration
	overdue atomic.Int32 // transactions that are past Timeout, and still in SQLite
}

// Err returns an error while a transaction is overdue.
func (r *Reader) Err() error {
	if r.overdue.Load() > 0 {
		return r.overdueError()
	}
	return nil
}

func (r *Reader) overdueError() error {
	return fmt.Errorf("a read has not finished in %v; the disk may be hanging", r.Timeout)
}

// Run calls body in a transaction, and returns its first error. It fails at once while
// another is overdue, so that a page waits for a hanging disk once and not for each read.
func (r *Reader) Run(ctx context.Context, db *sql.DB, body func(*Tx)) error {
	if err := r.Err(); err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timeout := time.AfterFunc(r.Timeout, func() {
		r.overdue.Add(1)
		cancel(r.overdueError())
	})
	t := &Tx{ctx: ctx, mayAbandon: true}
	defer t.call(func() error {
		if t.tx != nil {
			_ = t.tx.Rollback() // it has written nothing
		}
		if !timeout.Stop() {
			r.overdue.Add(-1)
		}
		return nil
	})
	t.call(func() (err error) {
		t.tx, err = db.BeginTx(ctx, nil)
		return err
	})
	if t.err == nil {
		body(t)
	}
	if t.err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return t.err
}

// call makes a call to SQLite, and reports whether the transaction is still free of errors.
// A Reader's transaction stops waiting when its context ends. Its calls still all run, in
// order, so the variables that one sets may be read only by a later call, or after true.
func (t *Tx) call(sqlite func() error) bool {
	if !t.mayAbandon {
		t.Fail(sqlite())
		return t.err == nil
	}
	previous, result := t.abandoned, make(chan error, 1)
	go func() {
		if previous != nil {
			<-previous
		}
		result <- sqlite()
	}()
	select {
	case err := <-result:
		t.abandoned = nil
		t.Fail(err)
	case <-t.ctx.Done():
		t.abandoned = result
		t.Fail(t.ctx.Err())
	}
	return t.err == nil
}
