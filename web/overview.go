package web

import (
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/web/internal/answer"
	"github.com/rackpulse/rackpulse/web/internal/query"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

func (s *server) overview(r *request) (ui.Page, error) {
	o := &view.Overview{History: s.history(r, "", history.ClusterLag, history.ClusterProduceRate)}

	// Unless a range was chosen, the cost is the one that its own page opens with.
	window, err := query.ParseWindow(r.URL.Query(), r.Now, costRange)
	if err != nil {
		return ui.Page{}, err
	}
	if traffic, err := s.Past.Traffic(r.context(), r.Cluster.Name, window.Range); s.tolerate(r, err) {
		o.Costs = answer.NewCosts(traffic, s.Price)
	}
	return ui.Page{Answer: answer.Groups(r.Cluster), Ranged: true, Body: view.OverviewPage(r.Scope, o)}, nil
}
