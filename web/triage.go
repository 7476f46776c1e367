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
	openListing, openErr := table.ParseListing(r.URL, "")
	endedListing, endedErr := table.ParseListing(r.URL, "ended")
	by, kinds, kindErr := r.kindFilter(query.FindingKinds)
	if err := cmp.Or(r.readWindow(query.LastWeek), openErr, endedErr, kindErr); err != nil {
		return ui.Page{}, err
	}

	for i := range kinds {
		kinds[i].Link += "#" + endedListing.Anchor()
	}

	open := &view.Findings{Listing: openListing}
	open.Items = table.SearchPage(&open.Listing, r.Cluster.Findings, func(f insight.Finding) string { return f.Title + "\n" + f.Summary })

	ended := &view.Findings{Listing: endedListing}
	var err error
	ended.Items, ended.Truncated, err = readPage(&ended.Listing, func(page history.Page) (query.Filtered[insight.Finding], error) {
		return by.Findings(r.context(), s.Past, history.FindingQuery{
			Cluster: r.Cluster.Name, Range: r.Window.Range, Search: ended.Search, EndedOnly: true, Page: page,
		})
	})
	s.checkHistory(r, err)

	return ui.Page{Answer: summary.Triage(r.Cluster), HasRange: true, Body: view.Triage(r.Scope, open, ended, kinds)}, nil
}
