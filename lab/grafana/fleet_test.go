//go:build lab

// Package grafana_test runs the queries of the fleet dashboard on a real Prometheus that scrapes
// two Rackpulse processes. It needs no Kafka and no Grafana.
package grafana_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/rackpulse/rackpulse/internal/testkit"
	"github.com/rackpulse/rackpulse/lab/internal/proc"
	"github.com/rackpulse/rackpulse/lab/internal/product"
	"github.com/rackpulse/rackpulse/lab/internal/prometheus"
	"github.com/rackpulse/rackpulse/lab/internal/synthetic"
)

// rows holds the values that a query should give, by their labels' values in the order of the
// labels' names.
type rows map[string]between

type between struct{ low, high float64 }

func exactly(v float64) between { return between{v - 1e-9, v + 1e-9} }
func about(v float64) between   { return between{v * 0.75, v * 1.25} }

// The price is 1 USD for a megabyte. The group of the team "billing" reads 4 MB a second with no
// rack, so two thirds of that cross zones.
const (
	configTemplate = `
interval: 1s
public_url: %q
price: {per_gb: 1000, currency: USD}
teams: [{name: billing, groups: [service-00004]}, {name: search, groups: [service-00002]}]
clusters:
  - name: default
    brokers: [%q]
    zones: {az-0: {subnets: [10.0.0.0/16]}, az-1: {subnets: [10.1.0.0/16]}, az-2: {subnets: [10.2.0.0/16]}}
`
	billingPerSecond = 4 * 2.0 / 3
)

// TestFleetDashboard has two instances, each with a cluster named default. EU also has a cluster
// that is down. US has no client metrics, and its pages are under a path prefix.
func TestFleetDashboard(t *testing.T) {
	_, err := product.Build()
	testkit.Must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	kafka := synthetic.Cluster{Groups: 6, Origin: time.Now().Add(-time.Hour), Step: time.Second}
	clients := httptest.NewServer(withFixedTimers(kafka))
	defer clients.Close()
	down := httptest.NewServer(http.NotFoundHandler()) // it is no broker
	defer down.Close()
	eu := startRackpulse(ctx, t, kafka, "", fmt.Sprintf("    scrape: {federate: [%q]}\n  - {name: down, brokers: [%q]}\n", clients.URL, down.Listener.Addr()))
	us := startRackpulse(ctx, t, kafka, "/kafka", "")
	d := load(t, startPrometheus(ctx, t, eu, us))
	f := fleet{d, strings.NewReplacer(eu.URL+"/clusters/", "EU/", us.URL+"/kafka/clusters/", "US/")}

	// Group 0 never commits, and gets its verdict only after a while, so each team is checked apart.
	search, billing := f.with("team", "search"), f.with("team", "billing")
	current := between{-1, 10}
	slowPoll := map[string]rows{
		"Clusters without current data A": {"": exactly(1)},
		"Critical groups A":               {"": exactly(0)},
		"Groups with a warning A":         {"": exactly(1)},
		"Groups that cannot be judged A":  {"": exactly(0)},

		"Clusters A": {"default EU/default": exactly(1), "down EU/down": exactly(0), "default US/default": exactly(1)},
		"Clusters B": {"default EU/default": current, "default US/default": current},
		"Clusters C": {"default EU/default": exactly(0), "default US/default": exactly(0)},
		"Clusters D": {"default EU/default": exactly(1), "default US/default": exactly(0)},
		"Clusters E": {"default EU/default": exactly(0), "default US/default": exactly(0)},

		"Groups that need attention A": {"default service-00002 warning search EU/default slow-poll": exactly(1)},
		"Groups that need attention B": {"exact default service-00002 search EU/default": current},
		"Groups by verdict A":          {"slow-poll": exactly(1), "healthy": exactly(1)},

		"Heartbeat age: nearest the session timeout A": {"exact default measured service-00002 45 9 search EU/default": exactly(9.0 / 45)},
		"Heartbeat age: worst share of the limit A":    {"EU/default": exactly(9.0 / 45)},
		"Heartbeat age: groups with no figure A":       {"": exactly(1)},
		"Poll gap: nearest the poll limit A":           {"exact default measured service-00002 300 285 search EU/default": exactly(285.0 / 300)},
		"Poll gap: worst share of the limit A":         {"EU/default": exactly(285.0 / 300)},
		"Poll gap: groups with no figure A":            {"": exactly(1)},
	}
	inRange := billingPerSecond * timeRange.Seconds()
	cost := map[string]rows{
		"Cross-zone cost by team A":                  {"USD billing": about(2 * inRange)},
		"Cross-zone cost by team and cluster A":      {"default USD measured billing EU/default": about(inRange), "default USD inferred billing US/default": about(inRange)},
		"Cross-zone cost for a month at this rate A": {"USD billing": about(2 * billingPerSecond * 730 * 3600)},
	}
	for _, p := range d.Panels {
		for _, target := range p.Targets {
			if query := p.Title + " " + target.RefID; slowPoll[query] == nil && cost[query] == nil {
				t.Errorf("no value is checked for %s", query)
			}
		}
	}
	search.await(ctx, t, slowPoll)
	billing.await(ctx, t, cost)
	f.await(ctx, t, map[string]rows{"Heartbeat age: groups with no figure A": {"": exactly(6)}})
	f.with("url", us.URL+"/kafka/clusters/default").await(ctx, t, map[string]rows{
		"Clusters without current data A": {"": exactly(0)}, "Clusters A": {"default US/default": exactly(1)},
		"Heartbeat age: nearest the session timeout A": {}, "Heartbeat age: groups with no figure A": {"": exactly(6)},
	})
	f.checkOptions(ctx, t)
	f.followLinks(ctx, t)

	// With no current data, every count is absent, not zero.
	unknown := map[string]rows{}
	for query := range slowPoll {
		unknown[query] = rows{}
	}
	unknown["Clusters without current data A"] = rows{"": exactly(1)}
	unknown["Clusters A"] = rows{"default US/default": exactly(-1)}
	unknown["Clusters B"] = rows{"default US/default": {3, math.Inf(1)}}
	testkit.Must(t, us.Stop(ctx))
	f.with("url", us.URL+"/kafka/clusters/default").await(ctx, t, unknown)
}

func TestNoValueIsNeverGreenOrZero(t *testing.T) {
	for _, p := range load(t, "").Panels {
		// Grafana gives a missing value the color of the first step.
		defaults := p.FieldConfig.Defaults
		if !strings.Contains(defaults.NoValue, "known") || defaults.Thresholds.Steps[0].Color != "text" || defaults.Custom.SpanNulls {
			t.Errorf("%s has %+v", p.Title, defaults)
		}
	}
}

var timerLine = regexp.MustCompile(`(?m)^(\w+(?:heartbeat_seconds_ago|poll_max)\{.*service-00002.*\}) \d+`)

// withFixedTimers gives group 2 a heartbeat age of 9 s, and a poll gap of 285 s.
func withFixedTimers(kafka synthetic.Cluster) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		page := httptest.NewRecorder()
		kafka.ClientMetrics(page, r)
		fmt.Fprint(w, timerLine.ReplaceAllStringFunc(page.Body.String(), func(line string) string {
			if strings.Contains(line, "heartbeat") {
				return timerLine.ReplaceAllString(line, "$1 9")
			}
			return timerLine.ReplaceAllString(line, "$1 285000")
		}))
	}
}

func startRackpulse(ctx context.Context, t *testing.T, kafka synthetic.Cluster, prefix, moreConfig string) *product.Server {
	brokers, err := kafka.Serve(func(int64) {})
	testkit.Must(t, err)
	t.Cleanup(brokers.Close)
	addr, err := proc.FreeAddr(ctx)
	testkit.Must(t, err)
	server, err := product.Start(ctx, product.Config{Addr: addr, YAML: fmt.Sprintf(configTemplate, "http://"+addr+prefix, brokers.Addr()) + moreConfig})
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, server.Close()) })
	return server
}

// startPrometheus scrapes EU whole, and US by cluster. Both get the same instance and differ only
// in a label of the operator's, as when two Prometheus servers write to one Thanos or Mimir.
func startPrometheus(ctx context.Context, t *testing.T, eu, us *product.Server) string {
	addr, err := proc.FreeAddr(ctx)
	testkit.Must(t, err)
	server, err := prometheus.StartWith(t.TempDir(), addr, fmt.Sprintf(`
global: {scrape_interval: 1s}
scrape_configs:
  - job_name: rackpulse
    static_configs:
      - {targets: [%q], labels: {instance: rackpulse, region: eu}}
      - {targets: [%q], labels: {instance: rackpulse, region: us, __param_cluster: default}}
`, strings.TrimPrefix(eu.URL, "http://"), strings.TrimPrefix(us.URL, "http://")))
	testkit.Must(t, err)
	t.Cleanup(server.Kill)
	return addr
}

type fleet struct {
	dashboard
	shorten *strings.Replacer // of clusters' URLs
}

func (f fleet) with(variable, value string) fleet {
	return fleet{f.dashboard.with(variable, value), f.shorten}
}

// await runs every query until each that is named, by its panel's title and its id, gives its rows.
func (f fleet) await(ctx context.Context, t *testing.T, want map[string]rows) {
	t.Helper()
	pending := maps.Clone(want)
	for {
		var errs error
		for _, p := range f.Panels {
			results, err := f.run(context.WithoutCancel(ctx), p)
			errs = errors.Join(errs, err)
			for ref, result := range results {
				query := p.Title + " " + ref
				if got := f.byLabels(result); pending[query] == nil || fits(got, pending[query]) {
					delete(pending, query)
				} else {
					errs = errors.Join(errs, fmt.Errorf("%s gives %v, want %v", query, got, pending[query]))
				}
			}
		}
		if errs == nil && len(pending) == 0 {
			return
		}
		select {
		case <-ctx.Done():
			t.Fatalf("with %v, %d queries are wrong:\n%v", f.chosen, len(pending), errs)
		case <-time.After(500 * time.Millisecond):
		}
	}
}

func fits(got map[string]float64, want rows) bool {
	return maps.EqualFunc(got, want, func(v float64, b between) bool { return b.low <= v && v <= b.high })
}

func (f fleet) byLabels(result model.Vector) map[string]float64 {
	values := map[string]float64{}
	for _, sample := range result {
		var labels []string
		for _, name := range slices.Sorted(maps.Keys(sample.Metric)) {
			labels = append(labels, f.shorten.Replace(string(sample.Metric[name])))
		}
		values[strings.Join(labels, " ")] = float64(sample.Value)
	}
	return values
}

func (f fleet) checkOptions(ctx context.Context, t *testing.T) {
	options, err := f.options(ctx)
	testkit.Must(t, err)
	got := map[string]string{}
	for name, values := range options {
		got[name] = strings.Join(slices.Sorted(strings.FieldsSeq(f.shorten.Replace(strings.Trim(values, "[]")))), " ")
	}
	if want := map[string]string{"url": "EU/default EU/down US/default", "team": "billing search unattributed"}; !maps.Equal(got, want) {
		t.Errorf("the variables offer %v, want %v", got, want)
	}
}

func (f fleet) followLinks(ctx context.Context, t *testing.T) {
	for _, p := range f.Panels {
		if p.Type != "table" {
			continue
		}
		results, err := f.run(ctx, p)
		testkit.Must(t, err)
		links, err := p.links(results)
		if err != nil || len(links) == 0 {
			t.Errorf("%s has %d links: %v", p.Title, len(links), err)
		}
		for link, row := range links {
			page, err := new(product.Client).Get(ctx, link)
			if err != nil || strings.Contains(link, "$") || strings.Contains(link, "/group?") && !strings.Contains(string(page), "<title>"+string(row["group"])) {
				t.Errorf("%s links to %s: %v", p.Title, link, err)
			}
		}
	}
}
