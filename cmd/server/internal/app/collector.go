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

// lazyCollector is a cluster's collector. If the credentials were missing at startup,
// Collect fails, which shows as an outage, until they can be read.
type lazyCollector struct {
	open   func() error // sets opened
	name   string
	config *liveConfig
	noPush http.Handler
	opened atomic.Pointer[collector.Collector]
}

// newCollector takes the groups that existed before a restart.
func (a *App) newCollector(cfg config.Config, c config.Cluster, known []cluster.Group, log *slog.Logger) (*lazyCollector, error) {
	checkPush := cfg.Access.PushCheck(c.Name, a.isLocal(cfg))
	l := &lazyCollector{name: c.Name, config: a.config, noPush: collector.StrayPushHandler(checkPush, "the cluster is not watched yet, as its credentials are missing")}
	l.open = func() error {
		c, err := c.WithCredentials()
		if err != nil {
			return err
		}
		settings := wiring.Collector(cfg, c, a.kubernetes)
		settings.CheckPush, settings.Logger, settings.Routing = checkPush, log, a.routing
		kafka, err := collector.New(settings)
		if err == nil {
			kafka.Remember(known)
			l.opened.Store(kafka)
		}
		return err
	}
	if c.CredentialsErr == nil {
		return l, l.open()
	}
	return l, nil
}

func (l *lazyCollector) Collect(ctx context.Context) (*cluster.Snapshot, error) {
	if l.opened.Load() == nil {
		if err := l.open(); err != nil {
			return nil, err
		}
	}
	kafka := l.opened.Load()
	if c, listed := l.config.cluster(l.name); listed {
		kafka.SetIgnore(wiring.Ignore(c))
	}
	return kafka.Collect(ctx)
}

// ServeHTTP receives pushed client metrics.
func (l *lazyCollector) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if kafka := l.opened.Load(); kafka != nil {
		kafka.PushHandler().ServeHTTP(w, r)
	} else {
		l.noPush.ServeHTTP(w, r)
	}
}

func (l *lazyCollector) Close() error {
	if kafka := l.opened.Load(); kafka != nil {
		return kafka.Close()
	}
	return nil
}
