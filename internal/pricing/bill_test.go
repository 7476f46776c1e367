package pricing_test

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/pricing"
)

const gib = 1 << 30

func route(group string, evidence cluster.Evidence, volume insight.Volume) insight.Traffic {
	return insight.Traffic{Route: insight.Route{Group: group, Topic: "orders", Evidence: evidence}, Volume: volume}
}

func TestBill(t *testing.T) {
	bill := pricing.Default.Bill(history.Traffic{Observed: 73 * time.Hour, Routes: []insight.Traffic{
		route("local", cluster.Inferred, insight.Volume{Bytes: 900 * gib}),
		route("dear", cluster.Inferred, insight.Volume{Bytes: 100 * gib, CrossZone: 100 * gib, CrossZoneLow: 100 * gib, CrossZoneHigh: 100 * gib}),
		route("dear", cluster.Unknown, insight.Volume{Bytes: 75 * gib, CrossZone: 50 * gib, CrossZoneHigh: 75 * gib}),
		route("unsized", cluster.Unknown, insight.Volume{Unsized: 10}),
	}})

	dear := bill.Groups[0]
	if dear.Name != "dear" || dear.Evidence != cluster.Unknown {
		t.Fatalf("the dearest line is %+v", dear)
	}
	for name, c := range map[string][2]float64{
		"cost": {dear.Cost, 3}, "low": {dear.CostLow, 2}, "high": {dear.CostHigh, 3.5}, "monthly": {dear.Monthly, 30},
	} {
		if math.Abs(c[0]-c[1]) > 1e-9 {
			t.Errorf("%s is %v, want %v", name, c[0], c[1])
		}
	}
	if local, unsized := bill.Groups[1], bill.Groups[2]; !local.Sized() || unsized.Sized() {
		t.Errorf("a free line must be sized and an unknown one not: %+v, %+v", local, unsized)
	}
}

func TestNothingObservedIsNotFree(t *testing.T) {
	if bill := pricing.Default.Bill(history.Traffic{}); bill.Total.Sized() {
		t.Errorf("an empty range has a total of %+v", bill.Total)
	}
}

func TestEveryCutSumsToTheTotal(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	name := func() string { return string(rune('a' + rng.IntN(4))) }
	var traffic history.Traffic
	var want insight.Volume
	for range 200 {
		volume := insight.Volume{Bytes: rng.Int64N(gib), CrossZone: rng.Int64N(gib), Unsized: rng.Int64N(3)}
		want.Add(volume)
		traffic.Routes = append(traffic.Routes, insight.Traffic{
			Route: insight.Route{Group: name(), Topic: name(), FromZone: name(), ToZone: name()}, Volume: volume,
		})
	}

	bill := pricing.Default.Bill(traffic)
	cuts := map[string][]pricing.Line{"total": {bill.Total}, "groups": bill.Groups, "topics": bill.Topics}
	for _, flow := range bill.Flows {
		cuts["flows"] = append(cuts["flows"], flow.Line)
	}
	for cut, lines := range cuts {
		var sum insight.Volume
		for _, line := range lines {
			sum.Add(line.Volume)
		}
		if sum != want {
			t.Errorf("%s sum to %+v, want %+v", cut, sum, want)
		}
	}
}
