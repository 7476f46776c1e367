// Package app wires the collector, analysis, the store and the web server into
// one running Rackpulse.
package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strconv"
	"sync"

	"github.com/rackpulse/rackpulse/cmd/server/internal/wiring"
	"github.com/rackpulse/rackpulse/collector"
	"github.com/rackpulse/rackpulse/internal/alert/dispatch"
	"github.com/rackpulse/rackpulse/internal/config"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/report"
	"github.com/rackpulse/rackpulse/store"
	"github.com/rackpulse/rackpulse/web"
)

// Options holds the settings that do not come from the config.
type Options struct {
	Version string
	Digests config.Digests // of the config file's keys at startup, so that Reload can tell which have changed
	Logger  *slog.Logger   // slog.Default() if nil
}

// App is a running Rackpulse.
type App struct {
	log      *slog.Logger
	listener net.Listener
	store    *store.Store
	upkeep   upkeep
	monitors monitorList
	ingest   ingest
	reports  *report.Generator
	alerts   *dispatch.Dispatcher
	config   *liveConfig
	failed   chan error

	kubernetes *collector.Kubernetes // nil if it is off
	routing    *collector.Routing

	cleanups []func() error // run in reverse order
	stop     func() error
}

// Start returns once the server listens; it does not wait for Kafka. ctx bounds
// only the start: the app then runs until Stop.
func Start(ctx context.Context, cfg config.Config, opts Options) (*App, error) {
	a := &App{log: cmp.Or(opts.Logger, slog.Default()), ingest: ingest{}, failed: make(chan error, 1)}
	a.stop = sync.OnceValue(a.cleanUp)
	if err := a.start(ctx, cfg, opts); err != nil {
		return nil, errors.Join(err, a.Stop())
	}
	return a, nil
}

// URL returns where the server can be reached, with no trailing slash.
func (a *App) URL() string {
	addr := a.listener.Addr().(*net.TCPAddr)
	if addr.IP.IsUnspecified() {
		return "http://localhost:" + strconv.Itoa(addr.Port)
	}
	return "http://" + addr.String()
}

// Failed delivers an error that has stopped the app from working. Stop is still needed.
func (a *App) Failed() <-chan error { return a.failed }

// Stop finishes the requests in flight, stores what is unsaved and releases
// everything. It may be called more than once.
func (a *App) Stop() error { return a.stop() }

func (a *App) start(ctx context.Context, cfg config.Config, opts Options) (err error) {
	// The port comes first, so that a second copy started by mistake never
	// touches the first one's database.
	a.listener, err = listen(ctx, cfg.Listen)
	if err != nil {
		return err
	}
	a.onStop(func() error {
		_ = a.listener.Close() // it is already closed if the server has run
		return nil
	})
	if err := a.checkExposure(cfg); err != nil {
		return err
	}

	var past simulatedHistory
	if cfg.Demo {
		cfg, past, err = a.startDemo(ctx, cfg)
		if err != nil {
			return err
		}
	}
	a.kubernetes, err = wiring.Kubernetes(cfg)
	if err != nil {
		return err
	}
	a.routing = wiring.Routing(cfg, a.kubernetes)
	if a.kubernetes != nil {
		a.runUntilStop(ctx, a.kubernetes.Run)
	}
	a.config = newLiveConfig(cfg, opts.Digests)
	if err := a.openStore(ctx, cfg); err != nil {
		return err
	}

	for _, c := range cfg.Clusters {
		if err := a.addMonitor(ctx, cfg, c); err != nil {
			return fmt.Errorf("cluster %s: %w", c.Name, err)
		}
	}
	a.reports = &report.Generator{Archive: a.store, Schedule: cfg.Report.Schedule, Price: a.config}
	destinations := a.reportDestinations(cfg)
	if err := a.startAlerts(ctx, cfg); err != nil {
		return err
	}
	a.runWriterUntilStop(ctx, func(ctx context.Context) { a.watch(ctx, past, destinations) })
	a.serve(web.New(web.Options{
		Present: a.monitors,
		Past:    a.store,
		Price:   a.config,
		Metrics: append(a.config.collectors(), a.alerts),
		Reports: a.reports,
		Alerts:  a.alerts,
		Demo:    cfg.Demo,
		Version: opts.Version,
		Logger:  a.log,

		Gate:      a.openAuth(ctx, cfg),
		Ingest:    a.ingest.routes(cfg.Access.PushCheck("", a.isLocal(cfg))),
		PublicURL: cfg.PublicURL,
	}))
	return nil
}

func (a *App) addMonitor(ctx context.Context, cfg config.Config, c config.Cluster) error {
	log := a.log.With("cluster", c.Name)
	state, open := restore(ctx, a.store, c.Name, log)
	kafka, err := a.newCollector(cfg, c, state.KnownGroups(), log)
	if err != nil {
		return err
	}
	a.onStop(kafka.Close)
	a.ingest[c.Name] = kafka
	m := newMonitor(kafka, &liveAnalyzer{State: state, config: a.config}, a.store, wiring.Analysis(cfg, c), log)
	m.showUntilCollected(open)
	a.monitors = append(a.monitors, m)
	return nil
}

// watch stores any simulated history, and then runs the monitors, their weekly
// reports and the store's maintenance until ctx ends.
func (a *App) watch(ctx context.Context, past simulatedHistory, destinations []report.Destination) {
	var simulated *insight.Cluster
	if past != nil {
		a.log.Info("simulating the demo's history, which takes a few seconds")
		var err error
		simulated, err = seed(ctx, a.store, past, a.monitors[0].settings)
		if err != nil {
			if ctx.Err() == nil {
				a.fail(fmt.Errorf("the demo's history cannot be stored: %w", err))
			}
			return
		}
	}
	var work sync.WaitGroup
	for _, m := range a.monitors {
		publisher := report.Publisher{Generator: a.reports, Cluster: m.latest.Load, Destinations: destinations, Log: m.log}
		if simulated != nil { // last week's report is due before the live topics have been diagnosed
			publisher.Cluster = func() *insight.Cluster { return simulated }
		}
		work.Go(func() { m.run(ctx) })
		work.Go(func() { publisher.Run(ctx) })
	}
	a.upkeep.run(ctx, a.store, a.log)
	work.Wait()
}

// runUntilStop calls run in a goroutine. Stop cancels its context and waits for it.
func (a *App) runUntilStop(ctx context.Context, run func(context.Context)) {
	a.onStop(launch(ctx, run))
}

// launch calls run in a goroutine. Only stop cancels its context, and then waits for it.
func launch(ctx context.Context, run func(context.Context)) (stop func() error) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var work sync.WaitGroup
	work.Go(func() { run(ctx) })
	return func() error {
		cancel()
		work.Wait()
		return nil
	}
}

func (a *App) fail(err error) {
	select {
	case a.failed <- err:
	default: // an earlier failure is already waiting
	}
}

func (a *App) onStop(cleanup func() error) { a.cleanups = append(a.cleanups, cleanup) }

func (a *App) cleanUp() error {
	var errs []error
	for _, cleanup := range slices.Backward(a.cleanups) {
		errs = append(errs, cleanup())
	}
	return errors.Join(errs...)
}
