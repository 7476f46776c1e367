package web

import (
	"cmp"

	"github.com/a-h/templ"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/format"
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
	open := table.Search(r.URL, "", r.Cluster.Findings, r.SearchText)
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
	const note = "Rebalances, offset resets, leader and coordinator moves, topic changes, traffic jumps, and Kubernetes events such as rollouts and restarts."
	return ui.Page{Answer: answer, HasRange: true, Body: templ.Join(ui.Choices("Kind", kinds), view.Timeline(r.Scope, note, events))}, nil
}

// kindFilter reads the kind parameter. It returns the filter, and a link for each of kinds.
func (r *request) kindFilter(kinds []string) (query.Filter, []ui.Choice, error) {
	chosen, err := oneOf(r, "kind", kinds)
	if err != nil {
		return query.Filter{}, nil, err
	}
	choice := func(label, kind string) ui.Choice {
		link := query.With(r.URL, "kind", kind, "page", "", "ended-page", "")
		return ui.Choice{Label: label, Link: link, Chosen: kind == chosen, Uncounted: true}
	}
	choices := []ui.Choice{choice("All", "")}
	for _, kind := range kinds {
		choices = append(choices, choice(format.Label(kind), kind))
	}
	return query.Filter{View: r.View, Kind: chosen}, choices, nil
}
