package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/rackpulse/rackpulse/internal/history"
)

// readTimeout keeps a slow read from holding a connection, and blocking WAL
// checkpoints, for long.
const readTimeout = 10 * time.Second

// txn is a transaction together with its context.
type txn struct {
	ctx context.Context
	tx  *sql.Tx
}

// write runs change in a transaction. Once the transaction begins, ctx does not
// cancel it: it is short, and shutdown should not lose the last cycle.
func (s *Store) write(ctx context.Context, change func(txn) error) error {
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
	err := transact(ctx, s.writer, change)
	committed = err == nil
	s.reconnectIfReadOnly(err)
	return err
}

func (s *Store) lockWrites(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case s.writeLock <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *Store) unlockWrites() { <-s.writeLock }

// read runs view on one snapshot of the database.
func (s *Store) read(ctx context.Context, view func(txn) error) error {
	limited, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	err := s.snapshot(limited, view)
	switch {
	case err == nil || limited.Err() == nil:
		return err
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return fmt.Errorf("not done within %v: %w", readTimeout, limited.Err())
}

// storedCluster is a row of clusters.
type storedCluster struct {
	id     int64
	latest time.Time
}

// readCluster runs view unless nothing was ever saved under that name.
func (s *Store) readCluster(ctx context.Context, name string, view func(txn, storedCluster) error) error {
	return s.read(ctx, func(t txn) error {
		var id, latest int64
		found, err := t.get(`SELECT id, latest_ns FROM clusters WHERE name = ?`, args{name}, &id, &latest)
		if !found {
			return err
		}
		return view(t, storedCluster{id, time.Unix(0, latest).UTC()})
	})
}

func transact(ctx context.Context, db *sql.DB, body func(txn) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() // does nothing after a commit
	if err := body(txn{ctx, tx}); err != nil {
		return err
	}
	return tx.Commit()
}

// args are the values of a query's parameters.
type args []any

func (t txn) exec(query string, values ...any) error {
	_, err := t.tx.ExecContext(t.ctx, query, values...)
	return err
}

// change is exec that returns the number of rows changed.
func (t txn) change(query string, values ...any) (int64, error) {
	result, err := t.tx.ExecContext(t.ctx, query, values...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// get scans the first row, if there is one.
func (t txn) get(query string, values args, into ...any) (found bool, err error) {
	err = t.tx.QueryRowContext(t.ctx, query, values...).Scan(into...)
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	return err == nil, err
}

// each scans every row, and calls visit after each.
func (t txn) each(query string, values args, visit func(), into ...any) error {
	rows, err := t.tx.QueryContext(t.ctx, query, values...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return err
		}
		visit()
	}
	return rows.Err()
}

// asJSON is a query parameter that is stored as the JSON text of its value.
type asJSON struct{ value any }

func (j asJSON) Value() (driver.Value, error) {
	text, err := json.Marshal(j.value)
	return string(text), err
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

func timeOrZero(stored sql.NullInt64) time.Time {
	if !stored.Valid {
		return time.Time{}
	}
	return timeOf(stored.Int64)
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
