package app

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"
)

const maintainEvery = time.Minute

type maintainer interface {
	Maintain(ctx context.Context, now time.Time) error
}

// upkeep rolls up and expires history.
type upkeep struct {
	failure atomic.Pointer[string] // of the latest round; nil if it worked
}

// run maintains db until ctx ends.
func (u *upkeep) run(ctx context.Context, db maintainer, log *slog.Logger) {
	for {
		select {
		case <-time.After(maintainEvery):
		case <-ctx.Done():
			return
		}
		err := db.Maintain(ctx, time.Now())
		if err == nil || ctx.Err() != nil {
			u.failure.Store(nil)
			continue
		}
		last := u.failure.Swap(new(err.Error()))
		if last == nil || *last != err.Error() {
			log.Error("history cannot be rolled up or trimmed; still trying", "error", err)
		}
	}
}

// err returns why the latest round failed. It is safe for concurrent use.
func (u *upkeep) err() error {
	if failure := u.failure.Load(); failure != nil {
		return errors.New(*failure)
	}
	return nil
}
