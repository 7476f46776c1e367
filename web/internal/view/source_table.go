package view

import (
	"cmp"
	"strings"
	"time"

	"github.com/a-h/templ"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/setup"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/table"
	"github.com/rackpulse/rackpulse/web/internal/ui"
)

var sourceStatuses = map[cluster.SourceState]format.Status{
	cluster.SourceOK:      format.Good,
	cluster.SourcePartial: format.Notice,
	cluster.SourceFailed:  format.Warning,
	cluster.SourceOff:     format.Unknown,
}

func sourceBadge(state cluster.SourceState) (format.Status, string) {
	if state == cluster.SourceOK {
		return format.Good, "Working"
	}
	return cmp.Or(sourceStatuses[state], format.Unknown), format.Label(state)
}

// feedTable lists the feeds of client metrics: failing ones first, then those with the
// most clients.
func feedTable(s *ui.Scope) *table.Table {
	type feed = cluster.Feed
	return table.Spec[feed]{
		ID:   "feeds",
		Noun: "feed",
		Columns: []table.Column[feed]{
			withDetail(nameColumn("Feed", func(f *feed) string { return f.Name }, noLink), "Kind", func(f *feed) string { return string(f.Kind) }),
			badgeColumn("State", func(f *feed) (format.Status, string) { return sourceBadge(f.State) }),
			textColumn("Detail", func(f *feed) string { return f.Detail }, ui.Prose),
			countColumn("Clients", func(f *feed) int { return f.Clients }),
			agoColumn("Last read", s.Now, func(f *feed) time.Time { return f.LastOK }),
		},
		SearchText: func(f *feed) []string { return []string{string(f.State)} },
		Order: func(a, b *feed) int {
			return cmp.Or(cmp.Compare(sourceStatuses[b.State], sourceStatuses[a.State]), cmp.Compare(b.Clients, a.Clients))
		},
		Foldable: func(f *feed) bool { return f.State == cluster.SourceOK },
		FoldedAs: "in working order",
	}.Apply(s.URL, s.Cluster.Feeds)
}

// gapTable lists the groups that have members without metrics.
func gapTable(s *ui.Scope, gaps []setup.Gap) *table.Table {
	type gap = setup.Gap
	measured := countColumn("Measured", func(g *gap) int { return g.Measured })
	measured.Cell = func(g *gap) templ.Component {
		return withMeter(ui.Text(format.Int(g.Measured)+" of "+format.Int(g.Members)), float64(g.Measured), float64(g.Members))
	}
	return table.Spec[gap]{
		ID:   "unmeasured",
		Noun: "group",
		Columns: withTeam(s, func(g *gap) string { return s.Whole.TeamOfGroup(g.Group) }, []table.Column[gap]{
			nameColumn("Group", func(g *gap) string { return g.Group }, s.GroupLink),
			textColumn("Library", (*gap).LibraryNames, ui.Muted),
			withFields(measured, countField("Members", func(g *gap) int { return g.Members })),
		}),
		Foldable: func(*gap) bool { return true },
		FoldedAs: "not fully measured",
	}.Apply(s.URL, gaps)
}

// gatewayTable lists the addresses that many members share.
func gatewayTable(s *ui.Scope) *table.Table {
	type gateway = setup.Gateway
	groups := func(g *gateway) string {
		text := strings.Join(firstFew(g.Groups), ", ")
		if more := len(g.Groups) - shortListLen; more > 0 {
			text += " and " + format.Int(more) + " more"
		}
		return text
	}
	return table.Spec[gateway]{
		ID:   "shared",
		Noun: "gateway",
		Columns: []table.Column[gateway]{
			nameColumn("Address", func(g *gateway) string { return g.Host }, noLink),
			textColumn("Groups", groups, ui.Prose),
			countColumn("Members", func(g *gateway) int { return g.Members }),
		},
		SearchText: func(g *gateway) []string { return g.Groups },
		Order:      func(a, b *gateway) int { return cmp.Compare(b.Members, a.Members) },
	}.Apply(s.URL, setup.Gateways(s.Cluster))
}
