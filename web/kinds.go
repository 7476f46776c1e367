package web

import (
	"slices"
	"strings"

	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/query"
	"github.com/rackpulse/rackpulse/web/internal/ui"
)

// filter reads which of some kinds the URL asks for, and offers the others.
func (r *request) filter(kinds []string) (query.Filter, []ui.Choice, error) {
	chosen := r.URL.Query().Get("kind")
	if chosen != "" && !slices.Contains(kinds, chosen) {
		return query.Filter{}, nil, &query.Error{Name: "kind", Value: chosen, Want: "one of " + strings.Join(kinds, ", ")}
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
