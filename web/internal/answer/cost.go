package answer

import (
	"fmt"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/pricing"
	"github.com/rackpulse/rackpulse/web/internal/spell"
	"github.com/rackpulse/rackpulse/web/internal/tone"
)

// Costs is the priced traffic of a range.
type Costs struct {
	pricing.Bill
	Traffic history.Traffic
	Price   pricing.Price
}

// NewCosts prices traffic.
func NewCosts(traffic history.Traffic, price pricing.Price) *Costs {
	return &Costs{Bill: price.Bill(traffic), Traffic: traffic, Price: price}
}

// Headline is Answer with the monthly cost in brief.
func (c *Costs) Headline() Headline {
	if monthly := c.Monthly(&c.Total); monthly.Known() && c.Traffic.Observed > 0 {
		return Headline{c.Answer(), monthly.Text + " a month"}
	}
	return Headline{c.Answer(), "Unknown"}
}

// Answer says what cross-zone fetches cost.
func (c *Costs) Answer() Answer {
	total := &c.Total
	switch {
	case c.Traffic.Observed == 0:
		return Answer{tone.Unknown, "No traffic was observed in this range", "Cost is counted from one collection to the next, so it needs two of them."}
	case len(c.Traffic.Routes) == 0:
		return Answer{tone.Plain, "No group was seen to read anything", "Observed for " + human.Duration(c.Traffic.Observed) + "."}
	case !total.Sized():
		return Answer{tone.Unknown, "The cost is unknown", spell.Sentence(unsized)}
	}
	a := Answer{
		Text:   "Cross-zone fetches cost " + c.Monthly(total).Words() + " a month",
		Detail: fmt.Sprintf("At the pace of the %s observed, which cost %s", human.Duration(c.Traffic.Observed), c.Cost(total).Words()),
	}
	if total.CrossZoneLow != total.CrossZoneHigh {
		a.Detail += " (" + c.extremes(total) + " at the extremes)"
	}
	a.Detail += "."
	return a
}

// Money spells an amount in the price's currency.
func (c *Costs) Money(amount float64) string { return spell.Money(amount, c.Price.Currency) }

// extremes spells the least and the most that a line may have cost.
func (c *Costs) extremes(l *pricing.Line) string {
	return c.Money(l.CostLow) + " to " + c.Money(l.CostHigh)
}

// Cost is what a line cost in the observed time.
func (c *Costs) Cost(l *pricing.Line) spell.Figure {
	f := c.figure(l, c.Money(l.Cost))
	if f.Known() && l.CrossZoneLow != l.CrossZoneHigh {
		f.Basis = "an expected value, in a range from " + c.extremes(l)
	}
	return f
}

// Monthly is a line's cost kept up for a month. A projection is never measured.
func (c *Costs) Monthly(l *pricing.Line) spell.Figure {
	f := c.figure(l, c.Money(l.Monthly))
	if f.Known() {
		f.Evidence, f.Basis = min(f.Evidence, cluster.Inferred), "the observed pace, kept up for 730 hours"
		if l.Evidence == cluster.Unknown {
			f.Basis = "an expected cost, kept up for 730 hours"
		}
	}
	return f
}

// CrossZone is the volume of a line that left its zone.
func (c *Costs) CrossZone(l *pricing.Line) spell.Figure { return c.figure(l, spell.Bytes(l.CrossZone)) }

// Fetched is the whole volume of a line.
func (c *Costs) Fetched(l *pricing.Line) spell.Figure {
	if !l.Sized() {
		return c.figure(l, "")
	}
	fetched := cluster.Infer(l.Bytes, cluster.Exact, "records read, times their sampled size")
	if l.Unsized > 0 {
		fetched.Bound = cluster.AtLeast
	}
	return spell.Of(fetched, spell.Bytes)
}

const unsized = "no record size is known; allow Read on the topics, or DescribeLogDirs"

// figure qualifies text, which is derived from a line's cross-zone volume.
func (c *Costs) figure(l *pricing.Line, text string) spell.Figure {
	f := spell.Figure{Text: text, Evidence: l.Evidence}
	switch {
	case !l.Sized() && l.Unsized == 0:
		return spell.Figure{Text: spell.Unknown, Basis: "no reads were observed in this range"}
	case !l.Sized():
		return spell.Figure{Text: spell.Unknown, Basis: unsized}
	case l.Evidence == cluster.Measured:
		f.Basis = "clients report their bytes from each broker"
	case l.Evidence == cluster.Inferred:
		f.Basis = "from offsets, record sizes and the zones of brokers and members"
	case l.CrossZoneLow == l.CrossZoneHigh && l.Unsized > 0:
		f.Text, f.Basis = "≥ "+text, "part of the traffic has no known size"
	default:
		f.Text = "≈ " + text
		f.Basis = "an expected value, as a zone is not known; set client.rack, or map subnets to zones"
	}
	if l.Unsized > 0 {
		f.Basis += fmt.Sprintf(" (leaves out %s of unknown size)", human.Count(l.Unsized, "record"))
	}
	return f
}
