// Package doctor prints what Rackpulse can read from a cluster, or from one dump of
// client metrics.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/cmd/server/internal/demo"
	"github.com/rackpulse/rackpulse/cmd/server/internal/wiring"
	"github.com/rackpulse/rackpulse/collector"
	"github.com/rackpulse/rackpulse/internal/analysis"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/config"
	"github.com/rackpulse/rackpulse/internal/insight"
)

const (
	// cycles is enough for every source to be tried, and for a slow scrape to finish.
	cycles   = 3
	maxPause = time.Second
	// kubernetesWait outlasts a connection's timeout, so that its error is shown.
	kubernetesWait = 35 * time.Second
)

// Run examines each cluster and writes what it finds. It opens no database and
// listens on no port, so it may run beside a server. An error means that some
// cluster cannot be watched; an optional source that fails is not one.
func Run(ctx context.Context, cfg config.Config, out io.Writer) (err error) {
	if cfg.Demo {
		shop, startErr := demo.Start(ctx, slog.New(slog.DiscardHandler))
		if startErr != nil {
			return startErr
		}
		defer func() { err = errors.Join(err, shop.Close()) }()
		cfg = shop.Configure(cfg)
	}

	kubernetes, err := wiring.Kubernetes(cfg)
	if err != nil {
		return err
	}
	if kubernetes != nil {
		watching, stop := context.WithCancel(ctx)
		defer stop()
		go kubernetes.Run(watching)
		kubernetes.Await(ctx, kubernetesWait)
	}

	routing := wiring.Routing(cfg, kubernetes)
	p := &printer{out: out}
	var failures []error
	for i, c := range cfg.Clusters {
		if i > 0 {
			p.linef("")
		}
		p.linef("Cluster %s: reading it %d times.", c.Name, cycles)
		result, err := examine(ctx, cfg, c, kubernetes, routing)
		if ctx.Err() != nil {
			return errors.New("interrupted")
		}
		if err == nil {
			server := serverOf(cfg, c.Name)
			p.report(result, server, server.fetchStatus(ctx, c.Name))
			err = checkRequiredSources(result)
		}
		if remedy := cluster.RemedyOf(err); remedy != "" {
			p.heading("Kafka cannot be reached. " + remedy)
		}
		p.permissions(c.Credentials.Identity())
		if err != nil {
			failures = append(failures, fmt.Errorf("cluster %s: %w", c.Name, err))
		}
	}
	return errors.Join(append(failures, p.err)...)
}

// examine collects and analyses as a server would, but from an empty state.
func examine(ctx context.Context, cfg config.Config, c config.Cluster, kubernetes *collector.Kubernetes, routing *collector.Routing) (result *insight.Cluster, err error) {
	sources := wiring.Collector(cfg, c, kubernetes)
	sources.Routing = routing
	kafka, err := collector.New(sources)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, kafka.Close()) }()

	state, settings := analysis.New(), wiring.Analysis(cfg, c)
	for cycle := 1; ; cycle++ {
		snap, err := kafka.Collect(ctx)
		if err != nil {
			return nil, err
		}
		result = state.Step(snap, settings)
		if cycle == cycles {
			return result, nil
		}
		select {
		case <-time.After(min(cfg.Interval, maxPause)):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// checkRequiredSources returns an error if the groups or the offsets cannot be read.
func checkRequiredSources(c *insight.Cluster) error {
	for _, s := range c.Sources {
		if s.State == cluster.SourceFailed && slices.Contains([]cluster.Source{cluster.SourceGroups, cluster.SourceOffsets}, s.Source) {
			return fmt.Errorf("its %s cannot be read. %s", s.Source, s.Detail)
		}
	}
	return nil
}
