package web

import (
	"slices"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/web/internal/format"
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
	t := view.ProducerTable(r.Scope, r.Cluster.Producers)
	page.Body = ui.Table("Producers", "As they report themselves. Those with a problem first, then the smallest batches.", t)
	return page, nil
}

func producer(r *request) (ui.Page, error) {
	id, err := r.required("id")
	if err != nil {
		return ui.Page{}, err
	}
	source := r.URL.Query().Get("source")
	i := slices.IndexFunc(r.Whole.Producers, func(c cluster.Client) bool { return c.ID == id && c.Source == source })
	if i < 0 {
		return ui.Page{}, &notFoundError{"There is no producer " + format.Name(id), "Its source may have gone quiet. A producer is listed only while its metrics arrive."}
	}
	c := &r.Whole.Producers[i]
	return ui.Page{Subject: summary.ClientName(c), Answer: summary.Producer(c, r.Whole.ProblemsOf(c)), Body: view.ProducerPage(r.Scope, c)}, nil
}
