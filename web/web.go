// Package web serves Rackpulse's pages, its JSON API and its metrics. It reads
// the present from memory and the past from the store, and never calls Kafka.
package web

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/pricing"
)

// Present is the latest outcome of analysis. Its methods are called from many
// goroutines.
type Present interface {
	// Clusters returns every configured cluster, collected yet or not. Nothing
	// changes the values afterwards.
	Clusters() []*insight.Cluster
	// Ready reports whether a first collection has been stored.
	Ready() bool
}

// Past is the stored history. An int result is the total before paging.
type Past interface {
	Series(ctx context.Context, q history.SeriesQuery) ([]history.Series, error)
	Events(ctx context.Context, q history.EventQuery) ([]insight.Event, int, error)
	Findings(ctx context.Context, q history.FindingQuery) ([]insight.Finding, int, error)
	// Finding returns history.ErrNotFound for an id that is not stored.
	Finding(ctx context.Context, cluster, id string) (insight.Finding, error)
	// FindingSeries returns the evidence that a finding keeps of one group.
	FindingSeries(ctx context.Context, cluster, id, group string, maxPoints int) ([]history.Series, error)
	Traffic(ctx context.Context, cluster string, r history.Range) (history.Traffic, error)
}

// Options is what the handler needs. Present and Past are required.
type Options struct {
	Present Present
	Past    Past
	Price   pricing.Price
	Demo    bool // every page says that it shows the demo
	Version string
	Now     func() time.Time // time.Now if nil
	Logger  *slog.Logger     // slog.Default() if nil
}

// New returns the handler of every route.
func New(opts Options) http.Handler {
	r := chi.NewRouter()
	r.Get("/healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("ok\n")) })
	r.Get("/readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !opts.Present.Ready() {
			http.Error(w, "not ready", http.StatusServiceUnavailable)
			return
		}
		_, _ = w.Write([]byte("ok\n"))
	})
	return r
}
