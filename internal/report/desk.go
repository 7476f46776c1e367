package report

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/pricing"
)

// Generator makes reports. It is safe for concurrent use. Its methods take the cluster
// as it is now; one with only a name and teams will do.
type Generator struct {
	Archive
	Schedule Schedule
	Price    pricing.Source // nil if none was chosen
}

// PriceFor returns the price of a report that is made now.
func (d *Generator) PriceFor(c *insight.Cluster) pricing.Price {
	if d.Price == nil {
		return pricing.Price{}.For(c)
	}
	return d.Price.For(c)
}

// Draft makes a report without archiving it, of one team's traffic unless team is empty.
func (d *Generator) Draft(ctx context.Context, c *insight.Cluster, p Period, team string, now time.Time) (*Report, error) {
	price := d.PriceFor(c)
	this, err := d.account(ctx, c, p, price, team, now)
	if err != nil {
		return nil, err
	}

	// A week is compared with the one before as that was issued, at its price.
	before := p.before()
	if p.Kind != Range {
		issued, err := d.issuedBefore(ctx, c.Name, p)
		if err != nil {
			return nil, err
		}
		if issued != nil {
			price = issued.Price.pricing()
			if p.Kind == Week {
				before = issued.Period
			}
		}
	}
	earlier, err := d.account(ctx, c, before, price, team, now)
	if err != nil {
		return nil, err
	}
	return compose(c, this, earlier, team, now), nil
}

func (d *Generator) issuedBefore(ctx context.Context, cluster string, p Period) (*Report, error) {
	entries, err := d.Reports(ctx, cluster)
	for i := range entries {
		if week := &entries[i].Period; week.To.Equal(p.From) {
			return d.Report(ctx, cluster, week.FirstDay, 0)
		}
	}
	return nil, err
}

func (d *Generator) account(ctx context.Context, c *insight.Cluster, p Period, price pricing.Price, team string, now time.Time) (*account, error) {
	passed := history.Range{From: p.From.UTC(), To: p.To.UTC()}
	if now.Before(p.To) {
		passed.To = latest(now, p.From).UTC()
	}
	traffic, err := d.Traffic(ctx, c.Name, passed)
	if err != nil {
		return nil, err
	}
	// The store ends a range at the latest collection. What follows is a gap.
	if traffic.Observed <= 0 {
		traffic.Range = passed
	}
	traffic.Range.To = latest(traffic.Range.To, passed.To)
	return &account{p, price.BillFor(c, traffic, team)}, nil
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// Revise issues a week again from today's data, price and teams. Its earlier
// revisions stay.
func (d *Generator) Revise(ctx context.Context, c *insight.Cluster, week Date, reason string, now time.Time) (*Report, error) {
	const longestReason = 500
	if reason = strings.TrimSpace(reason); reason == "" || len(reason) > longestReason {
		return nil, fmt.Errorf("a revision needs a reason, of up to %d bytes", longestReason)
	}
	last, err := d.Report(ctx, c.Name, week, 0)
	if err != nil {
		return nil, err
	}
	if last.Price.Assumed == "" && !d.PriceFor(c).Chosen() {
		return nil, errors.New("that week was issued with a chosen price, and none is chosen now: give the config file")
	}
	r, err := d.Draft(ctx, c, last.Period, "", now)
	if err != nil {
		return nil, err
	}
	if r.Total == nil && last.Total != nil {
		return nil, errors.New("the traffic of that week is no longer stored")
	}
	r.Revision, r.Reason = last.Revision+1, Text(reason)
	return r, d.SaveReport(ctx, r, withheld(r, true))
}

// withheld says why r must not be sent. Of a run of unobserved weeks only the
// newest is sent, which is enough to raise the alarm.
func withheld(r *Report, newest bool) string {
	switch {
	case r.Price.Assumed != "":
		return "no price was chosen"
	case r.Coverage.ObservedSeconds == 0 && !newest:
		return "nothing was observed"
	}
	return ""
}
