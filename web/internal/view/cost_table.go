package view

import (
	"cmp"
	"slices"

	"github.com/a-h/templ"

	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/pricing"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/query"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/table"
	"github.com/rackpulse/rackpulse/web/internal/ui"
)

type costColumn = table.Column[pricing.Line]

func lineName(l *pricing.Line) string { return l.Name }

// costTable lists one breakdown of a bill, whose lines come most expensive first.
func (c *Cost) costTable(s *ui.Scope, noun string, lines []pricing.Line, leading ...costColumn) *table.Table {
	column := func(title string, figure func(*pricing.Line) format.Figure, value func(*pricing.Line) float64) costColumn {
		return costColumn{
			Title:  title,
			Right:  true,
			Number: func(l *pricing.Line) (float64, bool) { return value(l), l.Sized() },
			Cell:   func(l *pricing.Line) templ.Component { return ui.Figure(figure(l)) },
			// An expected value has unknown evidence, but is exported so that the rows add up.
			Fields: []table.Field[pricing.Line]{
				table.NumberField(title, func(l *pricing.Line) (float64, bool) { return value(l), l.Sized() }),
				{Title: title + " evidence", Value: func(l *pricing.Line) string { return figure(l).Evidence.String() }},
			},
		}
	}
	monthly := column("A month", c.MonthlyToTheCent, func(l *pricing.Line) float64 { return l.MonthlyCents.Amount() })
	monthly.Cell = func(l *pricing.Line) templ.Component {
		return withMeter(ui.Figure(c.MonthlyToTheCent(l)), l.Cost, c.Total.Cost)
	}
	return table.Spec[pricing.Line]{
		ID:   noun + "s",
		Noun: noun,
		Columns: append(leading,
			monthly,
			column("In this range", c.Cost, func(l *pricing.Line) float64 { return l.Cents.Amount() }),
			column("Cross-zone", c.CrossZone, func(l *pricing.Line) float64 { return float64(l.CrossZone) }),
			column("All traffic", c.AllTraffic, func(l *pricing.Line) float64 { return float64(l.Bytes) })),
		Foldable: func(l *pricing.Line) bool { return l.Sized() && l.CrossZoneHigh == 0 },
		FoldedAs: "with no cross-zone traffic",
	}.Apply(s.URL, lines)
}

func (c *Cost) teamTable(s *ui.Scope) *table.Table {
	return c.costTable(s, "team", c.Teams, nameColumn("Team", lineName, func(name string) string { return query.With(s.URL, "team", name) }))
}

// showsTeams is false where every row would name the same team.
func (c *Cost) showsTeams(s *ui.Scope) bool {
	return s.Team == "" && slices.ContainsFunc(c.Teams, attributed)
}

func attributed(l pricing.Line) bool { return attribution.Attributed(l.Name) }

func (c *Cost) serviceTable(s *ui.Scope) *table.Table {
	links := map[string]string{} // a service of the past has no page
	for _, service := range summary.AllServices(s.View) {
		links[service.String()] = s.ServiceLink(service.Service)
	}
	return c.costTable(s, "service", c.Services,
		linkColumn("Service", func(l *pricing.Line) string { return attribution.ParseService(l.Name).Name }, func(l *pricing.Line) string { return links[l.Name] }),
		textColumn("Namespace", func(l *pricing.Line) string { return attribution.ParseService(l.Name).Namespace }, ui.Muted))
}

func (c *Cost) teamOwnedTable(s *ui.Scope, noun string, lines []pricing.Line, href func(name string) string) *table.Table {
	columns := []costColumn{nameColumn(format.Capitalize(noun), lineName, href)}
	if c.showsTeams(s) {
		columns = append(columns, textColumn("Team", func(l *pricing.Line) string { return l.Team }, ui.Muted))
	}
	return c.costTable(s, noun, lines, columns...)
}

var trafficKinds = map[insight.TrafficKind]struct{ label, meaning string }{
	insight.Fetch:       {"Consumers", "Groups reading new records"},
	insight.Replay:      {"Replays", "Groups reading records again"},
	insight.Produce:     {"Producers", "Writes to each partition's leader"},
	insight.Replication: {"Replication", "Leaders to their followers"},
	insight.Monitoring:  {"Rackpulse", "Rackpulse's own requests"},
	insight.Unexplained: {"Unexplained", "Other reads, such as by consumers that never commit"},
}

func (c *Cost) kindTable(s *ui.Scope) *table.Table {
	label := func(l *pricing.Line) string { return cmp.Or(trafficKinds[insight.TrafficKind(l.Name)].label, l.Name) }
	return c.costTable(s, "kind", c.Kinds, withDetail(nameColumn("Kind", label, noLink), "Meaning", func(l *pricing.Line) string {
		if kind := insight.TrafficKind(l.Name); c.Price.Bills(kind) {
			return trafficKinds[kind].meaning
		}
		return "Not billed at this price"
	}))
}
