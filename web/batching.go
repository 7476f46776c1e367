package web

import (
	"cmp"
	"slices"

	"github.com/rackpulse/rackpulse/web/internal/answer"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

func batching(r *request) (ui.Page, error) {
	worst := view.ByBatching(r.Cluster)
	topics, topicsErr := view.BatchingTable(r.Scope).ApplyTo(r.URL, slices.Clone(worst))
	producers, producersErr := view.ProducerTable(r.Scope).Apply(r.URL, r.Cluster.Producers)
	return ui.Page{
		Answer: answer.TeamBatching(r.Cluster, r.Team).Answer,
		Body:   view.BatchingPage(r.Scope, &view.Batching{Worst: worst, Topics: topics, Producers: producers}),
	}, cmp.Or(topicsErr, producersErr)
}
