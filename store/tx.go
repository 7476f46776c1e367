package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"math"
	"time"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/store/internal/txn"
)

// write runs change in a transaction. Once the transaction begins, ctx does not
// cancel it: it is short, and shutdown should not lose the last cycle. So on a
// hanging disk one write does not return, and the others wait until their contexts end.
func (s *Store) write(ctx context.Context, change func(*txn.Tx)) error {
	if err := s.lockWrites(ctx); err != nil {
		return err
	}
	committed := false
	defer func() {
		if !committed {
			clear(s.caches) // they may refer to rows that were rolled back
		}
		s.unlockWrites()
	}()
	ctx = context.WithoutCancel(ctx)
	if err := s.prepare(ctx); err != nil {
		return err
	}
	err := txn.Run(ctx, s.writer, change)
	committed = err == nil
	s.reconnectIfReadOnly(err)
	return err
}

func (s *Store) lockWrites(ctx context.Context) error {
	if err := s.writeLock.Acquire(ctx, 1); err != nil {
		return err
	}
	s.lockedAt.Store(new(time.Now()))
	return nil
}

func (s *Store) unlockWrites() {
	s.lockedAt.Store(nil)
	s.writeLock.Release(1)
}

// storedCluster is a row of clusters.
type storedCluster struct {
	id     int64
	latest time.Time
}

// readCluster runs view unless nothing was ever saved under that name.
func (s *Store) readCluster(ctx context.Context, name string, view func(*txn.Tx, storedCluster)) error {
	return s.read(ctx, func(t *txn.Tx) {
		var id, latest int64
		if t.Get(`SELECT id, latest_ns FROM clusters WHERE name = ?`, args{name}, &id, &latest) {
			view(t, storedCluster{id, time.Unix(0, latest).UTC()})
		}
	})
}

// args are the values of a query's parameters.
type args = []any

// asJSON is a query parameter that is stored as the JSON text of its value.
type asJSON struct{ value any }

func (j asJSON) Value() (driver.Value, error) {
	text, err := json.Marshal(j.value)
	return string(text), err
}

// asTime scans a column of Unix milliseconds into a time. NULL gives the zero time.
type asTime struct{ into *time.Time }

func (a asTime) Scan(column any) error {
	var stored sql.NullInt64
	err := stored.Scan(column)
	*a.into = time.Time{}
	if stored.Valid {
		*a.into = timeOf(stored.Int64)
	}
	return err
}

// bounds returns a range in Unix milliseconds. A zero To means no end.
func bounds(r history.Range) (from, to int64) {
	if r.To.IsZero() {
		return r.From.UnixMilli(), math.MaxInt64 / 2
	}
	return r.From.UnixMilli(), r.To.UnixMilli()
}

func timeOf(stored int64) time.Time { return time.UnixMilli(stored).UTC() }

func optionalTime(t time.Time) sql.NullInt64 {
	return sql.NullInt64{Int64: t.UnixMilli(), Valid: !t.IsZero()}
}

// defaultLimit is the page size, or number of points, of a query that gives none.
const defaultLimit = 1000

func limitOrDefault(n int) int {
	if n <= 0 {
		return defaultLimit
	}
	return n
}

// wrap prefixes err with the operation that failed. It returns nil for nil.
func wrap(operation string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", operation, err)
}
