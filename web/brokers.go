package web

import (
	"github.com/rackpulse/rackpulse/internal/analysis/placement"
	"github.com/rackpulse/rackpulse/web/internal/query"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

func brokers(r *request) (ui.Page, error) {
	return ui.Page{Answer: summary.Brokers(r.Cluster), Body: view.BrokersPage(r.Scope)}, nil
}

func (*server) placement(r *request) (ui.Page, error) {
	fault, err := oneOf(r, "fault", placement.Faults)
	if err != nil {
		return ui.Page{}, err
	}
	report := placement.Of(r.Whole, r.Team)
	p := &view.Placement{Report: &report, Fault: fault, LostZone: r.URL.Query().Get("zone")}
	if p.LostZone != "" && report.Zone(p.LostZone) < 0 {
		return ui.Page{}, &query.Error{Name: "zone", Value: p.LostZone, Want: "the rack of a broker"}
	}

	page := ui.Page{Answer: summary.Placement(&report)}
	if report.Total > 0 {
		page.Body = view.PlacementPage(r.Scope, p)
	}
	return page, nil
}
