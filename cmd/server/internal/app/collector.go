package app

import (
	"context"
	"log/slog"
	"net/http"
	"sync/atomic"

	"github.com/rackpulse/rackpulse/cmd/server/internal/wiring"
	"github.com/rackpulse/rackpulse/collector"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/config"
)

// clusterCollector is a *collector.Collector, or one that is yet to be made.
type clusterCollector interface {
	source
	PushHandler() http.Handler
	Close() error
}

func (a *App) collectorOf(cfg config.Config, c config.Cluster, log *slog.Logger) (clusterCollector, error) {
	checkPush := cfg.Access.PushCheck(a.isLocal(cfg))
	open := func() (*collector.Collector, error) {
		c, err := c.WithCredentials()
		if err != nil {
			return nil, err
		}
		settings := wiring.Collector(cfg, c)
		settings.CheckPush, settings.Logger = checkPush, log
		return collector.New(settings)
	}
	if c.Missing == nil {
		return open()
	}
	return &lateCollector{open: open, noPush: collector.StrayPushHandler(checkPush, "the cluster is not watched yet, as its credentials are missing")}, nil
}

// lateCollector stands in for a cluster whose credentials were missing at the start.
// That is an outage like any other, which ends once they can be read.
type lateCollector struct {
	open   func() (*collector.Collector, error)
	noPush http.Handler
	opened atomic.Pointer[collector.Collector]
}

func (l *lateCollector) Collect(ctx context.Context) (*cluster.Snapshot, error) {
	if l.opened.Load() == nil {
		kafka, err := l.open()
		if err != nil {
			return nil, err
		}
		l.opened.Store(kafka)
	}
	return l.opened.Load().Collect(ctx)
}

func (l *lateCollector) PushHandler() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if kafka := l.opened.Load(); kafka != nil {
			kafka.PushHandler().ServeHTTP(w, r)
		} else {
			l.noPush.ServeHTTP(w, r)
		}
	})
}

func (l *lateCollector) Close() error {
	if kafka := l.opened.Load(); kafka != nil {
		return kafka.Close()
	}
	return nil
}
