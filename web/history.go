package web

import (
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/query"
	"github.com/rackpulse/rackpulse/web/internal/table"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

const (
	chartPoints = 360
	chartSeries = 64 // of one metric; a heat map draws fewer
	chartMarks  = 200
)

// series reads some metrics of one subject over the page's range.
func (s *server) series(r *request, subject string, metrics ...history.Metric) ([]history.Series, error) {
	return s.Past.Series(r.context(), history.SeriesQuery{
		Cluster: r.Cluster.Name, Subject: subject, Metrics: metrics, Range: r.Window.Range, MaxPoints: chartPoints, Highest: chartSeries,
	})
}

// history is like series, but an error only adds a banner to the page.
func (s *server) history(r *request, subject string, metrics ...history.Metric) view.History {
	series, err := s.series(r, subject, metrics...)
	s.checkHistory(r, err)
	return view.NewHistory(r.Window, series)
}

// events reads one page of the changes that q and by select in the page's range. id is
// that of the list.
func (s *server) events(r *request, id string, q history.EventQuery, by query.Filter) (*table.List[insight.Event], error) {
	return table.Read(r.URL, id, func(search string, page history.Page) (query.Filtered[insight.Event], error) {
		q.Cluster, q.Range, q.Search, q.Page = r.Cluster.Name, r.Window.Range, search, page
		return by.Events(r.context(), s.Past, q)
	})
}

// chartEvents reads the events to mark on a group's charts.
func (s *server) chartEvents(r *request, group string, over history.Range) []insight.Event {
	events, _, err := s.Past.Events(r.context(), history.EventQuery{
		Cluster: r.Cluster.Name, Range: over, Group: group, Page: history.Page{Limit: chartMarks},
	})
	s.checkHistory(r, err)
	return events
}

// pastMembers reads the latest members that were in a group during a range and have left,
// and counts them all.
func (s *server) pastMembers(r *request, group string, over history.Range) ([]history.Membership, int) {
	members, total, err := s.Past.PastMemberships(r.context(), history.MembershipQuery{
		Cluster: r.Cluster.Name, Group: group, Range: over, Page: history.Page{Limit: view.MaxPastMembers},
	})
	s.checkHistory(r, err)
	return members, total
}
