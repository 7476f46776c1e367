//go:build unix

package app

import (
	"log/slog"
	"testing"

	"github.com/rackpulse/rackpulse/cmd/server/internal/wiring"
	"github.com/rackpulse/rackpulse/internal/config"
	"github.com/rackpulse/rackpulse/internal/testkit"
	"github.com/rackpulse/rackpulse/store"
)

// BenchmarkSeed stores the demo's history, which is most of the demo's start.
func BenchmarkSeed(b *testing.B) {
	began := testkit.CPUTime(b)
	for b.Loop() {
		a := &App{log: slog.New(slog.DiscardHandler)}
		cfg, past, err := a.startDemo(b.Context(), config.Default())
		testkit.Must(b, err)
		db, err := store.Open(b.Context(), cfg.DB, store.Retention(cfg.Retention))
		testkit.Must(b, err)
		a.onStop(db.Close)
		_, err = seed(b.Context(), db, past, wiring.Analysis(cfg, cfg.Clusters[0]))
		testkit.Must(b, err)
		testkit.Must(b, a.cleanUp())
	}
	b.ReportMetric((testkit.CPUTime(b)-began).Seconds()/float64(b.N), "cpu-s/op")
}
