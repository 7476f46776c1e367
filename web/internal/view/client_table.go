package view

import (
	"time"

	"github.com/a-h/templ"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/web/internal/spell"
	"github.com/rackpulse/rackpulse/web/internal/table"
	"github.com/rackpulse/rackpulse/web/internal/ui"
)

type client = cluster.Client

// ProducerTable lists what producers say of their own batching.
func ProducerTable(s *ui.Scope) table.Spec[cluster.Client] {
	return clientTable(s, "producer",
		reported("Batch size", func(c *client) cluster.Maybe[float64] { return c.BatchBytesAvg }, human.Bytes),
		reported("Records a request", func(c *client) cluster.Maybe[float64] { return c.RecordsPerRequest }, human.Number),
		reported("Queue time", func(c *client) cluster.Maybe[time.Duration] { return c.QueueTimeAvg }, human.Duration),
		reported("Compressed to", func(c *client) cluster.Maybe[float64] { return c.CompressionRatio }, human.Percent))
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
		Text:  func(c *client) string { return c.ID },
		Cell:  func(c *client) templ.Component { return ui.Noted(ui.Name(c.ID, ""), c.Source) },
	}}, metrics...)
	return table.Spec[client]{
		ID:      noun + "s",
		Noun:    noun,
		Columns: append(columns, agoColumn("Read", s.Now, func(c *client) time.Time { return c.At })),
		Words:   func(c *client) []string { return append([]string{c.Source}, c.Hosts...) },
	}
}

func reported[N number](title string, metric func(*client) cluster.Maybe[N], format func(N) string) table.Column[client] {
	return figureColumn(title, func(c *client) cluster.Figure[N] {
		return spell.Observed(metric(c), "the client's own metric", "the client does not export this metric")
	}, format)
}
