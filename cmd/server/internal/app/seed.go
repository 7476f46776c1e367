package app

import (
	"context"
	"iter"
	"runtime/debug"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/store"
)

const (
	// seedGCPercent spares CPU for a few seconds, in which two weeks of garbage are made.
	seedGCPercent = 400
	// sealSeedEvery is in simulated time. Sealing as it goes leaves little to do at the end.
	sealSeedEvery = 12 * time.Hour
	maxAhead      = 32
)

// seed analyses and stores simulated history as if it were live. The analysis state is
// then discarded, since simulated offsets are unrelated to the live cluster's. The store
// ends any open simulated findings at the first live cycle, which does not list them.
// It returns the last simulated insight.
//
// The demo is not ready until it returns, so it simulates, analyses and stores side by side.
func seed(ctx context.Context, db *store.Store, past simulatedHistory, settings analysis.Settings) (last *insight.Cluster, err error) {
	usual := debug.SetGCPercent(seedGCPercent)
	defer debug.SetGCPercent(usual)

	type collection struct {
		*cluster.Snapshot
		interval time.Duration
	}
	collections := ahead(func(yield func(collection) bool) {
		past(func(snap *cluster.Snapshot, interval time.Duration) bool { return yield(collection{snap, interval}) })
	})
	insights := ahead(func(yield func(*insight.Cluster) bool) {
		state := analysis.New()
		for c := range collections {
			settings.Interval = c.interval
			if !yield(state.Step(c.Snapshot, settings)) {
				return
			}
		}
	})
	var sealed time.Time
	for last = range insights {
		if err := db.Save(ctx, last, store.Checkpoint{}); err != nil {
			return nil, err
		}
		if last.At.Sub(sealed) < sealSeedEvery {
			continue
		}
		sealed = last.At
		if err := db.Maintain(ctx, sealed); err != nil {
			return nil, err
		}
	}
	return last, db.Maintain(ctx, time.Now())
}

// ahead runs values in another goroutine, ahead of their use. The goroutine ends with the loop.
func ahead[T any](values iter.Seq[T]) iter.Seq[T] {
	return func(yield func(T) bool) {
		ready, stopped := make(chan T, maxAhead), make(chan struct{})
		defer close(stopped)
		go func() {
			defer close(ready)
			for v := range values {
				select {
				case ready <- v:
				case <-stopped:
					return
				}
			}
		}()
		for v := range ready {
			if !yield(v) {
				return
			}
		}
	}
}
