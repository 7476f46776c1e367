package web

import (
	"cmp"

	"github.com/a-h/templ"

	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

func coordinators(r *request) (ui.Page, error) {
	load, loadErr := view.CoordinatorTable(r.Scope).Apply(r.URL, r.Cluster.Brokers)
	note := "A coordinator takes its groups' heartbeats and commits."
	if r.Team != "" {
		note += " Its load, and the answer above, count every team's."
	}
	body := ui.Table("Load on each coordinator", note, load)

	rows := groupsWhere(r.Cluster, func(g *insight.Group) bool { return g.Severity.NeedsAttention() })
	troubled, troubledErr := view.TroubledGroupTable(r.Scope).ApplyTo(r.URL, rows)
	if len(rows) > 0 {
		body = templ.Join(body, ui.Table("Groups in trouble", "", troubled))
	}
	return ui.Page{Answer: summary.Coordinators(r.Whole), Body: body}, cmp.Or(loadErr, troubledErr)
}
