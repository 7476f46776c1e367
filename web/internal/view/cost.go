package view

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/pricing"
	"github.com/rackpulse/rackpulse/internal/pricing/plan"
	"github.com/rackpulse/rackpulse/web/internal/chart"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/query"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/ui"
)

// Cost is the data of the cost page.
type Cost struct {
	*summary.Costs
	statement *pricing.Statement
	plan      *plan.Plan
	achieved  []plan.Achievement
	zone      *time.Location
}

// NewCost returns the data for a statement and its plan.
func NewCost(s *ui.Scope, statement *pricing.Statement, toDo *plan.Plan) *Cost {
	achieved := plan.Achieved(s.Whole, &statement.Bill, statement.Achieved, s.Team)
	return &Cost{&summary.Costs{Bill: statement.Bill}, statement, toDo, achieved, s.Zone()}
}

func (c *Cost) cents(amount pricing.Cents) string { return amount.In(c.Price.Currency) }

func (c *Cost) observed() format.Figure {
	return format.Figure{Text: human.Duration(c.Observed), Evidence: cluster.Measured, Basis: "of " + format.TimeRange(c.Range, c.zone)}
}

// gapNote lists the unobserved periods. It is empty if they total less than a minute.
func (c *Cost) gapNote() string {
	const shown = 3
	if c.Unobserved < time.Minute {
		return ""
	}
	var gaps []string
	for _, gap := range c.Gaps[:min(shown, len(c.Gaps))] {
		gaps = append(gaps, format.TimeRange(gap, c.zone))
	}
	if len(c.Gaps) > shown {
		gaps = append(gaps, human.Count(len(c.Gaps)-shown, "more gap"))
	}
	note := "Traffic in that time is unknown. It is left out of every figure, not counted as zero."
	if len(gaps) > 0 {
		note += " Missing: " + strings.Join(gaps, "; ") + "."
	}
	return note
}

// trend plots the rate and not the sum, so that a partly observed hour does not look cheap.
func (c *Cost) trend(window query.Window) chart.Plot {
	var points []history.Point
	for _, p := range c.statement.Trend {
		if cost, known := p.Cost.Get(); known {
			rate := cost * float64(24*time.Hour) / float64(p.Observed)
			points = append(points, history.Point{At: p.Start, Span: p.Length, Min: rate, Mean: rate, Max: rate})
		}
	}
	asked := window.Range
	if len(points) > 0 {
		asked = window.Fit(points[0].At)
		if points[0].At.Before(asked.From) {
			asked.From = points[0].At
		}
	}
	return chart.Plot{
		Title: "Trend", Note: "cost per day, at each bar's rate", Range: asked, Unit: chart.Money(c.Price.Currency),
		Lines: []chart.Line{{Label: "A day", Style: chart.Bars, Points: points}},
	}
}

// changePart is one term of the change since the range before.
type changePart struct{ Label, Amount, Help string }

func (c *Cost) changeParts() []changePart {
	part := func(label string, amount pricing.Cents, help string) changePart {
		text := strings.Replace(c.cents(amount), "-", "−", 1)
		if amount > 0 {
			text = "+" + text
		}
		return changePart{label, text, help}
	}
	// Both ranges use today's price, so the price term is always zero and is left out.
	change := c.statement.Change.Value
	return []changePart{
		part("Since last range", change.Total, "Compared with "+format.TimeRange(c.statement.Earlier, c.zone)),
		part("From volume", change.Volume, "More or fewer bytes"),
		part("From placement", change.Placement, "A larger or smaller share of the bytes crossed zones"),
		part("From time observed", change.Coverage, "The two ranges were not observed for equally long"),
	}
}

func (c *Cost) evidenceShares() (shares []ui.Segment) {
	for _, e := range []cluster.Evidence{cluster.Measured, cluster.Inferred, cluster.Unknown} {
		part, _ := c.Total.Share(e)
		shares = append(shares, ui.Segment{Label: format.Capitalize(e.String()), Text: human.Percent(part), Class: "by-" + e.String(), Share: part})
	}
	return shares
}

// restNote describes the part of the total that a table has no row for.
func (c *Cost) restNote(rest *pricing.Line, what string) string {
	if rest.MonthlyCents == 0 {
		return ""
	}
	return fmt.Sprintf("The other %s a month %s.", c.cents(rest.MonthlyCents), what)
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

// flowShade is darker for a more expensive flow. Flows has the most expensive first.
func (c *Cost) flowShade(l *pricing.Line) string {
	if l.Billed == 0 {
		return "free"
	}
	return fmt.Sprintf("tint-%d", min(3*l.Billed/c.Flows[0].Billed, 2))
}

// flowChart draws the most expensive flows last, so that they are on top.
func (c *Cost) flowChart() chart.Flow {
	from, to := c.flowZones()
	f := chart.Flow{Label: "Bytes from zone to zone; the table beside it has the figures", Sources: zoneLabels(from), Targets: zoneLabels(to)}
	for _, flow := range slices.Backward(c.Flows) {
		class := "crosses"
		switch {
		case flow.From == "" || flow.To == "":
			class = "zone-unknown"
		case flow.From == flow.To:
			class = "stays"
		}
		f.Ribbons = append(f.Ribbons, chart.Ribbon{
			Source: slices.Index(from, flow.From), Target: slices.Index(to, flow.To), Amount: float64(flow.Bytes), Class: class,
			Title: fmt.Sprintf("%s to %s: %s, %s", zoneLabel(flow.From), zoneLabel(flow.To), c.AllTraffic(&flow.Line).Text, c.Cost(&flow.Line).Text),
		})
	}
	return f
}

func zoneLabels(zones []string) []string {
	labels := make([]string, len(zones))
	for i, zone := range zones {
		labels[i] = zoneLabel(zone)
	}
	return labels
}
