package pricing_test

import (
	"context"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/pricing"
)

var midnight = time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)

// hourly stores the same hour over and over, but for team x's group, which has
// read locally since midnight. The hour from 01:00 was not observed.
type hourly struct{}

func (h hourly) Volumes(ctx context.Context, cluster string, ranges []history.Range, keep func(insight.Route) bool) ([]insight.Volume, error) {
	volumes := make([]insight.Volume, len(ranges))
	for i, r := range ranges {
		traffic, _ := h.Traffic(ctx, cluster, r)
		for _, t := range traffic.Routes {
			if keep(t.Route) {
				volumes[i].Add(t.Volume)
			}
		}
	}
	return volumes, nil
}

func (hourly) Traffic(_ context.Context, _ string, r history.Range) (history.Traffic, error) {
	traffic := history.Traffic{Range: r}
	for start := r.From; start.Before(r.To); start = start.Add(time.Hour) {
		if start.Equal(midnight.Add(time.Hour)) {
			continue
		}
		routes := []insight.Traffic{crossing("g", gib), ofKind(insight.Produce, 2*gib), ofKind(insight.Replication, 4*gib)}
		if !start.Before(midnight) {
			routes[0] = local("g", gib)
		}
		routes[0].Team, routes[1].Team = "x", "x"
		bucket := history.TrafficBucket{Start: start, Length: time.Hour, Observed: time.Hour}
		for _, route := range routes {
			bucket.Add(route.Volume)
		}
		traffic.Routes, traffic.Buckets = append(traffic.Routes, routes...), append(traffic.Buckets, bucket)
		traffic.Observed += time.Hour
	}
	return traffic, nil
}

func TestTheTrendSumsToTheBill(t *testing.T) {
	for _, c := range []struct {
		team           string
		free           bool
		hours, periods int
		want           float64
	}{
		{"", false, 6, 5, 30},
		{"x", false, 6, 5, 10},
		{"", true, 6, 5, 10},
		{"x", false, 101, 5, 200},
	} {
		price := dollar
		price.FreeReplication = c.free
		s, err := statementOf(t, price, history.Range{From: midnight, To: midnight.Add(time.Duration(c.hours) * time.Hour)}, c.team)
		if err != nil {
			t.Fatal(err)
		}
		var sum float64
		for _, period := range s.Trend {
			sum += period.Cost.Value
		}
		if len(s.Trend) != c.periods || sum != c.want || s.Total.Cost != c.want {
			t.Errorf("%+v: %d periods sum to %v, of a bill of %v", c, len(s.Trend), sum, s.Total.Cost)
		}
	}
}

func TestAStatementLooksBackOneRange(t *testing.T) {
	s, err := statementOf(t, dollar, history.Range{From: midnight, To: midnight.Add(6 * time.Hour)}, "")
	if err != nil {
		t.Fatal(err)
	}
	if want := (pricing.Change{Total: -1200, Coverage: -700, Placement: -500}); !s.Change.Known || s.Change.Value != want {
		t.Errorf("the change is %+v, want %+v", s.Change, want)
	}
	if len(s.Achieved) != 1 || s.Achieved[0].Saved != 5 || s.Achieved[0].Monthly != 730 {
		t.Errorf("achieved: %+v", s.Achieved)
	}
}

func statementOf(t *testing.T, p pricing.Price, r history.Range, team string) (*pricing.Statement, error) {
	c := newCluster("g")
	traffic, err := hourly{}.Traffic(t.Context(), c.Name, r)
	if err != nil {
		return nil, err
	}
	bill := p.BillFor(c, traffic, team)
	return bill.Statement(t.Context(), hourly{}, c, r, team)
}
