package web

import (
	"slices"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/query"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

func producers(r *request) (ui.Page, error) {
	page := ui.Page{Answer: summary.Producers(r.Cluster)}
	if len(r.Cluster.Producers) == 0 {
		page.Body = ui.LinkButton("Go to data sources", r.SectionLink(ui.Sources))
		return page, nil
	}
	t, err := view.ProducerTable(r.Scope).Apply(r.URL, r.Cluster.Producers)
	page.Body = ui.Table("Producers", "As they report themselves. Those with a problem first, then the smallest batches.", t)
	return page, err
}

func producer(r *request) (ui.Page, error) {
	values := r.URL.Query()
	if !values.Has("id") {
		return ui.Page{}, &query.Error{Name: "id", Want: "given"}
	}
	id, source := values.Get("id"), values.Get("source")
	i := slices.IndexFunc(r.Whole.Producers, func(c cluster.Client) bool { return c.ID == id && c.Source == source })
	if i < 0 {
		return ui.Page{}, &notFoundError{"There is no producer " + format.Name(id), "Its source may have gone quiet. A producer is listed only while its metrics arrive."}
	}
	c := &r.Whole.Producers[i]
	sent, err := view.BrokerBytesTable(r.Scope, c).Apply(r.URL, view.BytesByBroker(c))
	return ui.Page{Subject: summary.ClientName(c), Answer: summary.Producer(c, r.Whole.ProblemsOf(c)), Body: view.ProducerPage(r.Scope, c, sent)}, err
}
