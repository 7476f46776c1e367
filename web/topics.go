package web

import (
	"slices"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/query"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

func topics(r *request) (ui.Page, error) {
	if r.Team != "" && len(r.Cluster.Topics) == 0 {
		return ui.Page{Answer: summary.NoneOfTeam(r.Team, "topic")}, nil
	}
	return ui.Page{Answer: summary.Topics(r.Cluster), Body: ui.Table("Topics", "Topics with a problem first, then the busiest.", view.TopicTable(r.Scope))}, nil
}

func (s *server) topic(r *request) (ui.Page, error) {
	t, err := namedTopic(r)
	if err != nil {
		return ui.Page{}, err
	}
	readers := groupsWhere(r.Whole, func(g *insight.Group) bool {
		_, reads := slices.BinarySearch(t.Groups, g.Name)
		return reads
	})
	events, err := s.events(r, "changes", history.EventQuery{Topics: []string{t.Name}}, query.Filter{})
	s.checkHistory(r, err)
	charts := s.history(r, t.Name, history.TopicProduceRate, history.TopicByteRate)
	return ui.Page{
		Subject: t.Name, Answer: summary.Topic(t), HasRange: true, Present: "The charts and changes show the chosen range. Everything else shows the present.",
		Body: view.TopicPage(r.Scope, t, readers, charts, events),
	}, nil
}

func namedTopic(r *request) (*insight.Topic, error) {
	name, err := r.required("name")
	if err != nil {
		return nil, err
	}
	t := r.Whole.Topic(name)
	if t == nil {
		return nil, &notFoundError{"There is no topic " + format.Name(name), "It may have been deleted, or Rackpulse may not be allowed to describe it."}
	}
	return t, nil
}
