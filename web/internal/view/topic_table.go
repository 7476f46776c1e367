package view

import (
	"cmp"

	"github.com/a-h/templ"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/table"
	"github.com/rackpulse/rackpulse/web/internal/ui"
)

// TopicTable lists topics: those with a fault, then the busiest.
func TopicTable(s *ui.Scope) *table.Table {
	type topic = insight.Topic
	return table.Spec[topic]{
		Noun: "topic",
		Columns: withTeam(s, func(t *topic) string { return s.Whole.TeamOfTopic(t.Name) }, []table.Column[topic]{
			withDetail(nameColumn("Topic", func(t *topic) string { return t.Name }, s.TopicLink), "Role", ownerNote),
			badgeColumn("Replicas", func(t *topic) (format.Status, string) { return format.TopicStatus(t), replication(t) }),
			countColumn("Partitions", func(t *topic) int { return len(t.Partitions) }),
			{
				Title: "Leaders by zone",
				Cell:  func(t *topic) templ.Component { return zoneCounts(leadersByZone(s.Cluster, t)) },
				Value: func(t *topic) (text string) {
					for _, c := range leadersByZone(s.Cluster, t) {
						text = joinWords(text, zoneLabel(c.Zone), format.Int(c.Count))
					}
					return text
				},
			},
			figureColumn("Records", func(t *topic) cluster.Figure[float64] { return t.RecordsPerSecond }, format.Rate),
			figureColumn("Bytes", func(t *topic) cluster.Figure[float64] { return t.BytesPerSecond }, format.ByteRate),
			countColumn("Groups", func(t *topic) int { return len(t.Groups) }),
		}),
		Order: func(a, b *topic) int {
			return cmp.Or(cmp.Compare(format.TopicStatus(b), format.TopicStatus(a)), cmp.Compare(sortValue(b.RecordsPerSecond), sortValue(a.RecordsPerSecond)))
		},
		Foldable: func(t *topic) bool { return format.TopicStatus(t) == format.Good },
		FoldedAs: "in sync",
	}.Apply(s.URL, s.Cluster.Topics)
}

// replication describes the state of a topic's replicas.
func replication(t *insight.Topic) string {
	switch {
	case len(t.Partitions) == 0:
		return "Unknown"
	case t.Offline > 0:
		return format.Int(t.Offline) + " offline"
	case t.UnderMinInSync() > 0:
		return format.Int(t.UnderMinInSync()) + " refusing writes"
	case t.UnderReplicated > 0:
		return format.Int(t.UnderReplicated) + " under-replicated"
	}
	return format.Int(len(t.Partitions[0].Replicas)) + " in sync"
}
