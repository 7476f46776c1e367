package web

import (
	"cmp"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/web/internal/answer"
	"github.com/rackpulse/rackpulse/web/internal/query"
	"github.com/rackpulse/rackpulse/web/internal/spell"
	"github.com/rackpulse/rackpulse/web/internal/table"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

func (s *server) timeline(r *request) (ui.Page, error) {
	listing, err := table.ParseListing(r.URL, "")
	if err = cmp.Or(err, r.readWindow(query.LastDay)); err != nil {
		return ui.Page{}, err
	}
	events := &view.Events{Listing: listing}
	if err := s.readEvents(r, events, history.EventQuery{}); err != nil {
		return ui.Page{}, err
	}

	reply := answer.Answer{Text: human.Count(events.Total, "change") + " recorded", Detail: spell.Span(r.Window.Range) + "."}
	if events.Search != "" {
		reply.Text = human.Count(events.Total, "change") + spell.Verb(events.Total, " matches", " match") + " the search"
	}
	const note = "Rebalances, offset resets, leader and coordinator moves, topic changes and traffic jumps."
	return ui.Page{Answer: reply, Ranged: true, Body: view.Timeline(r.Scope, note, events)}, nil
}
