package pricing

import (
	"context"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// TrafficStore is the stored traffic.
type TrafficStore interface {
	Traffic(ctx context.Context, cluster string, r history.Range) (history.Traffic, error)
	// Volumes returns, for each range, the sum of the routes that keep selects.
	Volumes(ctx context.Context, cluster string, ranges []history.Range, keep func(insight.Route) bool) ([]insight.Volume, error)
}

// Statement is a bill with its trend and its change from the range before.
type Statement struct {
	Bill
	Trend []Period // oldest first; an unobserved one is absent

	// Change and Achieved compare the bill with Earlier, the range of the same
	// length just before it.
	Earlier  history.Range
	Change   cluster.Maybe[Change]
	Achieved []Achievement
}

// Period is one step of a trend.
type Period struct {
	Start            time.Time
	Length, Observed time.Duration
	Cost             cluster.Maybe[float64] // of the observed time
}

// Statement adds the trend and the change to a bill of the requested range. team is the one that
// the bill is for, or empty.
func (b *Bill) Statement(ctx context.Context, past TrafficStore, c *insight.Cluster, requested history.Range, team string) (*Statement, error) {
	s, p := &Statement{Bill: *b}, b.Price
	if s.Observed == 0 {
		return s, nil
	}

	s.Earlier = history.Range{From: s.Range.From.Add(-requested.To.Sub(requested.From)), To: s.Range.From}
	before, err := past.Traffic(ctx, c.Name, s.Earlier)
	if err != nil {
		return nil, err
	}
	earlier := p.billByTeam(c, before)
	if team != "" {
		earlier = earlier.narrow(team)
	}
	s.Earlier = before.Range
	s.Change.Value, s.Change.Known = s.ChangeSince(&earlier)
	s.Achieved = s.AchievedSince(&earlier)

	bars := mergeBuckets(b.buckets, trendStep(requested))
	// A bucket sums all routes, so a subset of them needs its own query.
	if team != "" || p.FreeReplication {
		ranges := make([]history.Range, len(bars))
		for i, bar := range bars {
			ranges[i] = overlap(history.Range{From: bar.Start, To: bar.Start.Add(bar.Length)}, b.Range)
		}
		volumes, err := past.Volumes(ctx, c.Name, ranges, func(r insight.Route) bool {
			return p.Bills(r.Kind) && (team == "" || c.TeamOfRoute(&r) == team)
		})
		if err != nil {
			return nil, err
		}
		for i := range bars {
			bars[i].Volume = volumes[i]
		}
	}
	for _, bar := range bars {
		cost := cluster.Maybe[float64]{Value: p.Of(bar.CrossZone), Known: bar.Bytes > 0 || bar.Unsized == 0}
		s.Trend = append(s.Trend, Period{bar.Start, bar.Length, bar.Observed, cost})
	}
	return s, nil
}

// trendStep returns a period length that keeps a trend to a few dozen periods.
func trendStep(r history.Range) time.Duration {
	const maxPeriods, day = 32, 24 * time.Hour
	for _, step := range []time.Duration{time.Hour, 3 * time.Hour, day, 7 * day} {
		if r.To.Sub(r.From) <= maxPeriods*step {
			return step
		}
	}
	return 28 * day
}

// mergeBuckets merges the observed buckets into ones at least step long.
func mergeBuckets(buckets []history.TrafficBucket, step time.Duration) (merged []history.TrafficBucket) {
	for _, b := range buckets {
		if b.Observed == 0 {
			continue
		}
		if start := b.Start.Truncate(step); len(merged) == 0 || !merged[len(merged)-1].Start.Equal(start) {
			merged = append(merged, history.TrafficBucket{Start: start, Length: max(step, b.Length)})
		}
		merged[len(merged)-1].Observed += b.Observed
		merged[len(merged)-1].Add(b.Volume)
	}
	return merged
}

func overlap(a, b history.Range) history.Range {
	if b.From.After(a.From) {
		a.From = b.From
	}
	if b.To.Before(a.To) {
		a.To = b.To
	}
	return a
}
