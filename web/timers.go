package web

import (
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/timermap"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

// timers returns the handler of Heartbeats or Poll gaps: of all groups, or of the members of one.
func (s *server) timers(kind summary.TimerKind) handler {
	return func(r *request) (ui.Page, error) {
		q := timerQuery(r, kind)
		page := ui.Page{HasRange: true, Past: q.Ended}
		if values := r.URL.Query(); values.Has(view.TimerGroupParam) {
			page.Subject = values.Get(view.TimerGroupParam)
			m, err := timermap.LoadGroup(r.context(), s.Past, q, page.Subject)
			s.checkHistory(r, err)
			page.Answer, page.Actions, page.Body = m.Answer(page.Subject, r.Now), view.TimerActions(r.Scope, page.Subject), view.TimerGroupPage(r.Scope, m)
			return page, nil
		}

		m, err := timermap.Load(r.context(), s.Past, q)
		groups := view.NewTimerMap(r.Scope, m)
		if s.checkHistory(r, err) {
			s.checkHistory(r, m.LoadCells(r.context(), s.Past, groups.Shown))
		}
		page.Answer, page.Actions, page.Body = m.Headline().Answer, view.TimerActions(r.Scope, ""), view.TimerPage(r.Scope, groups)
		return page, nil
	}
}

func timerQuery(r *request, kind summary.TimerKind) timermap.Query {
	return timermap.Query{Kind: kind, View: r.View, Range: r.Window.Range, Ended: r.Window.Past(r.Now)}
}

// timerMaps reads the totals of both timers, for the tiles of a past range.
func (s *server) timerMaps(r *request) (maps []*timermap.Map) {
	for _, kind := range []summary.TimerKind{summary.Heartbeats, summary.Polls} {
		m, err := timermap.Load(r.context(), s.Past, timerQuery(r, kind))
		if s.checkHistory(r, err) {
			maps = append(maps, m)
		}
	}
	return maps
}
