package web

import (
	"github.com/rackpulse/rackpulse/internal/report"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

func (s *server) reportArchive(r *request) (ui.Page, error) {
	entries, err := s.Reports.Reports(r.context(), r.Cluster.Name)
	if err != nil {
		return ui.Page{}, err
	}
	priceWarning := report.PriceOf(s.Reports.PriceFor(r.Whole)).Warning()
	page := ui.Page{
		Answer:  summary.Answer{Text: "No week has been issued yet", Detail: "A report is issued " + s.Reports.Schedule.String() + "."},
		Actions: view.ReportActions(r.Scope, len(entries) > 0),
		Body:    view.ReportsPage(r.Scope, entries, s.Reports.Schedule.SoFar(r.Now), priceWarning),
	}
	if len(entries) > 0 {
		page.Answer.Text = view.LatestReport(&entries[0])
	}
	return page, nil
}
