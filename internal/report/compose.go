package report

import (
	"fmt"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/pricing"
	"github.com/rackpulse/rackpulse/internal/pricing/plan"
)

// periodBill is a period with its bill.
type periodBill struct {
	Period
	pricing.Bill
}

// compose builds a report. It is pure. c is the current cluster, and may hold only a name and
// teams.
func compose(c *insight.Cluster, this, earlier *periodBill, steps *plan.Plan, team string, now time.Time) *Report {
	r := &Report{
		Format: format, Cluster: c.Name, Team: Text(team), Period: this.Period, MadeAt: now.UTC().Truncate(time.Second),
		Price: PriceOf(this.Price), Coverage: coverageOf(&this.Bill),
		Teams: []Line{}, Services: []Line{}, Kinds: []Line{}, Groups: []Line{}, Topics: []Line{},
		Movers: []Mover{}, Actions: []Action{}, Achieved: []Achievement{},
	}
	r.Method = method(r)
	if !this.Known() {
		return r
	}

	r.Total = new(lineOf(&this.Total))
	r.Total.Name, r.Total.Team = "", ""
	r.Teams, r.Kinds, r.Groups, r.Topics = breakdowns(&this.Bill)
	r.Services = each(this.Services, serviceLineOf)
	r.Actions, r.PlanNotes = actionsOf(c, steps), steps.Notes
	if c.Ignored.Any() {
		r.PlanNotes = append(slices.Clip(r.PlanNotes), insight.IgnoredTrafficNote)
	}
	r.Achieved = each(plan.Achieved(c, &this.Bill, this.AchievedSince(&earlier.Bill), team), achievementOf)
	if change, ok := this.ChangeSince(&earlier.Bill); ok {
		r.Change = &Change{
			Since: earlier.Period, ObservedSeconds: earlier.Observed.Seconds(), Previous: earlier.Total.Cents,
			Total: change.Total, Coverage: change.Coverage, Volume: change.Volume, Placement: change.Placement, Price: change.Price,
		}
		r.Total.Previous, r.Total.PreviousUnrounded = new(earlier.Total.Cents), earlier.Total.Cost
		teams, kinds, groups, topics := breakdowns(&earlier.Bill)
		r.Teams, r.Kinds = withPrevious(r.Teams, teams), withPrevious(r.Kinds, kinds)
		r.Groups, r.Topics = withPrevious(r.Groups, groups), withPrevious(r.Topics, topics)
		r.Services = withPrevious(r.Services, each(earlier.Services, serviceLineOf))
		r.Movers = movers(r, &this.Bill, &earlier.Bill)
	}
	return r
}

// PriceOf returns a price as a report states it.
func PriceOf(p pricing.Price) Price {
	return Price{p.PerGiB, p.Currency, p.FreeReplication, p.Provider(), string(p.Direction), p.AsOf, p.Source, p.Assumed}
}

// pricing returns the fields of the price that calculations need.
func (p Price) pricing() pricing.Price {
	return pricing.Price{PerGiB: p.PerGiB, Currency: p.Currency, FreeReplication: p.FreeReplication}
}

func coverageOf(b *pricing.Bill) Coverage {
	return Coverage{
		Counted: Span(b.Range), ObservedSeconds: b.Observed.Seconds(),
		Gaps:          each(b.Gaps, func(gap *history.Range) Span { return Span(*gap) }),
		MeasuredBytes: b.Total.ByEvidence[cluster.Measured], InferredBytes: b.Total.ByEvidence[cluster.Inferred],
		UnknownBytes: b.Total.ByEvidence[cluster.Unknown], UnsizedRecords: b.Total.Unsized,
	}
}

func breakdowns(b *pricing.Bill) (teams, kinds, groups, topics []Line) {
	withRest := func(named []pricing.Line, rest *pricing.Line) []Line {
		lines := each(named, lineOf)
		if rest.Routes > 0 {
			lines = append(lines, lineOf(rest))
			lines[len(lines)-1].Rest = true
		}
		return lines
	}
	return each(b.Teams, lineOf), each(b.Kinds, lineOf), withRest(b.Groups, &b.NoGroup), withRest(b.Topics, &b.NoTopic)
}

func lineOf(l *pricing.Line) Line {
	line := Line{
		Name: Text(l.Name), Team: Text(l.Team), Bytes: l.Bytes, CrossZoneBytes: l.CrossZone,
		Evidence: l.Evidence, Unsized: l.Routes > 0 && !l.Sized(),
		Cost: l.Cents, Low: l.Cents, High: l.Cents, Monthly: l.MonthlyCents, Unrounded: l.Cost,
	}
	if l.CostLow < l.CostHigh {
		line.Low, line.High = min(pricing.Round(l.CostLow), l.Cents), max(pricing.Round(l.CostHigh), l.Cents)
	}
	return line
}

func serviceLineOf(l *pricing.Line) Line {
	line, service := lineOf(l), attribution.ParseService(l.Name)
	line.Name, line.Namespace = Text(service.Name), Text(service.Namespace)
	return line
}

// withPrevious gives each line its earlier cost. It adds the lines that exist only in the earlier
// period, so that the earlier costs also sum to their total.
func withPrevious(lines, earlier []Line) []Line {
	type key struct {
		namespace, name Text
		rest            bool
	}
	index := make(map[key]int, len(lines))
	for i := range lines {
		index[key{lines[i].Namespace, lines[i].Name, lines[i].Rest}], lines[i].Previous = i, new(pricing.Cents)
	}
	for _, was := range earlier {
		switch i, ok := index[key{was.Namespace, was.Name, was.Rest}]; {
		case ok && was.Unsized:
			lines[i].Previous = nil
		case ok:
			*lines[i].Previous, lines[i].PreviousUnrounded = was.Cost, was.Unrounded
		case was.Cost != 0:
			lines = append(lines, Line{
				Name: was.Name, Namespace: was.Namespace, Rest: was.Rest, Team: was.Team, Evidence: cluster.Inferred,
				Previous: new(was.Cost), PreviousUnrounded: was.Unrounded,
			})
		}
	}
	return lines
}

// each converts a list. The result is never nil, so an empty list encodes as [].
func each[T, U any](items []T, convert func(*T) U) []U {
	converted := make([]U, len(items))
	for i := range items {
		converted[i] = convert(&items[i])
	}
	return converted
}

// method explains how r's figures were calculated. The text is stored with them, because a later
// version may calculate differently.
func method(r *Report) []string {
	p, counted := r.Period, r.Coverage.Counted
	period := fmt.Sprintf("The figures count from %s to %s, %s time.", p.FormatTime(counted.From), p.FormatTime(counted.To), p.TimeZone)
	switch {
	case counted.From.Before(p.From) || p.Kind != WeekSoFar && counted.To.After(p.To):
		period += " That is more than the days named, because old traffic is kept only by whole UTC days."
	case p.From.Minute() != 0:
		period += " Traffic is kept by whole UTC hours, so in this time zone a day starts at the first whole UTC hour after midnight."
	}

	return []string{
		period + " Time that was not observed is left out of every figure, and is not estimated.",
		"Cost is the bytes that crossed zones, in GiB of 1,073,741,824 bytes, times the price. A month is 730 hours at the rate of the observed time. Amounts are rounded so that every table adds up to the total. Discounts and taxes are left out.",
		"Measured bytes are a client's own count. Inferred bytes follow from how far a group read or a topic grew, the size of its records and where its copies are. Where a zone or a record size is unknown, the figure is the expected value, within a low-to-high range.",
		"Reading is charged to the team and service of the consumer group. Writing and copying between brokers are charged to those of the topic. Traffic with no team or service is listed as unattributed.",
		"To explain the change, the earlier period is first scaled to the same observed time. Volume is the effect of moving more or fewer bytes, with the same share crossing zones. Placement is the effect of a change in that share. Price is the effect of a change in the price since the earlier report was issued.",
		"An action's saving is the monthly cost of the traffic that would no longer cross zones, minus any traffic that the action adds. It assumes this period's traffic, and that the actions before it are done. Where a zone is unknown, only the low end counts. What is already fixed, and how far batching and compression would shrink a topic, are as seen when the report was made.",
	}
}
