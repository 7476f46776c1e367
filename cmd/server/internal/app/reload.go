package app

import (
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/rackpulse/rackpulse/internal/analysis"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/config"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/pricing"
)

// reloadable lists the keys whose changes Reload puts into effect.
var reloadable = []string{"teams", "services", "price", "alerts", "clusters.jobs", "clusters.ignore"}

// RefuseReload logs and exports that a reload failed. The old settings stay.
func (a *App) RefuseReload(cause error) {
	a.config.succeeded.Set(0)
	a.log.Error("the config cannot be reloaded, so the old settings stay", "error", cause)
}

// Reload puts cfg's reloadable settings into effect, and logs any other key of its
// file that differs from Options.Digests. Calls must not overlap.
func (a *App) Reload(cfg config.Config, digests config.Digests) {
	if cfg.Demo {
		a.log.Info("the demo has no config to reload")
		return
	}
	cfg.PublicURL = a.config.latest.Load().PublicURL // alerts must link to where pages are still served
	pending := a.config.started.Changed(digests, reloadable...)
	a.config.set(cfg, len(pending))
	a.alerts.Apply(a.alertSettings(cfg))
	a.log.Info("the config is reloaded")
	if len(pending) > 0 {
		a.log.Warn("some changed keys take effect only after a restart", "keys", pending)
	}
}

// liveConfig holds the settings that may change while Rackpulse runs. It is a pricing.Source.
type liveConfig struct {
	started config.Digests
	latest  atomic.Pointer[config.Config]

	succeeded, loadedAt, pending prometheus.Gauge
}

func newLiveConfig(cfg config.Config, digests config.Digests) *liveConfig {
	gauge := func(name, help string) prometheus.Gauge {
		return prometheus.NewGauge(prometheus.GaugeOpts{Name: "rackpulse_config_" + name, Help: help})
	}
	l := &liveConfig{
		started:   digests,
		succeeded: gauge("last_reload_successful", "0 if the latest reload was refused and the old settings stay, else 1."),
		loadedAt:  gauge("last_reload_success_timestamp_seconds", "When the settings in use were loaded."),
		pending:   gauge("keys_awaiting_restart", "Keys that the latest reload found changed and could not put into effect."),
	}
	l.set(cfg, 0)
	return l
}

func (l *liveConfig) set(cfg config.Config, pending int) {
	l.latest.Store(&cfg)
	l.pending.Set(float64(pending))
	l.loadedAt.SetToCurrentTime()
	l.succeeded.Set(1)
}

// cluster returns false if a reload has removed the cluster.
func (l *liveConfig) cluster(name string) (config.Cluster, bool) {
	for _, c := range l.latest.Load().Clusters {
		if c.Name == name {
			return c, true
		}
	}
	return config.Cluster{}, false
}

func (l *liveConfig) collectors() []prometheus.Collector {
	return []prometheus.Collector{l.succeeded, l.loadedAt, l.pending}
}

func (l *liveConfig) For(c *insight.Cluster) pricing.Price { return l.latest.Load().Price.For(c) }

// liveAnalyzer analyses each cycle with the current teams, services, jobs and overrides, and adds
// its cost to the running totals at the current price.
type liveAnalyzer struct {
	*analysis.State
	config *liveConfig
	totals pricing.RunningTotals
}

func (a *liveAnalyzer) Step(snap *cluster.Snapshot, settings analysis.Settings) *insight.Cluster {
	cfg := a.config.latest.Load()
	settings.Teams, settings.Services = cfg.Teams, cfg.Services
	if c, listed := a.config.cluster(settings.Cluster); listed {
		settings.Jobs = c.Jobs
	}
	policy := cfg.Alerts.Policy()
	settings.Override = func(group string) insight.Override { return policy.Override(settings.Cluster, group) }
	current := *a.State.Step(snap, settings)
	current.Spent = a.totals.Add(&current, a.config.For(&current))
	return &current
}
