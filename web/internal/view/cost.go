package view

import (
	"fmt"
	"slices"
	"time"

	"github.com/a-h/templ"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/pricing"
	"github.com/rackpulse/rackpulse/web/internal/answer"
	"github.com/rackpulse/rackpulse/web/internal/chart"
	"github.com/rackpulse/rackpulse/web/internal/spell"
	"github.com/rackpulse/rackpulse/web/internal/table"
	"github.com/rackpulse/rackpulse/web/internal/ui"
)

const day = 24 * time.Hour

// Cost is the data of the cost page.
type Cost struct {
	*answer.Costs
	ByGroup, ByTopic *table.Table
}

// CostTable lists the lines of one cut of a bill, which has the dearest first.
func CostTable(costs *answer.Costs, noun string, href func(name string) string) table.Spec[pricing.Line] {
	type line = pricing.Line
	column := func(title string, figure func(*line) spell.Figure, value func(*line) int64) table.Column[line] {
		return table.Column[line]{
			Title:  title,
			Right:  true,
			Number: func(l *line) (float64, bool) { return float64(value(l)), l.Sized() },
			Cell:   func(l *line) templ.Component { return ui.Figure(figure(l)) },
		}
	}
	crossZone := func(l *line) int64 { return l.CrossZone }
	monthly := column("A month", costs.Monthly, crossZone)
	monthly.Cell = func(l *line) templ.Component {
		return share(ui.Figure(costs.Monthly(l)), l.Cost, costs.Total.Cost)
	}
	return table.Spec[line]{
		ID:   noun + "s",
		Noun: noun,
		Columns: []table.Column[line]{
			nameColumn(spell.Capital(noun), func(l *line) string { return l.Name }, href),
			monthly,
			column("In this range", costs.Cost, crossZone),
			column("Cross-zone", costs.CrossZone, crossZone),
			column("Fetched", costs.Fetched, func(l *line) int64 { return l.Bytes }),
		},
		Calm:   func(l *line) bool { return l.Sized() && l.CrossZoneHigh == 0 },
		CalmAs: "with no cross-zone traffic",
	}
}

func (c *Cost) observed() spell.Figure {
	return spell.Figure{
		Text:     human.Duration(c.Traffic.Observed),
		Evidence: cluster.Measured,
		Basis:    "of " + spell.Span(c.Traffic.Range) + "; traffic is kept by the hour",
	}
}

func (c *Cost) priceNote() string {
	price := fmt.Sprintf("%g %s for each GiB that crosses zones", c.Price.PerGiB, c.Price.Currency)
	if c.Price.Assumed == "" {
		return "The configured price is " + price + "."
	}
	return fmt.Sprintf("The price is assumed: %s (%s). Set your own in the config file, and the past is repriced too.", price, c.Price.Assumed)
}

// trend plots the rate and not the sum, so that an hour which was only partly
// observed does not look cheap.
func (c *Cost) trend(asked history.Range) chart.Plot {
	var points []history.Point
	for _, b := range bars(c.Traffic.Buckets, asked) {
		if b.Observed > 0 && (b.Bytes > 0 || b.Unsized == 0) {
			rate := c.Price.Of(b.CrossZone) * float64(day) / float64(b.Observed)
			points = append(points, history.Point{At: b.Start, Span: b.Length, Min: rate, Mean: rate, Max: rate})
		}
	}
	if len(points) > 0 && points[0].At.Before(asked.From) {
		asked.From = points[0].At
	}
	return chart.Plot{
		Title: "Trend", Note: "cost a day, at the pace of each bar", Range: asked, Unit: chart.Money(c.Price.Currency),
		Lines: []chart.Line{{Label: "A day", Style: chart.Bars, Points: points}},
	}
}

// bars joins buckets by the day where hours would be too thin to read.
func bars(buckets []history.TrafficBucket, over history.Range) []history.TrafficBucket {
	if over.To.Sub(over.From) <= 4*day {
		return buckets
	}
	var days []history.TrafficBucket
	for _, b := range buckets {
		if start := b.Start.Truncate(day); len(days) == 0 || !days[len(days)-1].Start.Equal(start) {
			days = append(days, history.TrafficBucket{Start: start, Length: day})
		}
		days[len(days)-1].Observed += b.Observed
		days[len(days)-1].Add(b.Volume)
	}
	return days
}

func (c *Cost) evidenceShares() []ui.Slice {
	var shares []ui.Slice
	for _, e := range []cluster.Evidence{cluster.Measured, cluster.Inferred, cluster.Unknown} {
		part := float64(c.Total.ByEvidence[e]) / float64(c.Total.CrossZone)
		shares = append(shares, ui.Slice{Label: spell.Capital(e.String()), Text: human.Percent(part), Class: "by-" + e.String(), Share: part})
	}
	return shares
}

// flowZones returns the zones that traffic came from and went to.
func (c *Cost) flowZones() (from, to []string) {
	for i := range c.Flows {
		from, to = append(from, c.Flows[i].From), append(to, c.Flows[i].To)
	}
	slices.SortFunc(from, compareZones)
	slices.SortFunc(to, compareZones)
	return slices.Compact(from), slices.Compact(to)
}

func (c *Cost) flow(from, to string) *pricing.Line {
	i := slices.IndexFunc(c.Flows, func(f pricing.Flow) bool { return f.From == from && f.To == to })
	if i < 0 {
		return nil
	}
	return &c.Flows[i].Line
}

// flowShade is darker for a dearer flow. Flows has the dearest first.
func (c *Cost) flowShade(l *pricing.Line) string {
	if l.CrossZone == 0 {
		return "free"
	}
	return fmt.Sprintf("tint-%d", min(3*l.CrossZone/c.Flows[0].CrossZone, 2))
}
