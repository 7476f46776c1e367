package web

import (
	"net/http"
	"slices"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/pricing/savings"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/query"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

func (s *server) batching(r *request) (ui.Page, error) {
	return ui.Page{Answer: summary.Batching(r.Cluster, r.Team).Answer, Body: view.BatchingPage(r.Scope, s.prices(r))}, nil
}

func (s *server) topicBatching(r *request) (ui.Page, error) {
	t, err := namedTopic(r)
	if err != nil {
		return ui.Page{}, err
	}
	subject, err := query.ChooseProducer(t, r.URL.Query())
	if err != nil {
		return ui.Page{}, &notFoundError{"No sampled batch has that producer id", "A producer gets a new id whenever it restarts."}
	}
	b := &view.TopicBatching{Subject: subject, Prices: s.prices(r)}
	status := http.StatusOK
	b.Trial.Plan, b.Mistakes = query.ReadPlan(subject, r.URL.Query())
	if len(b.Mistakes) == 0 {
		b.Trial = subject.Try(b.Trial.Plan, b.Prices)
	} else {
		status = http.StatusBadRequest
	}
	wholeTopic := subject.Producer == nil // a producer id changes at every restart, so it has no history
	if wholeTopic {
		b.History = s.history(r, t.Name, history.TopicRecordsPerBatch, history.TopicBytesPerBatch, history.TopicBatchRate, history.TopicSingleRecordShare)
	}
	return ui.Page{
		Subject: t.Name, Answer: summary.BatchingOf(subject), HasRange: wholeTopic, Status: status,
		Present: "The charts show the chosen range. Everything else shows the present.",
		Actions: view.TopicBatchingActions(r.Scope, b), Body: view.TopicBatchingPage(r.Scope, b),
	}, nil
}

func (s *server) prices(r *request) savings.Prices {
	prices, err := savings.ReadPrices(r.context(), s.Past, s.Price, r.Whole, r.Now)
	s.checkHistory(r, err)
	return prices
}

func producers(r *request) (ui.Page, error) {
	page := ui.Page{Answer: summary.Producers(r.Cluster)}
	if len(r.Cluster.Producers) == 0 {
		page.Body = ui.LinkButton("Go to data sources", r.SectionLink(ui.Sources))
		return page, nil
	}
	t := view.ProducerTable(r.Scope, r.Cluster.Producers)
	page.Body = ui.Table("Producers", "From each producer's own metrics. Producers with a problem come first, then those with the smallest batches.", t)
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
		return ui.Page{}, &notFoundError{"There is no producer " + format.Name(id), "Its metrics may have stopped. A producer is listed only while its metrics arrive."}
	}
	c := &r.Whole.Producers[i]
	return ui.Page{Subject: summary.ClientName(c), Answer: summary.Producer(c, r.Whole.ProblemsOf(c)), Body: view.ProducerPage(r.Scope, c)}, nil
}
