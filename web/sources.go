package web

import (
	"github.com/rackpulse/rackpulse/web/internal/answer"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

func sources(r *request) (ui.Page, error) {
	unmatched, err := view.UnmatchedTable(r.Scope).Apply(r.URL, r.Cluster.Unmatched)
	return ui.Page{Answer: answer.Sources(r.Cluster), Body: view.SourcesPage(r.Scope, unmatched)}, err
}
