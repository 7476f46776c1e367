// Package billing shares the bills and savings plans of a cycle among pages and API answers.
package billing

import (
	"context"
	"slices"
	"sync"
	"time"
	"weak"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/pricing"
	"github.com/rackpulse/rackpulse/internal/pricing/plan"
)

const (
	maxRanges = 4 // of all clusters together
	keptFor   = 30 * time.Second
)

// Cache holds what was worked out for the latest ranges. Its zero value is ready to use, and it is
// safe for concurrent use.
type Cache struct {
	mu      sync.Mutex
	entries []*entry // oldest first
}

// key is all that a range's results depend on. A cycle is published before it is stored, so the
// cycle alone does not tell what the store holds.
type key struct {
	cycle    weak.Pointer[insight.Cluster] // which also has the teams
	price    pricing.Price
	length   time.Duration // as requested
	from, to int64         // as covered
	observed time.Duration
	total    insight.Volume
}

type entry struct {
	key
	cluster string
	traffic history.Traffic

	bills           memo[string, *pricing.Bill]      // by team
	statements      memo[string, *pricing.Statement] // by team
	plan, ofReading memo[struct{}, *plan.Plan]
}

// Range gives the results for one range of one cycle. They are shared, and must not be changed.
// An empty team means all teams.
type Range struct {
	*entry
	whole     *insight.Cluster
	past      pricing.TrafficStore
	requested history.Range
}

// Read reads a range's traffic. If that, the cycle and the price are as in an earlier call, the two
// share their results. whole must not be narrowed to a team.
func (c *Cache) Read(ctx context.Context, past pricing.TrafficStore, price pricing.Source, whole *insight.Cluster, requested history.Range) (Range, error) {
	traffic, err := past.Traffic(ctx, whole.Name, requested)
	if err != nil {
		return Range{}, err
	}
	k := key{
		cycle: weak.Make(whole), price: price.For(whole), length: requested.To.Sub(requested.From),
		from: traffic.Range.From.UnixMilli(), to: traffic.Range.To.UnixMilli(), observed: traffic.Observed,
	}
	for i := range traffic.Routes {
		k.total.Add(traffic.Routes[i].Volume)
	}
	return Range{c.share(&entry{key: k, cluster: whole.Name, traffic: traffic}), whole, past, requested}, nil
}

// share returns the entry that has e's key, and adds e if there is none.
func (c *Cache) share(e *entry) *entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	k := e.key
	hasKey := func(other *entry) bool { return other.key == k }
	if i := slices.IndexFunc(c.entries, hasKey); i >= 0 {
		return c.entries[i]
	}
	c.entries = slices.DeleteFunc(c.entries, func(other *entry) bool { return other.cluster == e.cluster && other.cycle != k.cycle })
	if len(c.entries) == maxRanges {
		c.entries = slices.Delete(c.entries, 0, 1)
	}
	c.entries = append(c.entries, e)
	time.AfterFunc(keptFor, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.entries = slices.DeleteFunc(c.entries, hasKey)
	})
	return e
}

// Bill returns a team's bill.
func (r Range) Bill(team string) *pricing.Bill {
	if team == "" {
		return r.bills.get("", func() *pricing.Bill { return new(r.price.BillFor(r.whole, r.traffic, "")) })
	}
	all := r.Bill("")
	return r.bills.get(team, func() *pricing.Bill { return new(all.ForTeam(r.whole, team)) })
}

// Statement returns a team's statement.
func (r Range) Statement(ctx context.Context, team string) (*pricing.Statement, error) {
	return r.statements.try(team, func() (*pricing.Statement, error) {
		return r.Bill(team).Statement(ctx, r.past, r.whole, r.requested, team)
	})
}

// Plan is plan.New for one of the range's bills, or a part of one.
func (r Range) Plan(bill *pricing.Bill) *plan.Plan { return r.sharePlan(&r.plan, plan.New, bill) }

// PlanOfReading is Plan for plan.OfReading.
func (r Range) PlanOfReading(bill *pricing.Bill) *plan.Plan {
	return r.sharePlan(&r.ofReading, plan.OfReading, bill)
}

func (r Range) sharePlan(m *memo[struct{}, *plan.Plan], build func(*insight.Cluster, *pricing.Bill) *plan.Plan, bill *pricing.Bill) *plan.Plan {
	if !bill.Known() { // its plan is empty, whereas all known parts give the same one
		return build(r.whole, bill)
	}
	return m.get(struct{}{}, func() *plan.Plan { return build(r.whole, bill) })
}
