package app

import (
	"context"
	"iter"
	"os"
	"path/filepath"
	"time"

	"github.com/rackpulse/rackpulse/cmd/server/internal/demo"
	"github.com/rackpulse/rackpulse/internal/analysis"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/config"
	"github.com/rackpulse/rackpulse/internal/pricing"
	"github.com/rackpulse/rackpulse/internal/report"
	"github.com/rackpulse/rackpulse/store"
)

// simulatedPast yields snapshots in time order, each with its interval.
type simulatedPast = iter.Seq2[*cluster.Snapshot, time.Duration]

// startDemo returns cfg pointed at an embedded cluster. Whatever database cfg
// named, the demo gets a temporary one.
func (a *App) startDemo(ctx context.Context, cfg config.Config) (config.Config, simulatedPast, error) {
	dir, err := os.MkdirTemp("", "rackpulse-demo-")
	if err != nil {
		return cfg, nil, err
	}
	a.onStop(func() error { return os.RemoveAll(dir) })

	company, err := demo.Start(context.WithoutCancel(ctx), a.log)
	if err != nil {
		return cfg, nil, err
	}
	a.onStop(company.Close)

	cfg = company.Configure(cfg)
	cfg.Price, _ = pricing.Preset("aws")
	// Due at midnight, so that last week is in the archive whenever the demo starts.
	cfg.Report = config.Report{Schedule: report.Schedule{Weekday: time.Monday}}
	cfg.DB = filepath.Join(dir, "demo.db")
	return cfg, company.History(time.Now()), nil
}

// seed stores a simulated past by the path that real cycles take. Its analysis
// is then thrown away, since simulated offsets say nothing of the live cluster's.
// The store ends its open findings at the first live cycle, which lacks them.
func seed(ctx context.Context, db *store.Store, past simulatedPast, settings analysis.Settings) error {
	state := analysis.New()
	for snap, interval := range past {
		settings.Interval = interval
		if err := db.Save(ctx, state.Step(snap, settings), store.Checkpoint{}); err != nil {
			return err
		}
	}
	return db.Maintain(ctx, time.Now())
}
