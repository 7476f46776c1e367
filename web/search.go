package web

import (
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

// search looks through the whole cluster, whichever team is chosen: whoever types
// a name wants it found.
func search(r *request) (ui.Page, error) {
	t, err := view.SearchTable(r.Scope).Apply(r.URL, view.Findable(r.Scope))
	if err != nil {
		return ui.Page{}, err
	}
	reply := summary.Answer{Text: "Find anything by its name", Detail: "A group, topic, client, host, pod, broker or team, or any part of one."}
	if t.Search != "" {
		reply.Text = human.Count(t.Total, "result") + " for “" + t.Search + "”"
	}
	return ui.Page{Answer: reply, Body: ui.Table("Results", "", t)}, nil
}
