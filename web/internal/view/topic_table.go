package view

import (
	"cmp"
	"slices"
	"time"

	"github.com/a-h/templ"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/owner"
	"github.com/rackpulse/rackpulse/web/internal/spell"
	"github.com/rackpulse/rackpulse/web/internal/table"
	"github.com/rackpulse/rackpulse/web/internal/tone"
	"github.com/rackpulse/rackpulse/web/internal/ui"
)

type topicColumn = table.Column[insight.Topic]

// TopicTable lists topics: those with a fault, then the busiest.
func TopicTable(s *ui.Scope) table.Spec[insight.Topic] {
	type topic = insight.Topic
	return table.Spec[topic]{
		Noun: "topic",
		Columns: withTeam(s, func(t *topic) string { return owner.OfTopic(s.Whole, t.Name) }, []topicColumn{
			topicName(s),
			{
				Title:  "Replicas",
				Number: func(t *topic) (float64, bool) { return float64(tone.OfTopic(t)), true },
				Cell:   func(t *topic) templ.Component { return ui.Badge(tone.OfTopic(t), replication(t)) },
			},
			countColumn("Partitions", func(t *topic) int { return len(t.Partitions) }),
			{Title: "Leaders by zone", Cell: func(t *topic) templ.Component { return zoneCounts(leadersByZone(s.Cluster, t)) }},
			figureColumn("Records", func(t *topic) cluster.Figure[float64] { return t.RecordsPerSecond }, spell.Rate),
			figureColumn("Bytes", func(t *topic) cluster.Figure[float64] { return t.BytesPerSecond }, spell.ByteRate),
			countColumn("Groups", func(t *topic) int { return len(t.Groups) }),
		}),
		Order: func(a, b *topic) int {
			return cmp.Or(cmp.Compare(tone.OfTopic(b), tone.OfTopic(a)), cmp.Compare(knownOr(b.RecordsPerSecond), knownOr(a.RecordsPerSecond)))
		},
		Calm:   func(t *topic) bool { return tone.OfTopic(t) == tone.Good },
		CalmAs: "in sync",
	}
}

// BatchingTable lists the topics that ByBatching has put in order.
func BatchingTable(s *ui.Scope) table.Spec[insight.Topic] {
	type (
		topic  = insight.Topic
		figure = cluster.Figure[float64]
	)
	name := topicName(s)
	name.Cell = func(t *topic) templ.Component { return batchingCell(s, t) }
	return table.Spec[topic]{
		Noun: "topic",
		Columns: []topicColumn{
			name,
			figureColumn("Records a batch", func(t *topic) figure { return t.Batching.RecordsPerBatch }, human.Number),
			figureColumn("Batch size", func(t *topic) figure { return t.Batching.BytesPerBatch }, human.Bytes),
			figureColumn("Single-record", func(t *topic) figure { return t.Batching.SingleRecordShare }, human.Percent),
			figureColumn("Overhead", func(t *topic) figure { return t.Batching.HeaderShare }, human.Percent),
			figureColumn("Batches", func(t *topic) figure { return t.Batching.BatchesPerSecond }, spell.Rate),
			wordColumn("Codec", func(t *topic) cluster.Figure[string] { return t.Batching.Codec }),
			countColumn("Sample", func(t *topic) int { return t.Batching.Sampled }),
			agoColumn("Sampled", s.Now, func(t *topic) time.Time { return t.Batching.SampledAt }),
		},
		Calm:   func(t *topic) bool { return len(t.Batching.Advice) == 0 },
		CalmAs: "with nothing to advise",
	}
}

// ByBatching returns the topics that producers write to: those with advice, then
// those that get the most batches.
func ByBatching(c *insight.Cluster) []*insight.Topic {
	var topics []*insight.Topic
	for i := range c.Topics {
		if !c.Topics[i].Internal {
			topics = append(topics, &c.Topics[i])
		}
	}
	slices.SortStableFunc(topics, func(a, b *insight.Topic) int {
		return cmp.Or(
			cmp.Compare(min(len(b.Batching.Advice), 1), min(len(a.Batching.Advice), 1)),
			cmp.Compare(knownOr(b.Batching.BatchesPerSecond), knownOr(a.Batching.BatchesPerSecond)),
			cmp.Compare(b.Batching.Sampled, a.Batching.Sampled))
	})
	return topics
}

func topicName(s *ui.Scope) topicColumn {
	return nameColumn("Topic", func(t *insight.Topic) string { return t.Name }, s.TopicLink)
}

func replication(t *insight.Topic) string {
	switch {
	case len(t.Partitions) == 0:
		return "Unknown"
	case t.Offline > 0:
		return spell.Int(t.Offline) + " offline"
	case t.UnderReplicated > 0:
		return spell.Int(t.UnderReplicated) + " under-replicated"
	}
	return spell.Int(len(t.Partitions[0].Replicas)) + " in sync"
}
