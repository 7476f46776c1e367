package view

import (
	"cmp"
	"strconv"

	"github.com/a-h/templ"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/table"
	"github.com/rackpulse/rackpulse/web/internal/ui"
)

type brokerColumn = table.Column[insight.Broker]

// BrokerTable lists brokers with what they hold.
func BrokerTable() table.Spec[insight.Broker] {
	type broker = insight.Broker
	return table.Spec[broker]{
		Noun: "broker",
		Columns: []brokerColumn{
			brokerName(func(*broker) string { return "" }), brokerState, brokerZone,
			wordColumn("Follower reads", followerReads),
			countColumn("Leaders", func(b *broker) int { return b.Leaders }),
			countColumn("Replicas", func(b *broker) int { return b.Replicas }),
			countColumn("Out of sync", func(b *broker) int { return b.OutOfSync }),
		},
		Order: func(a, b *broker) int { return cmp.Compare(brokerStatus(b), brokerStatus(a)) },
	}
}

// CoordinatorTable lists brokers with their load as coordinators.
func CoordinatorTable(s *ui.Scope) table.Spec[insight.Broker] {
	type broker = insight.Broker
	groups := countColumn("Groups", func(b *broker) int { return b.Groups })
	groups.Cell = func(b *broker) templ.Component {
		return withMeter(ui.Text(format.Int(b.Groups)), float64(b.Groups), float64(len(s.Whole.Groups)))
	}
	troubled := countColumn("In trouble", func(b *broker) int { return b.GroupsInTrouble })
	return table.Spec[broker]{
		Noun: "broker",
		Columns: []brokerColumn{
			brokerName(func(b *broker) string { return coordinatorLink(s, b.ID) }), brokerState, brokerZone, groups, troubled,
			countColumn("Members", func(b *broker) int { return b.Members }),
			figureColumn("Commits", func(b *broker) cluster.Figure[float64] { return b.CommitsPerSecond }, format.Rate),
		},
		Order: func(a, b *broker) int {
			return cmp.Or(cmp.Compare(b.GroupsInTrouble, a.GroupsInTrouble), cmp.Compare(b.Groups, a.Groups))
		},
	}
}

// TroubledGroupTable lists groups in trouble beside their coordinators.
func TroubledGroupTable(s *ui.Scope) table.Spec[insight.Group] {
	spec := GroupTable(s, "troubled")
	spec.Columns = []groupColumn{
		groupName(s), groupVerdict,
		textColumn("Why", func(g *insight.Group) string { return g.Summary }, ui.Prose),
		figureColumn("Coordinator", coordinator, format.Broker),
	}
	return spec
}

func coordinator(g *insight.Group) cluster.Figure[int32] {
	return format.Observed(g.Coordinator, "the broker that lists the group", "no broker answered for the group")
}

func coordinatorLink(s *ui.Scope, id int32) string {
	return s.FilterLink("coordinator", strconv.Itoa(int(id)))
}

func brokerName(href func(*insight.Broker) string) brokerColumn {
	return brokerColumn{
		Title:  "Broker",
		Text:   func(b *insight.Broker) string { return format.Broker(b.ID) + " " + b.Address },
		Number: func(b *insight.Broker) (float64, bool) { return float64(b.ID), true },
		Cell: func(b *insight.Broker) templ.Component {
			return ui.WithNote(ui.Name(format.Broker(b.ID), href(b)), b.Address)
		},
	}
}

var (
	brokerState = brokerColumn{
		Title:  "State",
		Number: func(b *insight.Broker) (float64, bool) { return float64(brokerStatus(b)), true },
		Value: func(b *insight.Broker) string {
			return joinWords(brokerLabels[brokerStatus(b)], format.Capitalize(b.Failure))
		},
		Cell: func(b *insight.Broker) templ.Component {
			return ui.WithNote(brokerBadge(b), format.Capitalize(b.Failure))
		},
	}
	brokerZone = wordColumn("Zone", func(b *insight.Broker) cluster.Figure[string] {
		return format.Observed(cluster.Maybe[string]{Value: b.Rack, Known: b.Rack != ""}, "broker.rack", "set broker.rack")
	})
)

func brokerStatus(b *insight.Broker) format.Status {
	switch {
	case b.Down():
		return format.Critical
	case b.OutOfSync > 0:
		return format.Warning
	}
	return format.Good
}

var brokerLabels = map[format.Status]string{format.Critical: "Down", format.Warning: "Out of sync", format.Good: "Up"}

func brokerBadge(b *insight.Broker) templ.Component {
	return ui.Badge(brokerStatus(b), brokerLabels[brokerStatus(b)])
}

func followerReads(b *insight.Broker) cluster.Figure[string] {
	switch aware, known := b.RackAware.Get(); {
	case !known:
		return cluster.Missing[string]("replica.selector.class is hidden, or names a class other than Kafka's own")
	case aware:
		return cluster.Measure("On", "replica.selector.class is the rack-aware selector")
	}
	return cluster.Measure("Off", "set replica.selector.class to org.apache.kafka.common.replica.RackAwareReplicaSelector")
}
