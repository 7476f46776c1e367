package view

import (
	"cmp"
	"strconv"

	"github.com/a-h/templ"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/table"
	"github.com/rackpulse/rackpulse/web/internal/ui"
)

type brokerColumn = table.Column[insight.Broker]

// brokerTable lists brokers with what they hold.
func brokerTable(s *ui.Scope) *table.Table {
	type broker = insight.Broker
	status := func(b *broker) format.Status { status, _ := brokerBadge(b); return status }
	return table.Spec[broker]{
		Noun: "broker",
		Columns: []brokerColumn{
			brokerName(func(*broker) string { return "" }), brokerState, brokerZone,
			wordColumn("Follower reads", followerReads),
			countColumn("Leaders", func(b *broker) int { return b.Leaders }),
			countColumn("Replicas", func(b *broker) int { return b.Replicas }),
			countColumn("Out of sync", func(b *broker) int { return b.OutOfSync }),
		},
		Order: func(a, b *broker) int { return cmp.Compare(status(b), status(a)) },
	}.Apply(s.URL, s.Cluster.Brokers)
}

// CoordinatorTable lists brokers with their load as coordinators.
func CoordinatorTable(s *ui.Scope) *table.Table {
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
	}.Apply(s.URL, s.Cluster.Brokers)
}

// TroubledGroupTable lists groups in trouble beside their coordinators.
func TroubledGroupTable(s *ui.Scope, groups []*insight.Group) *table.Table {
	spec := GroupSpec(s, "troubled")
	spec.Columns = []groupColumn{
		groupName(s), groupVerdict,
		textColumn("Why", func(g *insight.Group) string { return human.InZone(g.Summary, s.Now) }, ui.Prose),
		figureColumn("Coordinator", coordinator, format.Broker),
	}
	spec.SearchText = func(g *insight.Group) []string {
		return append(groupSearchText(g), format.Of(coordinator(g), format.Broker).Text)
	}
	return spec.ApplyTo(s.URL, groups)
}

func coordinator(g *insight.Group) cluster.Figure[int32] {
	if g.Type == cluster.NoGroup {
		return cluster.Missing[int32]("Kafka does not list this group")
	}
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
	brokerState = withDetail(badgeColumn("State", brokerBadge), "Failure", func(b *insight.Broker) string { return format.Capitalize(b.Failure) })
	brokerZone  = wordColumn("Zone", func(b *insight.Broker) cluster.Figure[string] {
		return format.Observed(cluster.Maybe[string]{Value: b.Rack, Known: b.Rack != ""}, "broker.rack", "set broker.rack")
	})
)

func brokerBadge(b *insight.Broker) (format.Status, string) {
	switch {
	case b.Down():
		return format.Critical, "Down"
	case b.OutOfSync > 0:
		return format.Warning, "Out of sync"
	}
	return format.Good, "Up"
}

func followerReads(b *insight.Broker) cluster.Figure[string] {
	switch aware, known := b.RackAware.Get(); {
	case !known:
		return cluster.Missing[string]("the broker reports no replica.selector.class, or a class other than Kafka's own")
	case aware:
		return cluster.Measure("On", "replica.selector.class is the rack-aware selector")
	}
	return cluster.Measure("Off", "set replica.selector.class to org.apache.kafka.common.replica.RackAwareReplicaSelector")
}
