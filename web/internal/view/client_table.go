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

// ProducerTable lists what producers say of their own batching.
func ProducerTable(s *ui.Scope) table.Spec[cluster.Client] {
	spec := clientTable(s, "producer",
		reported("Batch size", func(c *client) cluster.Maybe[float64] { return c.BatchBytesAvg }, human.Bytes),
		reported("Records a request", func(c *client) cluster.Maybe[float64] { return c.RecordsPerRequest }, human.Number),
		reported("Queue time", func(c *client) cluster.Maybe[time.Duration] { return c.QueueTimeAvg }, human.Duration),
		reported("Compressed to", func(c *client) cluster.Maybe[float64] { return c.CompressionRatio }, human.Percent),
		reported("Buffer used", func(c *client) cluster.Maybe[float64] { return c.BufferUsed }, human.Percent))
	spec.Columns[0].Cell = func(c *client) templ.Component {
		return ui.Noted(causedName(summary.ClientName(c), s.Keep(link.Producer(s.Cluster.Name, c.Source, c.ID)), s.Whole.ProblemsOf(c)), clientNote(c))
	}
	trouble := func(c *client) format.Status { return summary.ToneOfProblems(s.Whole.ProblemsOf(c)) }
	size := func(c *client) float64 { return cmp.Or(c.BatchBytesAvg.Value, math.Inf(1)) }
	spec.Order = func(a, b *client) int {
		return cmp.Or(cmp.Compare(trouble(b), trouble(a)), cmp.Compare(size(a), size(b)))
	}
	spec.Calm, spec.CalmAs = func(c *client) bool { return trouble(c) == format.Plain }, "with no sign of trouble"
	return spec
}

// UnmatchedTable lists consumers whose metrics fit no single member.
func UnmatchedTable(s *ui.Scope) table.Spec[cluster.Client] {
	return clientTable(s, "client",
		reported("Heartbeat age", func(c *client) cluster.Maybe[time.Duration] { return c.LastHeartbeat }, human.Duration),
		reported("Gap now", func(c *client) cluster.Maybe[time.Duration] { return c.LastPoll }, human.Duration),
		reported("Worst poll gap", func(c *client) cluster.Maybe[time.Duration] { return c.PollGapMax }, human.Duration))
}

func clientTable(s *ui.Scope, noun string, metrics ...table.Column[client]) table.Spec[client] {
	columns := append([]table.Column[client]{{
		Title: "Client",
		Text:  summary.ClientName,
		Cell:  func(c *client) templ.Component { return ui.Noted(ui.Name(summary.ClientName(c), ""), clientNote(c)) },
	}}, metrics...)
	columns = append(columns, agoColumn("Last read", s.Now, func(c *client) time.Time { return c.At }))
	return table.Spec[client]{
		ID:      noun + "s",
		Noun:    noun,
		Columns: withTeam(s, func(c *client) string { return s.Whole.TeamOfClient(c) }, columns),
		Words: func(c *client) []string {
			return append([]string{c.Source, c.Group, c.Labels.PodName(), c.Labels.Zone}, c.Hosts...)
		},
	}
}

// clientNote tells apart clients that share an id. The source of one that pushes is
// a random instance id, which tells a reader less than its address.
func clientNote(c *client) string {
	if len(c.Hosts) > 0 && !strings.Contains(c.Source, "://") {
		return cmp.Or(c.Labels.PodName(), c.Hosts[0])
	}
	return cmp.Or(c.Labels.PodName(), c.Source)
}

func reported[N number](title string, metric func(*client) cluster.Maybe[N], format func(N) string) table.Column[client] {
	return figureColumn(title, func(c *client) cluster.Figure[N] { return ownMetric(metric(c)) }, format)
}

func ownMetric[N number](metric cluster.Maybe[N]) cluster.Figure[N] {
	return format.Observed(metric, "the client's own metric", "the client reports no value")
}

// Sent is the wire bytes that a producer has sent to one broker.
type Sent struct {
	Broker int32
	Bytes  int64
}

// SentBy lists a producer's bytes by broker id.
func SentBy(c *cluster.Client) []Sent {
	var all []Sent
	for _, id := range slices.Sorted(maps.Keys(c.BytesOutByBroker)) {
		all = append(all, Sent{id, c.BytesOutByBroker[id]})
	}
	return all
}

// SentTable shows where a producer's bytes go.
func SentTable(s *ui.Scope, c *cluster.Client) table.Spec[Sent] {
	var total float64
	for _, bytes := range c.BytesOutByBroker {
		total += float64(bytes)
	}
	sent := figureColumn("Sent", func(b *Sent) cluster.Figure[int64] { return ownMetric(cluster.Some(b.Bytes)) }, format.Bytes)
	figure := sent.Cell
	sent.Cell = func(b *Sent) templ.Component { return share(figure(b), float64(b.Bytes), total) }
	return table.Spec[Sent]{
		Noun: "broker",
		Columns: []table.Column[Sent]{
			nameColumn("Broker", func(b *Sent) string { return format.Broker(b.Broker) }, noLink),
			wordColumn("Zone", func(b *Sent) cluster.Figure[string] {
				if broker := s.Whole.Broker(b.Broker); broker != nil && broker.Rack != "" {
					return cluster.Measure(broker.Rack, "broker.rack")
				}
				return cluster.Missing[string]("the broker is not listed, or has no broker.rack")
			}),
			sent,
		},
	}
}
