package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/pricing"
)

// This file holds the sentences that all output formats share. They are written for a reader who
// does not know Kafka. Only Title includes untrusted names.

// About says what the report is about.
const About = "Kafka carries data between our applications, and runs in several of the cloud provider's data centres (zones) so that one can fail. " +
	"Data that crosses between zones is billed, but the invoice does not say whose it was. This report does."

// Title names the report and its period.
func (r *Report) Title() string {
	title := fmt.Sprintf("Kafka cross-zone cost, %s, %s", r.Cluster, r.Period)
	if r.Team != "" {
		title = fmt.Sprintf("Kafka cross-zone cost of team %s, %s, %s", r.Team.Short(64), r.Cluster, r.Period)
	}
	if r.Revision > 1 {
		title += fmt.Sprintf(" (revision %d)", r.Revision)
	}
	return title
}

// FileName names a file of the report, without an extension.
func (r *Report) FileName() string {
	words := strings.FieldsFunc(string(r.Team), func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) })
	subject := strings.Join(append([]string{r.Cluster}, words...), "-")
	name := fmt.Sprintf("rackpulse-%s-%s-to-%s", subject, r.Period.FirstDay, r.Period.LastDay)
	if r.Revision > 0 {
		name += fmt.Sprintf("-r%d", r.Revision)
	}
	return name
}

// Status says whether the report is final.
func (r *Report) Status() string {
	at := r.Period.FormatTime(r.MadeAt) + " " + r.Period.TimeZone
	switch r.Revision {
	case 0:
		return "Made on demand " + at + "; not archived"
	case 1:
		return "Issued " + at
	}
	return fmt.Sprintf("Revision %d, issued %s", r.Revision, at)
}

// Money formats an amount to the cent.
func (r *Report) Money(c pricing.Cents) string { return c.In(r.Price.Currency) }

// Signed formats a change, with its sign.
func (r *Report) Signed(c pricing.Cents) string {
	if c > 0 {
		return "+" + r.Money(c)
	}
	return strings.Replace(r.Money(c), "-", "−", 1)
}

// PeriodLabel names the report's period, as a heading.
func (r *Report) PeriodLabel() string {
	return map[Kind]string{Week: "This week", WeekSoFar: "Week so far", Range: "This period"}[r.Period.Kind]
}

// PreviousLabel names the period that the report is compared with.
func (r *Report) PreviousLabel() string {
	if r.Period.Kind == Range {
		return "Period before"
	}
	return "Week before"
}

// lowCoverage is the observed share of a period below which the headline states the observed time.
const lowCoverage = 0.9

// Headline states the cost and its change in one sentence.
func (r *Report) Headline() string {
	when := strings.ToLower(r.PeriodLabel())
	if r.Period.Kind == WeekSoFar {
		when = "so far this week"
	}
	switch {
	case r.Coverage.ObservedSeconds == 0:
		return "Nothing was observed " + when + ", so the cost is unknown."
	case r.Total == nil:
		return "The cost " + when + " is unknown, because the size of the records is unknown."
	}
	headline := fmt.Sprintf("Traffic between zones cost %s %s", r.Cost(r.Total), when)
	if r.Coverage.Observed() < lowCoverage {
		headline += " (" + human.Duration(time.Duration(r.Coverage.ObservedSeconds)*time.Second) + " observed)"
	}
	growth, ok := r.Growth(r.Total)
	if !ok {
		return headline + "."
	}
	before := "the " + strings.ToLower(r.PreviousLabel())
	switch {
	case math.Abs(growth) < 0.005:
		headline += ", about the same as " + before
	case growth > 0:
		headline += ", " + Percent(growth) + " more than " + before
	default:
		headline += ", " + Percent(-growth) + " less than " + before
	}
	if r.CoverageDiffers() {
		headline += ", comparing equal observed time"
	}
	return headline + "."
}

// Percent formats a share. It never rounds a partial share to 0% or 100%.
func Percent(share float64) string {
	switch {
	case share > 0 && share < 0.005:
		return "<1%"
	case share >= 0.995 && share < 1:
		return ">99%"
	}
	return human.Int(int64(math.Round(share*100))) + "%"
}

// KindLabel names a kind of traffic for a reader.
func KindLabel(kind Text) string {
	return cmp.Or(map[insight.TrafficKind]string{
		insight.Fetch:       "Applications reading",
		insight.Replay:      "Applications reading again",
		insight.Produce:     "Applications writing",
		insight.Replication: "Copying between brokers, for safety",
		insight.Monitoring:  "Rackpulse's own monitoring",
		insight.Unexplained: "Served by brokers, but unexplained",
	}[insight.TrafficKind(kind)], kind.String())
}

// HasServices reports whether any of the cost has a service.
func (r *Report) HasServices() bool {
	return slices.ContainsFunc(r.Services, func(l Line) bool { return attribution.Attributed(string(l.Name)) })
}

// FullName is the line's name, after its namespace if it has one.
func (l *Line) FullName() Text {
	if l.Namespace == "" {
		return l.Name
	}
	return l.Namespace + "/" + l.Name
}

// Top returns at most n lines that still sum to the total: the last holds the others.
func Top(lines []Line, n int) []Line {
	if len(lines) <= n {
		return lines
	}
	others := Line{Name: Text(human.Count(len(lines)-n+1, "other")), Evidence: lines[n-1].Evidence, Unsized: true}
	for _, l := range lines[n-1:] {
		others.Evidence = min(others.Evidence, l.Evidence)
		others.Unsized = others.Unsized && l.Unsized
		others.Bytes += l.Bytes
		others.CrossZoneBytes += l.CrossZoneBytes
		others.Cost += l.Cost
		others.Unrounded += l.Unrounded
		others.PreviousUnrounded += l.PreviousUnrounded
		others.Low += l.Low
		others.High += l.High
		others.Monthly += l.Monthly
		if l.Previous != nil {
			others.Previous = cmp.Or(others.Previous, new(pricing.Cents))
			*others.Previous += *l.Previous
		}
	}
	return append(lines[:n-1:n-1], others)
}

// CostBefore formats a line's cost in the earlier period.
func (r *Report) CostBefore(l *Line) string {
	if l.Previous == nil {
		return "unknown"
	}
	return r.costText(*l.Previous, l.PreviousUnrounded)
}

// Cost formats a line's cost.
func (r *Report) Cost(l *Line) string {
	if l.Unsized {
		return "unknown"
	}
	return r.costText(l.Cost, l.Unrounded)
}

// TotalBefore formats the earlier period's total. The report must have a Change.
func (r *Report) TotalBefore() string {
	return r.costText(r.Change.Previous, r.Total.PreviousUnrounded)
}

// TotalOfMonths formats the total of n months at this rate.
func (r *Report) TotalOfMonths(n int) string {
	if r.Total.Monthly == 0 && r.Total.Unrounded > 0 {
		return "<" + r.Money(pricing.Cents(n)) // less than a cent a month
	}
	return r.Money(pricing.Cents(n) * r.Total.Monthly)
}

// costText never rounds a cost down to zero.
func (r *Report) costText(rounded pricing.Cents, unrounded float64) string {
	if rounded == 0 && unrounded > 0 {
		return "<" + r.Money(1)
	}
	return r.Money(rounded)
}
