package web

import (
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

func teams(r *request) (ui.Page, error) {
	summaries := summary.AllTeams(r.Whole)
	page := ui.Page{Answer: summary.Teams(summaries)}
	if len(summaries) > 0 {
		page.Body = ui.Table("Teams", "Worst first. Each leads to its own dashboard; what no pattern matches is unattributed.", view.TeamTable(r.Scope, summaries))
	}
	return page, nil
}
