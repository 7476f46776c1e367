package billing

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/pricing"
	"github.com/rackpulse/rackpulse/internal/testkit"
)

// reader is all that a request brings. In any range, team a read gib across zones and team b 1 GiB.
type reader struct {
	cycle *insight.Cluster
	price pricing.Price
	span  history.Range
	gib   int64
}

func newReader() reader {
	end := time.Date(2026, 3, 9, 12, 30, 0, 0, time.UTC)
	return reader{&insight.Cluster{Name: "prod"}, pricing.Price{PerGiB: 1, Currency: "USD"}, history.Range{From: end.Add(-24 * time.Hour), To: end}, 2}
}

func (r reader) Traffic(ctx context.Context, _ string, span history.Range) (history.Traffic, error) {
	route := func(team string, gib int64) insight.Traffic {
		return insight.Traffic{
			Route:  insight.Route{Kind: insight.Fetch, Group: team, Team: team, Evidence: cluster.Inferred},
			Volume: insight.Volume{Bytes: gib << 30, CrossZone: gib << 30},
		}
	}
	covered := history.Range{From: span.From.Truncate(time.Hour), To: span.To.Truncate(time.Hour)}
	return history.Traffic{Range: covered, Observed: time.Hour, Routes: []insight.Traffic{route("a", r.gib), route("b", 1)}}, ctx.Err()
}

func (reader) Volumes(context.Context, string, []history.Range, func(insight.Route) bool) ([]insight.Volume, error) {
	return nil, nil
}

func (r reader) read(t *testing.T, c *Cache) Range {
	t.Helper()
	found, err := c.Read(t.Context(), r, r.price, r.cycle, r.span)
	testkit.Must(t, err)
	return found
}

func (r *reader) move(by time.Duration) {
	r.span = history.Range{From: r.span.From.Add(by), To: r.span.To.Add(by)}
}

func TestResultsAreSharedUntilAnInputChanges(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*reader)
		shared bool
		cents  pricing.Cents
	}{
		"a second later":     {func(r *reader) { r.move(time.Second) }, true, 300},
		"an hour later":      {func(r *reader) { r.move(time.Hour) }, false, 300},
		"another length":     {func(r *reader) { r.span.From = r.span.From.Add(time.Minute) }, false, 300},
		"the next cycle":     {func(r *reader) { r.cycle = new(*r.cycle) }, false, 300},
		"the cycle is saved": {func(r *reader) { r.gib++ }, false, 400},
		"a new price":        {func(r *reader) { r.price.PerGiB = 2 }, false, 600},
	} {
		r, cache := newReader(), new(Cache)
		before := r.read(t, cache)
		c.change(&r)
		after := r.read(t, cache)
		sameBill, samePlan := before.Bill("") == after.Bill(""), before.Plan(before.Bill("a")) == after.Plan(after.Bill("b"))
		if got := after.Bill("").Total.Cents; sameBill != c.shared || samePlan != c.shared || got != c.cents {
			t.Errorf("%s: %d cents, the same bill %v, the same plan %v; want %d and %v", name, got, sameBill, samePlan, c.cents, c.shared)
		}
	}
}

func TestEachTeamGetsItsOwnStatementAfterAReaderLeft(t *testing.T) {
	shared := newReader().read(t, new(Cache))
	gone, cancel := context.WithCancel(t.Context())
	cancel()
	for team, want := range map[string]pricing.Cents{"": 300, "a": 200, "b": 100} {
		if _, err := shared.Statement(gone, team); err == nil {
			t.Errorf("team %q: a failed read gave a statement", team)
		}
		s, err := shared.Statement(t.Context(), team)
		testkit.Must(t, err)
		if s.Total.Cents != want {
			t.Errorf("team %q pays %d cents, want %d", team, s.Total.Cents, want)
		}
	}
}

func TestCacheIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, cache := newReader(), new(Cache)
		want := func(when string, ranges int) {
			cache.mu.Lock()
			defer cache.mu.Unlock()
			if len(cache.entries) != ranges {
				t.Errorf("%s, %d ranges are kept, want %d", when, len(cache.entries), ranges)
			}
		}
		for range 2 * maxRanges {
			r.move(time.Hour)
			r.read(t, cache)
		}
		want("after many ranges", maxRanges)
		r.cycle = new(*r.cycle)
		r.read(t, cache)
		want("in the next cycle", 1)
		time.Sleep(keptFor + time.Second)
		want("without readers", 0)
	})
}
