package web

import (
	"cmp"

	"github.com/rackpulse/rackpulse/web/internal/answer"
	"github.com/rackpulse/rackpulse/web/internal/query"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

var costRange = query.LastDay

func (s *server) cost(r *request) (ui.Page, error) {
	if err := r.readWindow(costRange); err != nil {
		return ui.Page{}, err
	}
	traffic, err := s.Past.Traffic(r.context(), r.Cluster.Name, r.Window.Range)
	if err != nil {
		return ui.Page{}, err
	}
	costs := answer.NewCosts(traffic, s.Price)
	page := ui.Page{Answer: costs.Answer(), Ranged: true}
	if len(traffic.Routes) == 0 {
		return page, nil
	}

	byGroup, groupErr := view.CostTable(costs, "group", r.GroupLink).Apply(r.URL, costs.Groups)
	byTopic, topicErr := view.CostTable(costs, "topic", r.TopicLink).Apply(r.URL, costs.Topics)
	page.Body = view.CostPage(r.Scope, &view.Cost{Costs: costs, ByGroup: byGroup, ByTopic: byTopic})
	return page, cmp.Or(groupErr, topicErr)
}
