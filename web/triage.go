package web

import (
	"cmp"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/query"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/table"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

func (s *server) triage(r *request) (ui.Page, error) {
	by, kinds, err := r.kindFilter(query.FindingKinds)
	if err := cmp.Or(r.readWindow(query.LastWeek), err); err != nil {
		return ui.Page{}, err
	}
	open := table.Search(r.URL, "", r.Cluster.Findings, func(f insight.Finding) string { return f.Title + "\n" + f.Summary })
	ended, err := table.Read(r.URL, "ended", func(search string, page history.Page) (query.Filtered[insight.Finding], error) {
		return by.Findings(r.context(), s.Past, history.FindingQuery{
			Cluster: r.Cluster.Name, Range: r.Window.Range, Search: search, EndedOnly: true, Page: page,
		})
	})
	s.checkHistory(r, err)
	for i := range kinds {
		kinds[i].Link += "#" + ended.Anchor()
	}
	return ui.Page{Answer: summary.Triage(r.Cluster), HasRange: true, Body: view.Triage(r.Scope, open, ended, kinds)}, nil
}
