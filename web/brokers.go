package web

import (
	"github.com/rackpulse/rackpulse/web/internal/answer"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

func brokers(r *request) (ui.Page, error) {
	t, err := view.BrokerTable().Apply(r.URL, r.Cluster.Brokers)
	return ui.Page{Answer: answer.Brokers(r.Cluster), Body: view.BrokersPage(r.Scope, t)}, err
}
