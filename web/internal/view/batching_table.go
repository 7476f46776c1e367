package view

import (
	"strings"
	"time"

	"github.com/a-h/templ"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/link"
	"github.com/rackpulse/rackpulse/internal/pricing"
	"github.com/rackpulse/rackpulse/internal/pricing/savings"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/query"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/table"
	"github.com/rackpulse/rackpulse/web/internal/ui"
)

type floatFigure = cluster.Figure[float64]

// batchingTable lists topics that are already ranked.
func batchingTable(s *ui.Scope, prices savings.Prices, ranked []savings.Topic) *table.Table {
	type topic = savings.Topic
	return table.Spec[topic]{
		Noun: "topic",
		Columns: append(
			append([]table.Column[topic]{nameColumn("Topic", func(t *topic) string { return t.Name }, func(name string) string { return batchingLink(s, name) })},
				wasteColumns(prices, func(t *topic) (string, *insight.Batching) { return t.Name, &t.Batching })...),
			batchColumns(s, func(t *topic) *insight.Batching { return &t.Batching })...),
		SearchText: func(t *topic) []string { return causeLabels(t.Batching.Problems) },
		Foldable:   func(t *topic) bool { return len(t.Batching.Problems) == 0 },
		FoldedAs:   "with nothing to tune",
	}.Apply(s.URL, ranked)
}

// producerIDTable lists the producer ids in a topic's sample.
func producerIDTable(s *ui.Scope, b *TopicBatching) *table.Table {
	type producer = insight.ProducerBatching
	return table.Spec[producer]{
		ID:   "ids",
		Noun: "producer id",
		Columns: append([]table.Column[producer]{
			{
				Title: "Producer",
				Text:  func(p *producer) string { return summary.ProducerID(p.ID) },
				Cell: func(p *producer) templ.Component {
					return nameWithProblems(summary.ProducerID(p.ID), producerIDLink(s, b.Topic.Name, p.ID), p.Problems)
				},
				Appended: []table.Field[producer]{problemsField(func(p *producer) []insight.BatchProblem { return p.Problems })},
			},
			figureColumn("Of records", func(p *producer) floatFigure { return cluster.Measure(p.RecordShare, "sampled batch headers") }, human.Percent),
			countColumn("Partitions", func(p *producer) int { return p.Partitions }),
		}, batchColumns(s, func(p *producer) *insight.Batching { return &p.Batching })...),
		Foldable: func(p *producer) bool { return len(p.Problems) == 0 },
		FoldedAs: "with nothing to tune",
	}.Apply(s.URL, b.Producers)
}

// wasteColumns add up to the page's total, which counts only topics with a problem. What tuning
// could save on another topic is a note.
func wasteColumns[T any](prices savings.Prices, of func(*T) (topic string, b *insight.Batching)) []table.Column[T] {
	uncounted := func(row *T) bool {
		_, b := of(row)
		return len(b.Problems) == 0 && b.Waste.BytesPerSecond.Value > 0
	}
	waste := func(row *T) insight.Waste {
		if _, b := of(row); !uncounted(row) {
			return b.Waste
		}
		return insight.Waste{}
	}
	saving := func(row *T) cluster.Maybe[pricing.Worth] { return totalOf(prices.Waste(of(row))) }
	worth := func(row *T) cluster.Maybe[pricing.Worth] {
		if uncounted(row) {
			return cluster.Maybe[pricing.Worth]{}
		}
		return saving(row)
	}
	none := func(row *T) bool {
		_, b := of(row)
		return len(b.Problems) == 0 && b.Waste.BytesPerSecond.Known() && b.Waste.BytesPerSecond.Value == 0
	}
	wasted := func(row *T) (float64, bool) { return worth(row).Value.Expected, worth(row).Known || none(row) }
	columns := []table.Column[T]{
		{
			Title:    "Wasted a month",
			Right:    true,
			Fields:   []table.Field[T]{table.NumberField("Wasted a month", wasted)},
			Appended: []table.Field[T]{{Title: "Wasted a month evidence", Value: func(row *T) string { return worth(row).Value.Evidence.String() }}},
			Number:   wasted,
			Cell:     func(row *T) templ.Component { return ui.Figure(summary.MonthlySaving(worth(row), prices.Currency)) },
		},
		figureColumn("In bytes", func(row *T) floatFigure { return waste(row).BytesPerSecond }, format.ByteRate),
		figureColumn("In requests", func(row *T) floatFigure { return waste(row).RequestsPerSecond }, format.Rate),
	}
	for i, column := range columns {
		columns[i].Cell = func(row *T) templ.Component {
			if none(row) {
				return ui.Muted("none")
			}
			if uncounted(row) {
				return ui.Muted("not counted")
			}
			return column.Cell(row)
		}
	}
	possible := func(row *T) (float64, bool) { return saving(row).Value.Expected, uncounted(row) && saving(row).Known }
	columns[0].Appended = append(columns[0].Appended, table.NumberField("Could save a month", possible))
	columns[0] = withNote(columns[0], func(row *T) string {
		if _, known := possible(row); !known {
			return ""
		}
		return "could save " + summary.MonthlySaving(saving(row), prices.Currency).Text
	})
	return columns
}

func batchColumns[T any](s *ui.Scope, of func(*T) *insight.Batching) []table.Column[T] {
	return []table.Column[T]{
		figureColumn("Records a batch", func(row *T) floatFigure { return of(row).RecordsPerBatch }, human.Number),
		figureColumn("Batch size", func(row *T) floatFigure { return of(row).BytesPerBatch }, human.Bytes),
		figureColumn("Batches", func(row *T) floatFigure { return of(row).BatchesPerSecond }, format.Rate),
		wordColumn("Codec", func(row *T) cluster.Figure[string] { return of(row).Codec }),
		countColumn("Sample", func(row *T) int { return of(row).Sampled }),
		agoColumn("Sampled", s.Now, func(row *T) time.Time { return of(row).SampledAt }),
	}
}

func totalOf(gain cluster.Maybe[pricing.Gain]) cluster.Maybe[pricing.Worth] {
	return cluster.Maybe[pricing.Worth]{Value: gain.Value.Total, Known: gain.Known}
}

func batchingLink(s *ui.Scope, topic string) string {
	return s.ScopedLink(link.Batching(s.Cluster.Name, topic))
}

func producerIDLink(s *ui.Scope, topic string, id cluster.Maybe[int64]) string {
	return s.ScopedLink(link.ProducerBatching(s.Cluster.Name, topic, query.ProducerKey(id)))
}

func causeLabel(p *insight.BatchProblem) string {
	if p.Alternative != "" {
		return "No linger or synchronous send" // the only causes that look alike
	}
	return format.Label(p.Cause)
}

func problemsField[T any](problems func(*T) []insight.BatchProblem) table.Field[T] {
	return table.TextField("Problems", func(row *T) string { return strings.Join(causeLabels(problems(row)), ", ") })
}

func causeLabels(problems []insight.BatchProblem) []string {
	labels := make([]string, len(problems))
	for i := range problems {
		labels[i] = causeLabel(&problems[i])
	}
	return labels
}
