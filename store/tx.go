package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/rackpulse/rackpulse/internal/history"
)

// readLimit keeps a slow read from pinning the WAL, and a connection, for long.
const readLimit = 10 * time.Second

// txn is a transaction with the context that it lives in.
type txn struct {
	ctx context.Context
	tx  *sql.Tx
}

// write runs change in a transaction. Once begun, that is not cancelled: it is
// short, and shutdown should not lose the last cycle.
func (s *Store) write(ctx context.Context, change func(txn) error) error {
	if err := s.takeTurn(ctx); err != nil {
		return err
	}
	committed := false
	defer func() {
		if !committed {
			clear(s.caches) // they may name rows that were rolled back
		}
		s.endTurn()
	}()
	ctx = context.WithoutCancel(ctx)
	if err := s.prepare(ctx); err != nil {
		return err
	}
	err := transact(ctx, s.writer, change)
	committed = err == nil
	s.recoverFrom(err)
	return err
}

func (s *Store) takeTurn(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case s.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *Store) endTurn() { <-s.turn }

// read runs view on one snapshot of the database.
func (s *Store) read(ctx context.Context, view func(txn) error) error {
	limited, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	err := s.snapshot(limited, view)
	switch {
	case err == nil || limited.Err() == nil:
		return err
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return fmt.Errorf("not done within %v: %w", readLimit, limited.Err())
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
	defer func() { _ = tx.Rollback() }() // does nothing after a commit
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
	defer func() { _ = rows.Close() }() // its error is that of rows.Err
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return err
		}
		visit()
	}
	return rows.Err()
}

// bounds returns a range in stored time. A zero To sets no end.
func bounds(r history.Range) (from, to int64) {
	if r.To.IsZero() {
		return r.From.UnixMilli(), math.MaxInt64 / 2
	}
	return r.From.UnixMilli(), r.To.UnixMilli()
}

func timeOf(stored int64) time.Time { return time.UnixMilli(stored).UTC() }

// pageLimit stands in for a limit, or a number of points, that is not given.
const pageLimit = 1000

func orPageLimit(n int) int {
	if n <= 0 {
		return pageLimit
	}
	return n
}

// failed names the operation in an error, and keeps nil.
func failed(operation string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", operation, err)
}
