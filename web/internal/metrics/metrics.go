// Package metrics serves the latest insight as Prometheus metrics. What is
// unknown has no series.
package metrics

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Present gives the latest insight into each cluster.
type Present interface {
	Clusters() []*insight.Cluster
}

// Handler serves the metrics. A scrape reads memory and never calls Kafka.
func Handler(present Present) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		exporter{present},
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
	)
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
}

var (
	clusterUp          = describe("cluster_up", "1 while the cluster's figures are current, else 0.")
	storeUp            = describe("store_up", "1 if the latest collection was stored, else 0.")
	collectedAt        = describe("collection_timestamp_seconds", "When the latest successful collection was made.")
	collectionTook     = describe("collection_duration_seconds", "How long the latest successful collection took.")
	collectionRequests = describe("collection_requests", "Requests sent to Kafka for the latest successful collection.")
	collectionBytes    = describe("collection_read_bytes", "Bytes read from Kafka for the latest successful collection.")
	sourceState        = describe("source_state", "1 for the present state of each source of facts.", "source", "state")
	openFindings       = describe("open_findings", "Findings that are open.", "severity")

	groupVerdict   = describe("group_verdict", "1 for the group's present verdict and severity.", "group", "verdict", "severity")
	groupMembers   = describe("group_members", "Members of the group.", "group")
	groupLag       = describeFigure("group_lag_records", "Records that the group has yet to read.")
	groupExpired   = describeFigure("group_expired_records", "Records deleted before the group read them.")
	groupBehind    = describeFigure("group_behind_seconds", "Age of the group's oldest unread record.")
	pollGap        = describeFigure("group_poll_gap_seconds", "Longest recent poll gap of the member nearest its limit.")
	pollLimit      = describeFigure("group_poll_gap_limit_seconds", "The max.poll.interval.ms of the member nearest it.")
	heartbeatAge   = describeFigure("group_heartbeat_age_seconds", "Greatest recent heartbeat age of the member nearest its limit.")
	heartbeatLimit = describeFigure("group_heartbeat_age_limit_seconds", "The session timeout of the member nearest it.")
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("rackpulse_"+name, help, append([]string{"cluster"}, labels...), nil)
}

func describeFigure(name, help string) *prometheus.Desc {
	return describe(name, help, "group", "evidence", "bound")
}

type exporter struct{ present Present }

// Describe is empty because which series exist depends on what is known.
func (exporter) Describe(chan<- *prometheus.Desc) {}

func (e exporter) Collect(out chan<- prometheus.Metric) {
	now := time.Now()
	for _, c := range e.present.Clusters() {
		s := series{out: out, cluster: c.Name}
		current := !c.Stale(now)
		s.gauge(clusterUp, truth(current))
		if !c.At.IsZero() {
			s.collection(c)
		}
		// A verdict from before an outage would show green for as long as it lasts.
		if current {
			s.conclusions(c)
		}
	}
}

func (s series) collection(c *insight.Cluster) {
	s.gauge(storeUp, truth(c.StoreFailure == ""))
	s.gauge(collectedAt, float64(c.At.UnixMilli())/1000)
	s.gauge(collectionTook, c.Took.Seconds())
	s.gauge(collectionRequests, float64(c.Requests))
	s.gauge(collectionBytes, float64(c.BytesRead))
}

func (s series) conclusions(c *insight.Cluster) {
	for _, source := range c.Sources {
		s.gauge(sourceState, 1, string(source.Source), string(source.State))
	}
	open := map[insight.Severity]int{insight.Warning: 0, insight.Critical: 0}
	for i := range c.Findings {
		open[c.Findings[i].Severity]++
	}
	for severity, count := range open {
		s.gauge(openFindings, float64(count), severity.String())
	}
	for i := range c.Groups {
		s.group(&c.Groups[i])
	}
}

func (s series) group(g *insight.Group) {
	name := label(g.Name)
	s.gauge(groupVerdict, 1, name, string(g.Verdict), g.Severity.String())
	if count, known := g.MemberCount.Get(); known {
		s.gauge(groupMembers, float64(count), name)
	}
	figure(s, groupLag, name, g.Records, 1)
	figure(s, groupExpired, name, g.Expired, 1)
	figure(s, groupBehind, name, g.Behind, time.Second)
	figure(s, pollGap, name, g.Poll.Worst, time.Second)
	figure(s, pollLimit, name, g.Poll.Limit, time.Second)
	figure(s, heartbeatAge, name, g.Heartbeat.Worst, time.Second)
	figure(s, heartbeatLimit, name, g.Heartbeat.Limit, time.Second)
}

// series sends the series of one cluster.
type series struct {
	out     chan<- prometheus.Metric
	cluster string
}

// gauge needs labels that are valid UTF-8: see label.
func (s series) gauge(desc *prometheus.Desc, value float64, labels ...string) {
	s.out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, append([]string{s.cluster}, labels...)...)
}

var boundNames = [...]string{cluster.Exact: "exact", cluster.AtMost: "at-most", cluster.AtLeast: "at-least"}

func figure[T ~int64](s series, desc *prometheus.Desc, group string, f cluster.Figure[T], unit T) {
	if f.Known() {
		s.gauge(desc, float64(f.Value)/float64(unit), group, f.Evidence.String(), boundNames[f.Bound])
	}
}

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
