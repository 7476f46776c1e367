package view

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/a-h/templ"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/table"
	"github.com/rackpulse/rackpulse/web/internal/ui"
)

type groupColumn = table.Column[insight.Group]

// GroupSpec describes a table of groups, worst first.
func GroupSpec(s *ui.Scope, id string) table.Spec[insight.Group] {
	return table.Spec[insight.Group]{
		ID:   id,
		Noun: "group",
		Columns: withTeam(s, groupTeam(s), []groupColumn{
			groupName(s), groupVerdict, groupLag,
			durationColumn("Behind", func(g *insight.Group) cluster.Figure[time.Duration] { return g.Behind }),
			groupMembers,
			timerColumn("Worst poll gap", summary.Polls.Timer),
			timerColumn("Worst heartbeat", summary.Heartbeats.Timer),
		}),
		SearchText: groupSearchText,
		Order: func(a, b *insight.Group) int {
			return cmp.Or(cmp.Compare(urgency(b), urgency(a)), cmp.Compare(sortValue(b.Records), sortValue(a.Records)))
		},
		Foldable: func(g *insight.Group) bool { return format.GroupStatus(g) <= format.Good },
		FoldedAs: "with nothing wrong",
	}
}

func groupName(s *ui.Scope) groupColumn {
	column := withDetail(nameColumn("Group", func(g *insight.Group) string { return g.Name }, s.GroupLink), "Kind", kindNote)
	name := column.Cell
	column.Cell = func(g *insight.Group) templ.Component { return templ.Join(name(g), serviceNote(s, g.Service)) }
	column = withFields(column, table.TextField("Service", func(g *insight.Group) string { return g.Service.String() }))
	return withMark(s, column, func(g *insight.Group) *alert.Mark { return troubleMark(s, g) })
}

// kindNote says what runs as a group, with a sink's connector unless the group's name has
// that. It is empty for plain consumers.
func kindNote(g *insight.Group) string {
	switch kind := g.ReaderKind(); {
	case kind == insight.ConsumerGroup:
		return ""
	case kind == insight.ConnectSink && !strings.HasSuffix(g.Name, g.Sink.Connector.Value):
		return kind.Label() + " " + g.Sink.Connector.Value
	default:
		return kind.Label()
	}
}

func groupTeam(s *ui.Scope) func(*insight.Group) string {
	return func(g *insight.Group) string { return s.Whole.TeamOfGroup(g.Name) }
}

var (
	groupVerdict = groupColumn{
		Title:  "Verdict",
		Number: func(g *insight.Group) (float64, bool) { return float64(urgency(g)), true },
		Value:  format.Verdict,
		Cell:   ui.Verdict,
	}
	groupLag     = figureColumn("Lag", func(g *insight.Group) cluster.Figure[int64] { return g.Records }, human.Int)
	groupMembers = figureColumn("Members", memberCount, format.Int)
)

// urgency ranks groups by status. Those with no offsets to judge come last.
func urgency(g *insight.Group) int {
	if !g.Kind.Has(cluster.Offsets) {
		return -1
	}
	return int(format.DiagnosisStatus(&g.Diagnosis))
}

// groupSearchText lets a search find a group by its verdict as the API names it, or by a
// member's name, host, pod or node.
func groupSearchText(g *insight.Group) []string {
	words := []string{string(g.Verdict)}
	for i := range g.Members {
		words = append(words, g.Members[i].Name, g.Members[i].Host, g.Members[i].Labels.PodName(), g.Members[i].Labels.Node)
	}
	return words
}

func memberCount(g *insight.Group) cluster.Figure[int] {
	if g.FromMetrics.Members {
		return format.Observed(g.MemberCount, "the clients whose own metrics show them reading", "its client metrics have stopped")
	}
	return format.Observed(g.MemberCount, "the coordinator's list of members", "the coordinator did not describe the group")
}

func recordsPerPoll(g *insight.Group) cluster.Figure[float64] {
	i := slices.IndexFunc(g.Members, func(m insight.Member) bool { return m.Name == g.Poll.Member })
	if i < 0 {
		return cluster.Missing[float64]("no member's polls are measured or inferred")
	}
	return g.Members[i].RecordsPerPoll
}
