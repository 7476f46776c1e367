// Package bench measures what the real binary costs, and how fast it answers, on
// a synthetic cluster. docs/measurements.md explains each figure. It needs Linux.
package bench

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/lab/internal/cache"
	"github.com/rackpulse/rackpulse/lab/internal/product"
	"github.com/rackpulse/rackpulse/lab/internal/synthetic"
)

// UsualGroups is the size that the main targets are set for. The cluster has one
// topic of 20 partitions per group.
const UsualGroups = 500

// Options says what to measure.
type Options struct {
	Groups   int
	Shape    synthetic.Shape
	Interval time.Duration
	Cycles   int // how many to measure; 0 skips CPU, requests and memory
	// HistoryGroups is how many groups and topics get series for the full retention
	// period. The size of the other series is extrapolated. Zero skips every measurement
	// that needs history.
	HistoryGroups int

	Pods int // how many Kubernetes has; 0 skips their measurement
	// Baseline is another Rackpulse binary, whose memory is compared with this one's.
	Baseline string

	Readers int
	Pause   time.Duration // a reader's mean pause between pages
	Loads   int           // how often each page is loaded

	Log *slog.Logger
}

// Result holds the measurements for one cluster size. A skipped part is nil.
type Result struct {
	Options
	Cycles     *CycleCosts
	History    *HistoryCosts
	Kubernetes *PodCosts
	Pushes     *PushCosts
}

// run holds the state of the benchmark for one cluster size.
type run struct {
	Options
	dir     string
	cluster synthetic.Cluster
	hour    time.Time // the start of the simulated hour
	metrics *httptest.Server
	webhook *httptest.Server
	// checkEachCycle counts incomplete cycles. That costs Rackpulse two API calls a cycle.
	checkEachCycle bool
}

// newRun builds the programs in a temporary directory, which close removes.
func newRun(ctx context.Context, o Options) (*run, error) {
	dir, err := os.MkdirTemp("", "rackpulse-bench-")
	if err != nil {
		return nil, err
	}
	r := &run{Options: o, dir: dir, hour: time.Now().Add(-3 * time.Hour).Truncate(time.Hour)}
	r.cluster = synthetic.Cluster{Groups: o.Groups, Shape: o.Shape, Origin: r.hour.Add(-time.Hour), Step: o.Interval}
	r.metrics = httptest.NewServer(http.HandlerFunc(r.cluster.ClientMetrics))
	r.webhook = httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	r.Log.Info("building")
	if err := errors.Join(os.WriteFile(r.path("webhook"), []byte(r.webhook.URL), 0o600), r.build(ctx)); err != nil {
		return nil, errors.Join(err, r.close())
	}
	return r, nil
}

func (r *run) close() error {
	r.metrics.Close()
	r.webhook.Close()
	return os.RemoveAll(r.dir)
}

// Run measures one size, in a temporary directory.
func Run(ctx context.Context, o Options) (result Result, err error) {
	result.Options = o
	r, err := newRun(ctx, o)
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, r.close()) }()
	if o.Pods > 0 {
		r.Log.Info("watching pods", "count", o.Pods)
		result.Kubernetes, err = r.measurePods(ctx)
		if err != nil {
			return result, fmt.Errorf("measure pods: %w", err)
		}
	}
	if o.Cycles == 0 && o.HistoryGroups == 0 {
		return result, nil
	}
	r.Log.Info("simulating an hour", "groups", o.Groups)
	// Above the usual size, analyse only every few cycles. That keeps the simulation to about a minute.
	hour, err := r.simulateHour(ctx, storedInterval, max(o.Groups/UsualGroups, 1))
	if err != nil {
		return result, fmt.Errorf("simulate an hour: %w", err)
	}
	if o.Cycles > 0 {
		r.Log.Info("watching cycles", "count", o.Cycles)
		result.Cycles, err = r.measureCycles(ctx, hour)
		if err != nil {
			return result, fmt.Errorf("measure cycles: %w", err)
		}
		result.Pushes, err = r.measurePushes(ctx)
		if err != nil {
			return result, fmt.Errorf("measure pushes: %w", err)
		}
	}
	if o.HistoryGroups > 0 {
		result.History, err = r.measureHistory(ctx, hour)
		if err != nil {
			return result, fmt.Errorf("measure with full history: %w", err)
		}
	}
	return result, nil
}

func (r *run) path(name string) string { return filepath.Join(r.dir, name) }

func (r *run) build(ctx context.Context) error {
	root, err := cache.ModuleRoot()
	if err != nil {
		return err
	}
	if _, err := product.Build(); err != nil {
		return err
	}
	return cache.Run(ctx, root, "go", "build", "-buildvcs=false", "-o", r.dir, "./lab/cmd/floor", "./store/internal/cmd/backfill")
}

// features selects the sources whose cost does not depend on the cluster's size alone.
type features struct{ offsetsTopic, clientMetrics bool }

var allFeatures = features{true, true}

const clusterName = "bench"

func (r *run) configuration(broker string, enabled features) string {
	var y strings.Builder
	fmt.Fprintf(&y, "interval: %v\nprice: {preset: aws}\nteams:\n", r.Interval)
	for team := range synthetic.Teams {
		fmt.Fprintf(&y, "  - {name: team-%[1]d, groups: ['service-*%[1]d'], topics: ['company.*%[1]d']}\n", team)
	}
	fmt.Fprintf(&y, "alerts: {channels: [{type: webhook, webhook_file: %q}]}\n", r.path("webhook"))
	fmt.Fprintf(&y, "clusters:\n  - name: %s\n    brokers: [%q]\n    offsets_topic: {enabled: %t}\n", clusterName, broker, enabled.offsetsTopic)
	if enabled.clientMetrics {
		fmt.Fprintf(&y, "    scrape: {federate: [%q]}\n", r.metrics.URL)
	}
	fmt.Fprintf(&y, "    own_zone: %s\n    zones:\n", synthetic.Zone(0))
	for zone := range synthetic.Zones {
		fmt.Fprintf(&y, "      %s: {subnets: [%s]}\n", synthetic.Zone(zone), synthetic.Subnet(zone))
	}
	return y.String()
}

// start runs the Rackpulse binary with sign-in enabled.
func (r *run) start(ctx context.Context, broker, db string, enabled features) (*product.Server, error) {
	return product.Start(ctx, product.Config{YAML: r.configuration(broker, enabled), Dir: r.dir, DB: db, Token: rand.Text()})
}

// awaitFullCollection fails unless Rackpulse collects the whole cluster with those
// features, so that skipped work cannot improve a figure. It retries for a minute,
// because a busy machine can make Rackpulse miss a cycle.
func (r *run) awaitFullCollection(ctx context.Context, server *product.Server, enabled features) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for {
		err := r.checkFullCollection(ctx, server, enabled)
		if err == nil || sleep(ctx, r.Interval) != nil {
			return err
		}
	}
}

func (r *run) checkFullCollection(ctx context.Context, server *product.Server, enabled features) error {
	if err := checkLastCycle(ctx, server, enabled); err != nil {
		return err
	}
	groups, err := server.Groups(ctx)
	if err == nil && len(groups) != r.cluster.AllGroups() {
		return fmt.Errorf("%d groups are listed, of %d", len(groups), r.cluster.AllGroups())
	}
	return err
}

// checkLastCycle fails unless the last cycle read every source in time, and was stored.
func checkLastCycle(ctx context.Context, server *product.Server, enabled features) error {
	sources, err := server.Sources(ctx)
	if err != nil {
		return err
	}
	off := map[string]bool{"kubernetes": true, "offsets-topic": !enabled.offsetsTopic, "client-metrics": !enabled.clientMetrics}
	for _, s := range sources {
		if s.State != "ok" && !off[s.Name] {
			return fmt.Errorf("the source %s is %s: %s", s.Name, s.State, s.Detail)
		}
	}
	clusters, err := server.Clusters(ctx)
	if err != nil {
		return err
	}
	if failure := clusters[0].StoreFailure; failure != "" {
		return errors.New("a cycle was not stored: " + failure)
	}
	return nil
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
