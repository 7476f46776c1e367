package web

import (
	"fmt"
	"slices"

	"github.com/rackpulse/rackpulse/internal/analysis/placement"
	"github.com/rackpulse/rackpulse/web/internal/query"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

func (*server) placement(r *request) (ui.Page, error) {
	values := r.URL.Query()
	report := placement.Of(r.Whole, r.Team)
	p := &view.Placement{Report: &report, Fault: placement.Fault(values.Get("fault")), LostZone: values.Get("zone")}
	if p.Fault != "" && !slices.Contains(placement.Faults, p.Fault) {
		return ui.Page{}, &query.Error{Name: "fault", Value: string(p.Fault), Want: fmt.Sprintf("one of %s", placement.Faults)}
	}
	if p.LostZone != "" && report.Zone(p.LostZone) < 0 {
		return ui.Page{}, &query.Error{Name: "zone", Value: p.LostZone, Want: "the rack of a broker"}
	}

	page := ui.Page{Answer: summary.Placement(&report)}
	if report.Total == 0 {
		return page, nil
	}
	var err error
	p.Table, err = view.AtRiskTable(r.Scope, &report).Apply(r.URL, report.Select(p.Fault, p.LostZone))
	page.Body = view.PlacementPage(r.Scope, p)
	return page, err
}
