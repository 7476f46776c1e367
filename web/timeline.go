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
	by, kinds, kindErr := r.filter(query.EventKinds)
	if err = cmp.Or(err, kindErr, r.readWindow(query.LastDay)); err != nil {
		return ui.Page{}, err
	}
	events := &view.Events{Listing: listing}
	if err := s.readEvents(r, events, history.EventQuery{}, by); err != nil {
		return ui.Page{}, err
	}

	reply := summary.Answer{Text: human.Count(events.Total, "change") + " recorded", Detail: format.Span(r.Window.Range, r.Zone()) + "."}
	if events.Search != "" {
		reply.Text = human.Count(events.Total, "change") + format.Verb(events.Total, " matches", " match") + " the search"
	}
	if events.Truncated {
		reply.Text = "At least " + reply.Text
	}
	const note = "Rebalances, offset resets, leader and coordinator moves, topic changes and traffic jumps."
	return ui.Page{Answer: reply, Ranged: true, Body: templ.Join(ui.Choices("Kind", kinds), view.Timeline(r.Scope, note, events))}, nil
}
