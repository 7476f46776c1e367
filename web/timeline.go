package web

import (
	"cmp"

	"github.com/a-h/templ"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/query"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/table"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

func (s *server) timeline(r *request) (ui.Page, error) {
	listing, err := table.ParseListing(r.URL, "")
	by, kinds, kindErr := r.kindFilter(query.EventKinds)
	err = cmp.Or(err, kindErr, r.readWindow(query.LastDay))
	if err != nil {
		return ui.Page{}, err
	}
	events := &view.Events{Listing: listing}
	if err := s.readEvents(r, events, history.EventQuery{}, by); err != nil {
		return ui.Page{}, err
	}

	answer := summary.Answer{Text: human.Count(events.Total, "change") + " recorded", Detail: format.TimeRange(r.Window.Range, r.Zone()) + "."}
	if events.Search != "" {
		answer.Text = human.Count(events.Total, "change") + format.Verb(events.Total, " matches", " match") + " the search"
	}
	if events.Truncated {
		answer.Text = "At least " + answer.Text
	}
	const note = "Rebalances, offset resets, leader and coordinator moves, topic changes and traffic jumps."
	return ui.Page{Answer: answer, HasRange: true, Body: templ.Join(ui.Choices("Kind", kinds), view.Timeline(r.Scope, note, events))}, nil
}
