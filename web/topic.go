package web

import (
	"cmp"
	"slices"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

func (s *server) topic(r *request) (ui.Page, error) {
	t, err := namedTopic(r)
	if err != nil {
		return ui.Page{}, err
	}
	name := t.Name

	rows := groupsWhere(r.Whole, func(g *insight.Group) bool {
		_, reads := slices.BinarySearch(t.Groups, g.Name)
		return reads
	})
	readers, readersErr := view.GroupTable(r.Scope, "groups").ApplyTo(r.URL, rows)
	placement, placementErr := view.PlacementTable(r.Cluster).Apply(r.URL, t.Partitions)
	events, eventsErr := s.pageEvents(r, history.EventQuery{Topics: []string{name}})
	if err := cmp.Or(readersErr, placementErr, eventsErr); err != nil {
		return ui.Page{}, err
	}
	v := &view.Topic{Topic: t, Placement: placement, Readers: readers, Events: events}
	v.History = s.history(r, name, history.TopicProduceRate, history.TopicByteRate)

	return ui.Page{Subject: name, Answer: summary.Topic(t), HasRange: true, Body: view.TopicPage(r.Scope, v)}, nil
}

func namedTopic(r *request) (*insight.Topic, error) {
	name, err := subjectName(r)
	if err != nil {
		return nil, err
	}
	t := r.Whole.Topic(name)
	if t == nil {
		return nil, &notFoundError{"There is no topic " + format.Name(name), "It may have been deleted, or these credentials may not describe it."}
	}
	return t, nil
}
