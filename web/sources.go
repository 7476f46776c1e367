package web

import (
	"cmp"

	"github.com/rackpulse/rackpulse/internal/setup"
	"github.com/rackpulse/rackpulse/web/internal/query"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

func sources(r *request) (ui.Page, error) {
	c := r.Cluster
	v := &view.Sources{Site: setup.SiteOf(r.Whole, query.BaseURL(r.http)), Coverage: setup.CoverageOf(c)}
	var errs [4]error
	v.Gaps, errs[0] = view.GapTable(r.Scope).Apply(r.URL, v.Coverage.Gaps)
	v.Feeds, errs[1] = view.FeedTable(r.Scope).Apply(r.URL, c.Feeds)
	v.Unmatched, errs[2] = view.UnmatchedTable(r.Scope).Apply(r.URL, c.Unmatched)
	v.Gateways, errs[3] = view.GatewayTable().Apply(r.URL, setup.Gateways(c))
	return ui.Page{Answer: summary.Sources(c, v.Coverage.Share), Body: view.SourcesPage(r.Scope, v)}, cmp.Or(errs[:]...)
}
