package web

import (
	"cmp"

	"github.com/rackpulse/rackpulse/internal/unlock"
	"github.com/rackpulse/rackpulse/web/internal/answer"
	"github.com/rackpulse/rackpulse/web/internal/query"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

func sources(r *request) (ui.Page, error) {
	c := r.Cluster
	v := &view.Sources{Site: unlock.SiteOf(r.Whole, query.Origin(r.http)), Coverage: unlock.CoverageOf(c)}
	var errs [4]error
	v.Gaps, errs[0] = view.GapTable(r.Scope).Apply(r.URL, v.Coverage.Gaps)
	v.Feeds, errs[1] = view.FeedTable(r.Scope).Apply(r.URL, c.Feeds)
	v.Unmatched, errs[2] = view.UnmatchedTable(r.Scope).Apply(r.URL, c.Unmatched)
	v.Gateways, errs[3] = view.GatewayTable().Apply(r.URL, unlock.Gateways(c))
	return ui.Page{Answer: answer.Sources(c, v.Coverage.Share), Body: view.SourcesPage(r.Scope, v)}, cmp.Or(errs[:]...)
}
