package view

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/a-h/templ"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/link"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/table"
	"github.com/rackpulse/rackpulse/web/internal/ui"
)

type client = cluster.Client

// ProducerTable lists producers with their own batching metrics.
func ProducerTable(s *ui.Scope, producers []cluster.Client) *table.Table {
	spec := clientSpec(s, "producer",
		metricColumn("Batch size", func(c *client) cluster.Maybe[float64] { return c.BatchBytesAvg }, human.Bytes),
		metricColumn("Records a request", func(c *client) cluster.Maybe[float64] { return c.RecordsPerRequest }, human.Number),
		metricColumn("Queue time", func(c *client) cluster.Maybe[time.Duration] { return c.QueueTimeAvg }, human.Duration),
		metricColumn("Compressed to", func(c *client) cluster.Maybe[float64] { return c.CompressionRatio }, human.Percent),
		metricColumn("Buffer used", func(c *client) cluster.Maybe[float64] { return c.BufferUsed }, human.Percent))
	spec.Columns[0].Cell = func(c *client) templ.Component {
		return ui.WithNote(nameWithProblems(summary.ClientName(c), s.ScopedLink(link.Producer(s.Cluster.Name, c.Source, c.ID)), s.Whole.ProblemsOf(c)), clientNote(c))
	}
	spec.Columns[0] = withFields(spec.Columns[0], problemsField(s.Whole.ProblemsOf))
	trouble := func(c *client) format.Status { return summary.ProblemsStatus(s.Whole.ProblemsOf(c)) }
	size := func(c *client) float64 { return cmp.Or(c.BatchBytesAvg.Value, math.Inf(1)) }
	spec.Order = func(a, b *client) int {
		return cmp.Or(cmp.Compare(trouble(b), trouble(a)), cmp.Compare(size(a), size(b)))
	}
	spec.Foldable, spec.FoldedAs = func(c *client) bool { return trouble(c) == format.Plain }, "with no sign of trouble"
	return spec.Apply(s.URL, producers)
}

// unmatchedTable lists consumers whose metrics fit no single member.
func unmatchedTable(s *ui.Scope) *table.Table {
	return clientSpec(s, "client",
		metricColumn("Heartbeat age", func(c *client) cluster.Maybe[time.Duration] { return c.LastHeartbeat }, human.Duration),
		metricColumn("Gap now", func(c *client) cluster.Maybe[time.Duration] { return c.LastPoll }, human.Duration),
		metricColumn("Worst poll gap", func(c *client) cluster.Maybe[time.Duration] { return c.PollGapMax }, human.Duration)).Apply(s.URL, s.Cluster.Unmatched)
}

func clientSpec(s *ui.Scope, noun string, metrics ...table.Column[client]) table.Spec[client] {
	columns := append([]table.Column[client]{withDetail(nameColumn("Client", summary.ClientName, noLink), "Where", clientNote)}, metrics...)
	columns = append(columns, agoColumn("Last read", s.Now, func(c *client) time.Time { return c.At }))
	return table.Spec[client]{
		ID:      noun + "s",
		Noun:    noun,
		Columns: withTeam(s, func(c *client) string { return s.Whole.TeamOfClient(c) }, columns),
		SearchText: func(c *client) []string {
			return append([]string{c.Source, c.Group, c.Labels.PodName(), c.Labels.Zone}, c.Hosts...)
		},
	}
}

// clientNote distinguishes clients that share an id. The source of a client that pushes
// is a random instance id, so its address is shown instead.
func clientNote(c *client) string {
	if len(c.Hosts) > 0 && !strings.Contains(c.Source, "://") {
		return cmp.Or(c.Labels.PodName(), c.Hosts[0])
	}
	return cmp.Or(c.Labels.PodName(), c.Source)
}

func metricColumn[N table.Number](title string, metric func(*client) cluster.Maybe[N], format func(N) string) table.Column[client] {
	return figureColumn(title, func(c *client) cluster.Figure[N] { return clientMetric(metric(c)) }, format)
}

func clientMetric[N table.Number](metric cluster.Maybe[N]) cluster.Figure[N] {
	return format.Observed(metric, "the client's own metric", "the client reports no value")
}

// brokerBytesTable shows where a producer's bytes go. Its rows are broker ids.
func brokerBytesTable(s *ui.Scope, c *cluster.Client) *table.Table {
	var total float64
	for _, bytes := range c.BytesOutByBroker {
		total += float64(bytes)
	}
	sent := figureColumn("Sent", func(id *int32) cluster.Figure[int64] { return clientMetric(cluster.Some(c.BytesOutByBroker[*id])) }, format.Bytes)
	figure := sent.Cell
	sent.Cell = func(id *int32) templ.Component { return withMeter(figure(id), float64(c.BytesOutByBroker[*id]), total) }
	return table.Spec[int32]{
		Noun: "broker",
		Columns: []table.Column[int32]{
			nameColumn("Broker", func(id *int32) string { return format.Broker(*id) }, noLink),
			wordColumn("Zone", func(id *int32) cluster.Figure[string] {
				if zone := zoneOf(s.Whole, *id); zone != "" {
					return cluster.Measure(zone, "broker.rack")
				}
				return cluster.Missing[string]("the broker is not listed, or has no broker.rack")
			}),
			sent,
		},
	}.Apply(s.URL, slices.Sorted(maps.Keys(c.BytesOutByBroker)))
}
