package web

import (
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

func brokers(r *request) (ui.Page, error) {
	return ui.Page{Answer: summary.Brokers(r.Cluster), Body: view.BrokersPage(r.Scope)}, nil
}
