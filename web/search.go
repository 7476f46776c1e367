package web

import (
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

// search covers the whole cluster, whichever team is chosen.
func search(r *request) (ui.Page, error) {
	t := view.SearchTable(r.Scope)
	answer := summary.Answer{Text: "Find anything by its name", Detail: "A group, topic, client, host, pod, broker or team, or any part of one."}
	if t.Search != "" {
		answer.Text = human.Count(t.Total, "result") + " for “" + t.Search + "”"
	}
	return ui.Page{Answer: answer, Body: ui.Table("Results", "", t)}, nil
}
