package web

import (
	"github.com/a-h/templ"

	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

func coordinators(r *request) (ui.Page, error) {
	note := "A coordinator takes its groups' heartbeats and commits."
	if r.Team != "" {
		note += " Its load, and the answer above, count every team's."
	}
	body := ui.Table("Load on each coordinator", note, view.CoordinatorTable(r.Scope))

	rows := groupsWhere(r.Cluster, func(g *insight.Group) bool { return g.Severity.NeedsAttention() })
	if len(rows) > 0 {
		body = templ.Join(body, ui.Table("Groups in trouble", "", view.TroubledGroupTable(r.Scope, rows)))
	}
	return ui.Page{Answer: summary.Coordinators(r.Whole), Body: body}, nil
}
