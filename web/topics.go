package web

import (
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

func topics(r *request) (ui.Page, error) {
	if r.Team != "" && len(r.Cluster.Topics) == 0 {
		return ui.Page{Answer: summary.NoneOfTeam(r.Team, "topic")}, nil
	}
	return ui.Page{Answer: summary.Topics(r.Cluster), Body: ui.Table("Topics", "Faults first, then the busiest.", view.TopicTable(r.Scope))}, nil
}
