package app

import (
	"context"
	"log/slog"
	"time"
)

const maintainEvery = time.Minute

type maintainer interface {
	Maintain(ctx context.Context, now time.Time) error
}

// maintain rolls up and expires history until ctx ends.
func maintain(ctx context.Context, db maintainer, log *slog.Logger) {
	var lastFailure string
	for {
		select {
		case <-time.After(maintainEvery):
		case <-ctx.Done():
			return
		}
		err := db.Maintain(ctx, time.Now())
		switch {
		case err == nil:
			lastFailure = ""
		case ctx.Err() == nil && err.Error() != lastFailure:
			lastFailure = err.Error()
			log.Error("history cannot be rolled up or trimmed; still trying", "error", err)
		}
	}
}
