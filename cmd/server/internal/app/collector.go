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

// clusterCollector is a *collector.Collector, or a lazyCollector.
type clusterCollector interface {
	source
	PushHandler() http.Handler
	Close() error
}

func (a *App) newCollector(cfg config.Config, c config.Cluster, log *slog.Logger) (clusterCollector, error) {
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
	if c.CredentialsErr == nil {
		return open()
	}
	return &lazyCollector{open: open, noPush: collector.StrayPushHandler(checkPush, "the cluster is not watched yet, as its credentials are missing")}, nil
}

// lazyCollector is the collector of a cluster whose credentials were missing at startup.
// Collect fails, which shows as an outage, until they can be read.
type lazyCollector struct {
	open   func() (*collector.Collector, error)
	noPush http.Handler
	opened atomic.Pointer[collector.Collector]
}

func (l *lazyCollector) Collect(ctx context.Context) (*cluster.Snapshot, error) {
	if l.opened.Load() == nil {
		kafka, err := l.open()
		if err != nil {
			return nil, err
		}
		l.opened.Store(kafka)
	}
	return l.opened.Load().Collect(ctx)
}

func (l *lazyCollector) PushHandler() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if kafka := l.opened.Load(); kafka != nil {
			kafka.PushHandler().ServeHTTP(w, r)
		} else {
			l.noPush.ServeHTTP(w, r)
		}
	})
}

func (l *lazyCollector) Close() error {
	if kafka := l.opened.Load(); kafka != nil {
		return kafka.Close()
	}
	return nil
}
