package store

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
)

func trafficCycle(at time.Time, observed time.Duration, traffic ...insight.Traffic) *insight.Cluster {
	return &insight.Cluster{Name: "main", At: at, Observed: observed, Traffic: traffic}
}

func TestTrafficIsSplitOverHours(t *testing.T) {
	f := newFixture(t, Retention{})
	at := midnight.Add(30 * time.Minute)
	f.save(trafficCycle(at, 2*time.Hour, fetch(awkward, 1680)))

	want := history.Traffic{
		Range:    history.Range{From: midnight.Add(-2 * time.Hour), To: at},
		Observed: 2 * time.Hour,
		Routes:   []insight.Traffic{fetch(awkward, 1680)},
		Buckets: []history.TrafficBucket{
			{Start: midnight.Add(-2 * time.Hour), Length: time.Hour, Observed: 30 * time.Minute, Volume: fetch("", 420).Volume},
			{Start: midnight.Add(-time.Hour), Length: time.Hour, Observed: time.Hour, Volume: fetch("", 840).Volume},
			{Start: midnight, Length: time.Hour, Observed: 30 * time.Minute, Volume: fetch("", 420).Volume},
		},
	}
	from, to := midnight.Add(-61*time.Minute), midnight.Add(10*time.Minute)
	equal(t, "open", f.traffic(from, to), want)
	f.maintain(at.Add(time.Hour))
	equal(t, "closed", f.traffic(from, to), want)

	f.maintain(at.Add(40 * day))
	want.Range.From = midnight.Add(-day)
	want.Buckets = []history.TrafficBucket{
		{Start: midnight.Add(-day), Length: day, Observed: 90 * time.Minute, Volume: fetch("", 1260).Volume},
		{Start: midnight, Length: day, Observed: 30 * time.Minute, Volume: fetch("", 420).Volume},
	}
	equal(t, "by the day", f.traffic(from, to), want)
}

func TestDamagedCostIsAGap(t *testing.T) {
	f := newFixture(t, Retention{})
	at := midnight.Add(3 * time.Hour)
	f.save(trafficCycle(at, 3*time.Hour, fetch("billing", 1260)))
	f.maintain(at)
	check := func(what string, hours int) {
		t.Helper()
		got := f.traffic(midnight, midnight.Add(day))
		equal(t, what, got.Routes, []insight.Traffic{fetch("billing", 420*int64(hours))})
		equal(t, what, got.Observed, time.Duration(hours)*time.Hour)
		equal(t, what, len(got.Buckets), hours)
	}

	f.sql(`UPDATE cost SET data = x'00' WHERE step = 86400000`)
	check("the hours replace their damaged day", 3)
	at = at.Add(time.Hour)
	f.save(trafficCycle(at, time.Hour, fetch("billing", 420)))
	f.maintain(at)
	check("also once the day has been added to", 4)
	f.sql(`UPDATE cost SET data = x'00' WHERE step = 3600000 AND start = (SELECT min(start) FROM cost)`)
	check("without one hour", 3)

	f.maintain(at.Add(40 * day))
	got := f.traffic(midnight, midnight.Add(day))
	if got.Observed != 0 || len(got.Routes)+len(got.Buckets) > 0 {
		t.Errorf("a damaged day without its hours reads as %+v", got)
	}
}

func TestRoutesThatDifferInOneFieldStayApart(t *testing.T) {
	var want []insight.Traffic
	for i, change := range []func(*insight.Route){ // in the order that they are read
		func(*insight.Route) {},
		func(r *insight.Route) { r.Unchecked = insight.CrossZoneCausesOf(insight.NoSelector) },
		func(r *insight.Route) {
			r.OtherCauses = insight.CrossZoneCausesOf(insight.NoClientRack, insight.NoLocalReplica)
		},
		func(r *insight.Route) { r.Cause = insight.NoSelector },
		func(r *insight.Route) { r.Team = awkward },
		func(r *insight.Route) { r.Kind = insight.Monitoring },
		func(r *insight.Route) { r.Kind = insight.Produce },
		func(r *insight.Route) { r.Kind = insight.Replay },
		func(r *insight.Route) { r.Kind = insight.Replication },
		func(r *insight.Route) { r.Kind = insight.Unexplained },
	} {
		traffic := fetch("billing", 420*int64(i+1))
		change(&traffic.Route)
		want = append(want, traffic)
	}
	f := newFixture(t, Retention{})
	at := midnight.Add(time.Minute)
	f.save(trafficCycle(at, time.Minute, want...))
	equal(t, "open", f.traffic(midnight, at).Routes, want)
	f.maintain(at.Add(2 * time.Hour))
	equal(t, "closed", f.traffic(midnight, at).Routes, want)
}

func TestRoutesStayInOrderAsMoreAreAdded(t *testing.T) {
	f := newFixture(t, Retention{})
	var want []insight.Traffic
	for i := range 12 {
		at, added := midnight.Add(time.Duration(i+1)*time.Minute), fetch(string(rune('z'-i)), 420*int64(i+1))
		f.save(trafficCycle(at, time.Minute, added))
		want = append([]insight.Traffic{added}, want...)
		equal(t, "routes", f.traffic(midnight, at).Routes, want)
	}
}

func TestCycleSavedAgainCountsOnce(t *testing.T) {
	f := newFixture(t, Retention{})
	first := trafficCycle(midnight.Add(time.Minute), time.Minute, fetch("billing", 420))
	second := trafficCycle(midnight.Add(2*time.Minute), time.Minute, fetch("billing", 420))
	for range 2 {
		f.ok(f.Save(t.Context(), first, Checkpoint{Ledger: []byte("first")}))
		f.ok(f.Save(t.Context(), second, Checkpoint{Ledger: []byte("second")}))
		f.ok(f.Save(t.Context(), second, Checkpoint{Ledger: []byte("second")}))
		f.ok(f.Save(t.Context(), first, Checkpoint{Ledger: []byte("first")}))
		f.maintain(midnight.Add(time.Hour))
		f.restart()
	}
	got := f.traffic(midnight, midnight.Add(time.Hour))
	equal(t, "routes", got.Routes, []insight.Traffic{fetch("billing", 840)})
	equal(t, "observed", got.Observed, 2*time.Minute)
	cp, err := f.Checkpoint(t.Context(), "main")
	f.ok(err)
	equal(t, "ledger", string(cp.Ledger), "second")
}

func TestFailedSaveLeavesNothing(t *testing.T) {
	f := newFixture(t, Retention{})
	c := cycle(midnight.Add(time.Minute), time.Minute, 5)
	c.Traffic, c.Observed = []insight.Traffic{fetch("billing", 420)}, time.Minute

	f.sql(`CREATE TRIGGER full BEFORE INSERT ON checkpoints BEGIN SELECT raise(ABORT, 'disk full'); END`)
	if err := f.Save(t.Context(), c, Checkpoint{}); err == nil {
		t.Fatal("no error")
	}
	equal(t, "rows", f.number(`SELECT (SELECT count(*) FROM chains) + (SELECT count(*) FROM open_cost)`), 0)

	f.sql(`DROP TRIGGER full`)
	f.save(c)
	equal(t, "routes", f.traffic(midnight, c.At).Routes, c.Traffic)
	equal(t, "points", len(f.lag(midnight, c.At, 10)), 1)
}

func TestCostTotalIsTheSameForAnySplitIntoRanges(t *testing.T) {
	groups := []string{"a", "b", awkward}
	for seed := range uint64(6) {
		f := newFixture(t, Retention{HourlyCost: 2 * day})
		random := rand.New(rand.NewPCG(seed, 3))
		want := map[insight.Route]insight.Volume{}
		at := midnight.Add(day)
		for range 120 {
			span := time.Duration(random.Int64N(int64(3 * time.Hour)))
			at = at.Add(span)
			switch random.IntN(30) {
			case 0:
				at = at.Add(-9 * time.Hour)
			case 1:
				f.restart()
			case 2, 3, 4:
				f.maintain(at)
			}
			traffic := fetch(groups[random.IntN(len(groups))], random.Int64N(1<<(5+seed*10)))
			f.save(trafficCycle(at, span, traffic))
			traffic.Add(want[traffic.Route])
			want[traffic.Route] = traffic.Volume
		}

		for range 5 {
			got := map[insight.Route]insight.Volume{}
			var ranges []history.Range
			var ofA []insight.Volume
			for from := midnight.Add(-day); from.Before(at.Add(day)); {
				to := from.Add(time.Duration(1+random.IntN(60)) * time.Hour)
				part := f.traffic(from, to)
				var byRoute, byBucket insight.Volume
				ranges, ofA = append(ranges, history.Range{From: from, To: to}), append(ofA, insight.Volume{})
				for _, r := range part.Routes {
					if r.Group == "a" {
						ofA[len(ofA)-1] = r.Volume
					}
					byRoute.Add(r.Volume)
					r.Add(got[r.Route])
					got[r.Route] = r.Volume
				}
				for _, b := range part.Buckets {
					byBucket.Add(b.Volume)
					if b.CrossZoneLow > b.CrossZone || b.CrossZone > b.CrossZoneHigh || b.CrossZoneHigh > b.Bytes || b.Observed > b.Length {
						t.Errorf("seed %d: impossible bucket %+v", seed, b)
					}
				}
				equal(t, "buckets against routes", byBucket, byRoute)
				from = to
				if part.Range.To.After(to) {
					from = part.Range.To // widened to a day
				}
			}
			equal(t, "sum of the ranges", got, want)
			volumes, err := f.Volumes(t.Context(), "main", ranges, func(r insight.Route) bool { return r.Group == "a" })
			f.ok(err)
			equal(t, "one group's part of each range", volumes, ofA)
		}
	}
}
