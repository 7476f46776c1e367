package web

import (
	"cmp"

	"github.com/a-h/templ"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/query"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

func (s *server) timeline(r *request) (ui.Page, error) {
	by, kinds, err := r.kindFilter(query.EventKinds)
	if err := cmp.Or(err, r.readWindow(query.LastDay)); err != nil {
		return ui.Page{}, err
	}
	events, err := s.events(r, "", history.EventQuery{}, by)
	if err != nil {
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
