package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/pricing"
)

// Observed is the share of the period that was observed, from 0 to 1.
func (c *Coverage) Observed() float64 {
	if length := c.Counted.To.Sub(c.Counted.From); length > 0 {
		return min(c.ObservedSeconds/length.Seconds(), 1)
	}
	return 0
}

// Reliability says how much of the period was observed, and what evidence the total rests on.
func (r *Report) Reliability() string {
	c := &r.Coverage
	text := "The whole period was observed."
	if missed := c.Counted.To.Sub(c.Counted.From) - time.Duration(c.ObservedSeconds*float64(time.Second)); missed >= time.Minute {
		text = fmt.Sprintf("%s of the period was observed; the other %s is left out, so the invoice may be higher.", Percent(c.Observed()), human.Duration(missed.Round(time.Minute)))
	}
	if c.MeasuredBytes+c.InferredBytes+c.UnknownBytes > 0 && r.Total != nil {
		measured, inferred, unknown := evidenceShares(c)
		text += fmt.Sprintf(" Of the cost, %d%% was measured directly, %d%% is inferred from Kafka's own records, and %d%% is an estimate where a location or size is unknown.",
			measured, inferred, unknown)
		if r.Total.Low < r.Total.High {
			text += fmt.Sprintf(" That puts the total between %s and %s.", r.Money(r.Total.Low), r.Money(r.Total.High))
		}
	}
	if c.UnsizedRecords > 0 {
		text += " Left out because their size is unknown: " + human.Count(c.UnsizedRecords, "record") + "."
	}
	return text
}

// evidenceShares returns percentages. It rounds the running sums, so that they add up to 100.
func evidenceShares(c *Coverage) (measured, inferred, unknown int) {
	upTo := func(bytes int64) int {
		return int(math.Round(100 * float64(bytes) / float64(c.MeasuredBytes+c.InferredBytes+c.UnknownBytes)))
	}
	measured, known := upTo(c.MeasuredBytes), upTo(c.MeasuredBytes+c.InferredBytes)
	return measured, known - measured, 100 - known
}

// Rate states the price.
func (p Price) Rate() string {
	rate := fmt.Sprintf("The price is %s %s for each GiB (about a gigabyte) that crosses", p.Currency, strconv.FormatFloat(math.Round(p.PerGiB*1e6)/1e6, 'f', -1, 64))
	if words := pricing.Direction(p.Direction).Description(); words != "" {
		rate += ", " + words
	}
	if p.FreeReplication {
		rate += "; copying between Kafka servers is free"
	}
	origin := p.Provider
	if p.AsOf != "" {
		origin = strings.TrimPrefix(origin+", as of "+p.AsOf, ", ")
	}
	if origin != "" {
		rate += " (" + origin + ")"
	}
	return rate + "."
}

// Warning is empty unless the price is assumed.
func (p Price) Warning() string {
	if p.Assumed == "" {
		return ""
	}
	return fmt.Sprintf("No price is chosen, so the %s price is assumed: %s. The wrong price can double the total, so no report is sent until price.preset is set in the config.", p.Provider, p.Assumed)
}
