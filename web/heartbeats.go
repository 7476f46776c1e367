package web

import (
	"github.com/a-h/templ"

	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

func heartbeats(r *request) (ui.Page, error) {
	rows := summary.Heartbeats.Groups(r.Cluster)
	answer := summary.Heartbeats.Headline(rows).Answer
	ages, departures := view.HeartbeatTable(r.Scope, rows), view.DepartureTable(r.Scope, true, r.Cluster.Groups...)
	return ui.Page{Answer: answer, Body: templ.Join(
		ui.Table("Heartbeat age against the session timeout", "Each group's worst member. Without client metrics, membership gives only a bound (≤).", ages),
		ui.Table("Departures", "Of the last hour. Kafka tells the real cause only to its own log.", departures),
	)}, nil
}
