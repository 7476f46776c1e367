package cluster_test

import (
	"math/rand/v2"
	"testing"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

func total(parts ...cluster.Figure[int64]) cluster.Figure[int64] {
	var sum cluster.Sum[int64]
	for _, part := range parts {
		sum.Add(part)
	}
	return sum.Total("sum", "missing")
}

func TestSum(t *testing.T) {
	type figure = cluster.Figure[int64]
	exact, inferred := cluster.Measure[int64](1, ""), cluster.Infer[int64](2, cluster.Exact, "")
	atMost, atLeast := cluster.Infer[int64](4, cluster.AtMost, "upper"), cluster.Infer[int64](8, cluster.AtLeast, "lower")
	for name, c := range map[string]struct{ got, want figure }{
		"no parts":          {total(), cluster.Missing[int64]("missing")},
		"only unknown":      {total(figure{}), cluster.Missing[int64]("missing")},
		"measured":          {total(exact, exact), cluster.Measure[int64](2, "sum")},
		"weakest evidence":  {total(inferred, exact), cluster.Infer[int64](3, cluster.Exact, "sum")},
		"an upper bound":    {total(atMost, exact), cluster.Infer[int64](5, cluster.AtMost, "upper")},
		"a lower bound":     {total(exact, atLeast), cluster.Infer[int64](9, cluster.AtLeast, "lower")},
		"a part is unknown": {total(figure{}, exact), cluster.Infer[int64](1, cluster.AtLeast, "missing")},
	} {
		if c.got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, c.got, c.want)
		}
	}
	for _, got := range []figure{total(atMost, atLeast), total(atLeast, atMost), total(atMost, figure{}), total(total(atMost, atLeast), atLeast)} {
		if got.Bound != cluster.Estimate || got.Evidence != cluster.Inferred {
			t.Errorf("opposite bounds gave %+v, want an inferred estimate", got)
		}
	}
}

func TestSumNeverClaimsMoreThanIsTrue(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var truth int64
		var parts []cluster.Figure[int64]
		for range 1 + r.IntN(4) {
			v := 100 + r.Int64N(100)
			truth += v
			parts = append(parts, []cluster.Figure[int64]{
				cluster.Measure(v, ""), cluster.Infer(v+r.Int64N(500), cluster.AtMost, ""), cluster.Infer(v-r.Int64N(100), cluster.AtLeast, ""), {},
			}[r.IntN(4)])
		}
		got := total(parts...)
		if got.Bound == cluster.AtMost && got.Value < truth || got.Bound == cluster.AtLeast && got.Value > truth ||
			got.Known() && got.Bound == cluster.Exact && got.Value != truth {
			t.Fatalf("%+v sum to %+v, but the truth is %d", parts, got, truth)
		}
	}
}
