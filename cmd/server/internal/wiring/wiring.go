// Package wiring turns the config into the settings of a cluster's collector and
// analysis. The server and the doctor share it, so that both see the same things.
package wiring

import (
	"github.com/rackpulse/rackpulse/collector"
	"github.com/rackpulse/rackpulse/internal/analysis"
	"github.com/rackpulse/rackpulse/internal/config"
)

// Kubernetes returns the watches that all collectors share, or nil if there are none.
func Kubernetes(cfg config.Config) (*collector.Kubernetes, error) {
	if !cfg.Kubernetes.Enabled() {
		return nil, nil
	}
	return collector.NewKubernetes(collector.KubernetesConfig(cfg.Kubernetes))
}

// Routing returns what all collectors share, to tell their scraped clients apart.
func Routing(cfg config.Config, kubernetes *collector.Kubernetes) *collector.Routing {
	var all []collector.Config
	for _, c := range cfg.Clusters {
		all = append(all, Collector(cfg, c, kubernetes))
	}
	return collector.NewRouting(all...)
}

// Collector returns the config of c's collector. It has no Logger, CheckPush or Routing,
// so it logs nothing, refuses pushed metrics and knows of no other cluster.
func Collector(cfg config.Config, c config.Cluster, kubernetes *collector.Kubernetes) collector.Config {
	return collector.Config{
		Name:             c.Name,
		Brokers:          c.Brokers,
		Credentials:      c.Credentials,
		Interval:         cfg.Interval,
		ScrapeTargets:    c.ScrapeTargets,
		ScrapeFiles:      c.ScrapeFiles,
		Federate:         c.Federate,
		ScrapeMatch:      c.ScrapeMatch,
		BrokerTargets:    c.BrokerTargets,
		ConnectURLs:      c.ConnectURLs,
		Kubernetes:       kubernetes,
		SampleBytes:      c.SampleBytes,
		SampleExclude:    c.SampleExclude,
		CompressionBytes: c.CompressionBytes,
		Rack:             c.Zones.Own,
		SkipOffsetsTopic: c.SkipOffsetsTopic,
		Ignore:           Ignore(c),
	}
}

// Ignore returns what c's collector leaves out.
func Ignore(c config.Cluster) collector.Ignore {
	return collector.Ignore{Groups: c.IgnoreGroups, Topics: c.IgnoreTopics}
}

// Analysis returns the settings with which c's snapshots are analysed.
func Analysis(cfg config.Config, c config.Cluster) analysis.Settings {
	return analysis.Settings{Cluster: c.Name, Interval: cfg.Interval, Jobs: c.Jobs, Teams: cfg.Teams, Services: cfg.Services, Zones: c.Zones}
}
