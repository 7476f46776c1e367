package web

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/answer"
	"github.com/rackpulse/rackpulse/web/internal/query"
	"github.com/rackpulse/rackpulse/web/internal/table"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

func (s *server) triage(r *request) (ui.Page, error) {
	openListing, openErr := table.ParseListing(r.URL, "")
	endedListing, endedErr := table.ParseListing(r.URL, "ended")
	if err := cmp.Or(r.readWindow(query.LastWeek), openErr, endedErr); err != nil {
		return ui.Page{}, err
	}

	open := &view.Findings{Listing: openListing}
	needle := strings.ToLower(open.Search)
	matches := slices.DeleteFunc(slices.Clone(r.Cluster.Findings), func(f insight.Finding) bool {
		return !strings.Contains(strings.ToLower(f.Title+"\n"+f.Summary), needle)
	})
	open.SetTotal(len(matches))
	_, last := open.Shown()
	open.Items = matches[open.Page().Offset:last]

	ended := &view.Findings{Listing: endedListing}
	var err error
	ended.Items, err = readPage(&ended.Listing, func(page history.Page) ([]insight.Finding, int, error) {
		return s.Past.Findings(r.context(), history.FindingQuery{
			Cluster: r.Cluster.Name, Range: r.Window.Range, Search: ended.Search, EndedOnly: true, Page: page,
		})
	})
	s.tolerate(r, err)

	return ui.Page{Answer: answer.Triage(r.Cluster), Ranged: true, Body: view.Triage(r.Scope, open, ended)}, nil
}
