package web

import (
	"github.com/go-chi/chi/v5"

	"github.com/rackpulse/rackpulse/internal/report"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

var reportsSection = ui.Reports

type reportPages struct {
	*server
	desk *report.Generator
}

// reportRoutes adds the archive and its reports to a cluster's routes.
func (s *server) reportRoutes(r chi.Router, desk *report.Generator) {
	if desk == nil {
		return
	}
	pages := reportPages{s, desk}
	r.Get(reportsSection.Path, s.page(in(reportsSection, pages.archive)))
	r.Get(reportsSection.Path+"/{which}", pages.report)
}

func (p reportPages) archive(r *request) (ui.Page, error) {
	entries, err := p.desk.Reports(r.context(), r.Cluster.Name)
	if err != nil {
		return ui.Page{}, err
	}
	archive := &view.ReportArchive{
		Path:     reportsPath(r.Cluster.Name),
		ThisWeek: p.desk.Schedule.SoFar(r.Now),
		Warning:  report.PriceOf(p.desk.PriceFor(r.Whole)).Warning(),
	}
	page := ui.Page{
		Answer:  summary.Answer{Text: "No week has been issued yet", Detail: "A report is issued " + p.desk.Schedule.String() + "."},
		Actions: view.ReportActions(r.Scope, archive, len(entries) > 0),
		Body:    view.ReportsPage(r.Scope, archive),
	}
	if len(entries) > 0 {
		page.Answer.Text = view.LatestReport(&entries[0])
	}
	archive.Table, err = view.ReportTable(r.Cluster.Name).Apply(r.URL, entries)
	return page, err
}
