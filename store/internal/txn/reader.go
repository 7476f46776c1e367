package txn

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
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
//
// body runs in a goroutine, which Run leaves behind if the context ends during a call to
// SQLite. Only its deferred functions run after that. So body must wait for nothing but
// SQLite, unless [Tx.Context] ends the wait.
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
	t := &Tx{ctx: ctx, inBody: new(sync.Mutex)}
	finished := make(chan string, 1) // with the text of any panic
	go func() {
		defer func() {
			if !timeout.Stop() {
				r.overdue.Add(-1)
			}
			finished <- describePanic(recover())
		}()
		t.read(db, body)
	}()

	select {
	case panicked := <-finished:
		if panicked != "" {
			panic(panicked)
		}
		return cmp.Or(context.Cause(ctx), t.err)
	case <-ctx.Done():
		t.inBody.Lock()
		defer t.inBody.Unlock()
		return context.Cause(ctx)
	}
}

func describePanic(value any) string {
	if value == nil {
		return ""
	}
	return fmt.Sprintf("%v\n%s", value, debug.Stack())
}

func (t *Tx) read(db *sql.DB, body func(*Tx)) {
	t.inBody.Lock()
	defer t.inBody.Unlock()
	defer t.call(func() error {
		if t.tx != nil {
			_ = t.tx.Rollback() // it has written nothing
		}
		return nil
	})
	t.call(func() (err error) {
		t.tx, err = db.BeginTx(t.ctx, nil)
		return err
	})
	if t.err == nil {
		body(t)
	}
}

// call makes a call to SQLite, and reports whether the transaction is still free of errors.
// In a Reader's transaction whose context has ended, it ends the goroutine, because Run may
// have returned, and its caller may be using the variables that body sets.
func (t *Tx) call(sqlite func() error) bool {
	if t.inBody != nil {
		t.inBody.Unlock()
		defer func() {
			t.inBody.Lock()
			if t.ctx.Err() != nil {
				runtime.Goexit()
			}
		}()
	}
	t.Fail(sqlite())
	return t.err == nil
}
