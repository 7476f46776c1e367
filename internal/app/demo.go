package app

import (
	"cmp"
	"context"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/config"
	"github.com/rackpulse/rackpulse/internal/demo"
	"github.com/rackpulse/rackpulse/internal/insight"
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

	c := config.DefaultCluster(company.Brokers()...)
	c.Name, c.ScrapeTargets, c.Subnets, c.Jobs = "demo", company.ScrapeTargets(), company.Subnets(), company.Jobs()
	cfg.Clusters = []config.Cluster{c}
	cfg.DB = filepath.Join(dir, "demo.db")
	cfg.Interval = cmp.Or(cfg.Interval, demo.Interval)
	return cfg, company.History(time.Now()), nil
}

// seed stores a simulated past by the path that real cycles take. Its analysis
// is then thrown away: simulated offsets say nothing of the live cluster's.
func seed(ctx context.Context, db *store.Store, past simulatedPast, settings analysis.Settings) error {
	state := analysis.New()
	// Each cycle is saved one step late, so that the last is known to be the last.
	var held *insight.Cluster
	for snap, interval := range past {
		if held != nil {
			if err := db.Save(ctx, held, store.Checkpoint{}); err != nil {
				return err
			}
		}
		settings.Interval = interval
		held = state.Step(snap, settings)
	}
	if held == nil {
		return nil
	}
	if err := db.Save(ctx, withFindingsEnded(*held), store.Checkpoint{}); err != nil {
		return err
	}
	return db.Maintain(ctx, held.At)
}

// withFindingsEnded ends the findings that nothing is left to end later.
func withFindingsEnded(c insight.Cluster) *insight.Cluster {
	c.Ended = slices.Clone(c.Ended)
	for _, f := range c.Findings {
		f.End = c.At
		c.Ended = append(c.Ended, f)
	}
	c.Findings = nil
	return &c
}
