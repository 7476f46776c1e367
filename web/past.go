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
	chartMarks  = 200
)

// series reads some metrics of one subject over the page's range.
func (s *server) series(r *request, subject string, metrics ...history.Metric) ([]history.Series, error) {
	return s.Past.Series(r.context(), history.SeriesQuery{
		Cluster: r.Cluster.Name, Subject: subject, Metrics: metrics, Range: r.Window.Range, MaxPoints: chartPoints,
	})
}

// history is series for a page that can do without them.
func (s *server) history(r *request, subject string, metrics ...history.Metric) view.History {
	series, err := s.series(r, subject, metrics...)
	s.tolerate(r, err)
	return view.History{Range: r.Window.Range, Series: series}
}

// readPage reads the page of a stored list that l asks for, or the last one.
func readPage[T any](l *table.Listing, read func(history.Page) (query.Filtered[T], error)) ([]T, bool, error) {
	found, err := read(l.Page())
	if err == nil && l.SetTotal(found.Total) {
		found, err = read(l.Page())
	}
	return found.Items, found.Truncated, err
}

// readEvents fills in one page of the changes that q and by select in the page's range.
func (s *server) readEvents(r *request, events *view.Events, q history.EventQuery, by query.Filter) (err error) {
	q.Cluster, q.Range, q.Search = r.Cluster.Name, r.Window.Range, events.Search
	events.Items, events.Truncated, err = readPage(&events.Listing, func(page history.Page) (query.Filtered[insight.Event], error) {
		q.Page = page
		return by.Events(r.context(), s.Past, q)
	})
	return err
}

// changes is the timeline at the foot of a page. Only a bad parameter fails it.
func (s *server) changes(r *request, q history.EventQuery) (*view.Events, error) {
	listing, err := table.ParseListing(r.URL, "changes")
	if err != nil {
		return nil, err
	}
	events := &view.Events{Listing: listing}
	s.tolerate(r, s.readEvents(r, events, q, query.Filter{}))
	return events, nil
}

// marks reads the changes to draw on a group's charts.
func (s *server) marks(r *request, group string, over history.Range) []insight.Event {
	events, _, err := s.Past.Events(r.context(), history.EventQuery{
		Cluster: r.Cluster.Name, Range: over, Group: group, Page: history.Page{Limit: chartMarks},
	})
	s.tolerate(r, err)
	return events
}
