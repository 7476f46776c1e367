package web

import (
	"github.com/rackpulse/rackpulse/web/internal/answer"
	"github.com/rackpulse/rackpulse/web/internal/owner"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

func teams(r *request) (ui.Page, error) {
	standings := owner.Standings(r.Whole)
	page := ui.Page{Answer: answer.Teams(standings)}
	if len(standings) == 0 {
		return page, nil
	}
	t, err := view.TeamTable(r.Scope).Apply(r.URL, standings)
	page.Body = ui.Table("Teams", "Worst first. Each leads to its own dashboard; what no pattern matches is unattributed.", t)
	return page, err
}
