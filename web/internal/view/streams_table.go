package view

import (
	"cmp"

	"github.com/a-h/templ"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/table"
	"github.com/rackpulse/rackpulse/web/internal/ui"
)

var streamsRoles = map[insight.StreamsRole]string{
	insight.StreamsInput:          "Input",
	insight.StreamsRepartition:    "Internal: repartition",
	insight.StreamsChangelog:      "Internal: changelog",
	insight.StreamsForeignKeyJoin: "Internal: foreign-key join",
}

// streamsTopicTable lists a Streams application's topics, its inputs first.
func streamsTopicTable(s *ui.Scope, app *insight.Streams) *table.Table {
	type topic = insight.StreamsTopic
	role := func(t *topic) string { return streamsRoles[t.Role] }
	lag := figureColumn("Lag", func(t *topic) cluster.Figure[int64] { return t.Lag }, human.Int)
	figure := lag.Cell
	lag.Cell = func(t *topic) templ.Component {
		if t.Role == insight.StreamsChangelog {
			return ui.Muted("has no commits")
		}
		return figure(t)
	}
	return table.Spec[topic]{
		ID:   "topics",
		Noun: "topic",
		Columns: []table.Column[topic]{
			nameColumn("Topic", func(t *topic) string { return t.Name }, s.TopicLink),
			textColumn("Role", role, ui.Text),
			lag,
		},
		Order: func(a, b *topic) int {
			if (a.Role == insight.StreamsInput) != (b.Role == insight.StreamsInput) {
				return cmp.Compare(role(a), role(b))
			}
			return cmp.Compare(sortValue(b.Lag), sortValue(a.Lag))
		},
	}.Apply(s.URL, app.Topics)
}

// ownerNote marks an internal topic, whose name begins with its application's.
func ownerNote(t *insight.Topic) string {
	if owner, known := t.Owner.Get(); known {
		return streamsRoles[owner.Role]
	}
	return ""
}
