package app

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/rackpulse/rackpulse/internal/config"
	"github.com/rackpulse/rackpulse/store"
)

func (a *App) openStore(ctx context.Context, cfg config.Config) (err error) {
	if keep := store.Retention(cfg.Retention); cfg.LitestreamSocket == "" {
		a.store, err = store.Open(ctx, cfg.DB, keep)
	} else {
		a.store, err = store.OpenReplicated(ctx, cfg.DB, keep, cfg.LitestreamSocket)
	}
	if err == nil {
		a.onStop(func() error { return a.unlessDiskHangs(a.store.Close) })
	}
	return err
}

// storeFailure returns a fault of the store that a cluster's own saves may not show. It never blocks.
func (a *App) storeFailure(string) error { return cmp.Or(a.store.Failure(), a.upkeep.err()) }

// runWriterUntilStop is runUntilStop for work that writes to the store.
func (a *App) runWriterUntilStop(ctx context.Context, run func(context.Context)) {
	stop := launch(ctx, run)
	a.onStop(func() error {
		_ = a.unlessDiskHangs(stop) // closing the store reports it
		return nil
	})
}

// unlessDiskHangs runs a step of Stop, and gives up on it once a write hangs. The file is
// then left as a crash would leave it.
func (a *App) unlessDiskHangs(step func() error) error {
	result := make(chan error, 1)
	go func() { result <- step() }()
	for ticks := time.Tick(time.Second); ; {
		select {
		case err := <-result:
			return err
		case <-ticks:
		}
		if err := a.store.WriteHangs(); err != nil {
			return fmt.Errorf("stopped without waiting for the database: %w", err)
		}
	}
}
