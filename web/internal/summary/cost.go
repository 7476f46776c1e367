package summary

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/pricing"
	"github.com/rackpulse/rackpulse/internal/pricing/plan"
	"github.com/rackpulse/rackpulse/web/internal/format"
)

// Costs is the priced traffic of a range.
type Costs struct {
	pricing.Bill
	RangeNote string // from WidenedRange
}

// Headline is Answer with the monthly cost in brief.
func (c *Costs) Headline() Headline {
	if monthly := c.Monthly(&c.Total); monthly.Known() && c.Observed > 0 {
		return Headline{c.Answer(), monthly.Text + " a month"}
	}
	return Headline{c.Answer(), "Unknown"}
}

// Answer says what traffic between zones costs.
func (c *Costs) Answer() Answer {
	total := &c.Total
	switch {
	case c.Observed == 0:
		return Answer{format.Unknown, "No traffic was observed in this range", "Rackpulse counts traffic between collections, so it needs at least two."}
	case len(c.Routes) == 0:
		return Answer{format.Plain, "No traffic was seen", "Observed for " + human.Duration(c.Observed) + "."}
	case !total.Sized():
		return Answer{format.Unknown, "The cost is unknown", format.Sentence(unsizedBasis)}
	case c.Price.PerGiB == 0:
		return Answer{format.Plain, "Cross-zone transfers are free at this price",
			fmt.Sprintf("In the %s observed, %s crossed zones.", human.Duration(c.Observed), c.CrossZone(total).InWords())}
	}
	a := Answer{
		Text:   "Cross-zone transfers cost " + c.Monthly(total).InWords() + " a month",
		Detail: fmt.Sprintf("Projected from the %s observed, which cost %s", human.Duration(c.Observed), c.Cost(total).InWords()),
	}
	if extremes, differ := c.extremes(total); differ {
		a.Detail += " (possible range: " + extremes + ")"
	}
	a.Detail += "." + c.RangeNote
	return a
}

// WithPlan is Answer, ending with what could be saved.
func (c *Costs) WithPlan(p *plan.Plan) Answer {
	a := c.Answer()
	sure, expected := c.Money(p.Monthly.Amount()), c.Money((p.Monthly + p.Possible).Amount())
	switch {
	case p.Monthly+p.Possible == 0:
	case p.Monthly == 0:
		a.Detail += " The plan below may save about " + expected + " a month."
	case sure != expected:
		a.Detail += " The plan below would save at least " + sure + " a month."
	default:
		a.Detail += " The plan below would save " + sure + " a month."
	}
	return a
}

// Money formats an amount in the price's currency.
func (c *Costs) Money(amount float64) string { return format.Money(amount, c.Price.Currency) }

// toTheCent formats an amount for a column that must add up. It never rounds a cost down to zero.
func (c *Costs) toTheCent(cents pricing.Cents, unrounded float64) string {
	if cents == 0 && unrounded > 0 {
		return "<" + pricing.Cents(1).In(c.Price.Currency)
	}
	return cents.In(c.Price.Currency)
}

// extremes formats the least and the most that a line may have cost.
func (c *Costs) extremes(l *pricing.Line) (text string, differ bool) {
	low, high := c.Money(l.CostLow), c.Money(l.CostHigh)
	return low + " to " + high, low != high
}

// Cost is what a line cost in the observed time.
func (c *Costs) Cost(l *pricing.Line) format.Figure {
	f := c.figure(l, c.toTheCent(l.Cents, l.Cost))
	if extremes, differ := c.extremes(l); f.Known() && differ {
		f.Basis = "an estimate, in a range from " + extremes
	}
	return f
}

// Monthly projects a line's cost over a month. A projection is never measured.
func (c *Costs) Monthly(l *pricing.Line) format.Figure {
	return c.projected(l, c.Money(cmp.Or(l.MonthlyCents.Amount(), l.Monthly))) // the cents that its tables show
}

// MonthlyToTheCent is Monthly for a column that must add up.
func (c *Costs) MonthlyToTheCent(l *pricing.Line) format.Figure {
	return c.projected(l, c.toTheCent(l.MonthlyCents, l.Monthly))
}

func (c *Costs) projected(l *pricing.Line, text string) format.Figure {
	f := c.figure(l, text)
	if f.Known() {
		f.Evidence, f.Basis = min(f.Evidence, cluster.Inferred), "the observed cost, at this rate for a month"
		if l.Evidence == cluster.Unknown {
			f.Basis = "an estimated cost, at this rate for a month"
		}
	}
	return f
}

// CrossZone is the volume of a line that left its zone.
func (c *Costs) CrossZone(l *pricing.Line) format.Figure {
	return c.figure(l, format.Bytes(l.CrossZone))
}

// AllTraffic is the whole volume of a line, whether or not it left its zone.
func (c *Costs) AllTraffic(l *pricing.Line) format.Figure {
	if !l.Sized() {
		return c.figure(l, "")
	}
	moved := cluster.Infer(l.Bytes, cluster.Exact, "the number of records multiplied by their sampled size")
	if l.Evidence == cluster.Measured {
		moved = cluster.Measure(l.Bytes, measuredBasis)
	}
	if l.Unsized > 0 {
		moved.Bound = cluster.AtLeast
	}
	return format.Of(moved, format.Bytes)
}

const (
	measuredBasis = "clients count their own bytes to and from each broker"
	unsizedBasis  = "no record size is known; allow Read on the topics, or DescribeLogDirs"
)

// figure adds a line's evidence and basis to text, a value derived from its cross-zone volume.
func (c *Costs) figure(l *pricing.Line, text string) format.Figure {
	f := format.Figure{Text: text, Evidence: l.Evidence}
	switch {
	case !l.Sized() && l.Unsized == 0:
		return format.Figure{Text: format.UnknownText, Basis: "no traffic was observed in this range"}
	case !l.Sized():
		return format.Figure{Text: format.UnknownText, Basis: unsizedBasis}
	case l.Evidence == cluster.Measured:
		f.Basis = measuredBasis
	case l.Evidence == cluster.Inferred:
		f.Basis = "from offsets, record sizes and the zones of brokers and clients"
	case l.CrossZoneLow == l.CrossZoneHigh && l.Unsized > 0:
		f.Text, f.Basis = "≥ "+text, "part of the traffic has no known size"
	default:
		if !strings.HasPrefix(text, "<") {
			f.Text = "≈ " + text
		}
		f.Basis = "an estimate; map subnets to zones, or add client metrics"
	}
	if l.Unsized > 0 {
		f.Basis += fmt.Sprintf(" (leaves out %s of unknown size)", human.Count(l.Unsized, "record"))
	}
	return f
}

// PriceTerms says which price is in use, and where it comes from.
func (c *Costs) PriceTerms() string {
	p := c.Price
	terms := fmt.Sprintf("%.6g %s for each GiB that crosses zones", p.PerGiB, p.Currency)
	if direction := p.Direction.Description(); direction != "" {
		terms += ", " + direction
	}
	if p.FreeReplication {
		terms += "; replication is free"
	}
	if p.Provider() != "" {
		terms = p.Provider() + ": " + terms
	}
	if p.AsOf != "" {
		terms += " (as of " + p.AsOf + ")"
	}
	if p.LeavesOut != "" {
		terms += ". That leaves out " + p.LeavesOut
	}
	return terms + "."
}
