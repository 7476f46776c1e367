package analysis_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

func TestBrokenLinks(t *testing.T) {
	type change = func(*wireWorld)
	rack := func(rack string) change { return func(w *wireWorld) { w.member().Rack = rack } }
	selector := func(state cluster.Maybe[bool]) change {
		return func(w *wireWorld) { w.eachBroker(func(b *cluster.Broker) { b.RackAware = state }) }
	}
	noSelector, hiddenSelector := selector(cluster.Some(false)), selector(cluster.Maybe[bool]{})
	noRacks := func(w *wireWorld) { w.eachBroker(func(b *cluster.Broker) { b.Rack = "" }) }
	namedBrokers := func(w *wireWorld) { w.eachBroker(func(b *cluster.Broker) { b.Address = "kafka:9092" }) }
	leaderAlone := func(w *wireWorld) { w.eachPartition(func(p *cluster.Partition) { p.InSync = p.InSync[:1] }) }
	hidesRack := func(w *wireWorld) { w.member().SubscriptionVersion.Value = 2 }
	noZone := func(w *wireWorld) { w.settings.Zones.Subnets = nil }
	alias := func(w *wireWorld) { w.settings.Zones.Aliases = map[string]string{"east-a": "az-1"} }
	reports := func(w *wireWorld) { w.metered(3); w.traffic = nil; w.metered(1) }

	for name, c := range map[string]struct {
		changes []change
		want    string // link, also, unchecked and evidence
	}{
		"all hold":                          {[]change{rack("az-1")}, ""},
		"no client rack":                    {nil, "no-client-rack [] [] inferred"},
		"no selector":                       {[]change{rack("az-1"), noSelector}, "no-replica-selector [] [] inferred"},
		"neither":                           {[]change{noSelector}, "no-replica-selector [no-client-rack] [] inferred"},
		"misspelt rack":                     {[]change{rack("AZ-1")}, "wrong-client-rack [] [] inferred"},
		"another zone's rack":               {[]change{rack("az-2")}, "wrong-client-rack [] [] inferred"},
		"an alias, which Kafka ignores":     {[]change{rack("east-a"), alias, noZone}, "wrong-client-rack [] [] inferred"},
		"no local replica":                  {[]change{rack("az-1"), leaderAlone}, "no-local-replica [] [] inferred"},
		"no setting would help":             {[]change{noSelector, leaderAlone}, "no-local-replica [no-replica-selector no-client-rack] [] inferred"},
		"brokers placed by subnet":          {[]change{rack("az-1"), noRacks}, "no-broker-rack [] [] inferred"},
		"brokers in no known zone":          {[]change{rack("az-1"), noRacks, namedBrokers}, "no-broker-rack [] [no-local-replica] unknown"},
		"hidden rack":                       {[]change{hidesRack}, ""},
		"hidden rack, no selector":          {[]change{hidesRack, noSelector}, "no-replica-selector [] [no-client-rack] inferred"},
		"hidden rack, seen to read leaders": {[]change{hidesRack, reports}, "no-client-rack [] [] measured"},
		"hidden rack and selector":          {[]change{hidesRack, hiddenSelector, reports}, ""},
		"hidden selector":                   {[]change{rack("az-1"), hiddenSelector}, ""},
		"hidden selector, no client rack":   {[]change{hiddenSelector}, "no-client-rack [] [no-replica-selector] inferred"},
		"unknown zone, misspelt rack":       {[]change{noZone, rack("AZ-1")}, "wrong-client-rack [] [] unknown"},
		"unknown zone, one replica":         {[]change{noZone, hidesRack, leaderAlone}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWireWorld(t)
			for _, change := range c.changes {
				change(w)
			}
			if w.latest == nil {
				w.keepUp(2)
			}
			found := map[string]bool{}
			for _, line := range w.traffic {
				if line.Link != "" {
					found[fmt.Sprint(line.Link, " ", line.Also.List(), line.Unchecked.List(), line.Evidence)] = true
					if line.CrossZone == 0 {
						t.Errorf("a local fetch has a link: %+v", line)
					}
				}
			}
			if got := strings.Join(slices.Sorted(maps.Keys(found)), "; "); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestZonesOfAMember(t *testing.T) {
	rename := func(w *wireWorld) {
		for i := range w.settings.Zones.Subnets {
			w.settings.Zones.Subnets[i].Zone = fmt.Sprint("id-", i+1)
		}
	}
	for name, c := range map[string]struct {
		change        func(*wireWorld)
		shown, stored string
		crossing      float64
	}{
		"a rule outranks a subnet": {func(w *wireWorld) {
			w.settings.Zones.Rules = []attribution.ZoneRule{{Zone: "az-3", Groups: []string{"x"}}, {Zone: "az-2", Clients: []string{"bill*"}}}
		}, "az-2", "az-2", 2.0 / 3},
		"a zone without brokers":           {func(w *wireWorld) { w.settings.Zones.Subnets[0].Zone = "az-4" }, "az-4", "az-4", 1},
		"names that the brokers never use": {rename, "", "", 2.0 / 3},
		"the same with an alias": {func(w *wireWorld) {
			rename(w)
			w.settings.Zones.Aliases, w.member().Rack = map[string]string{"az-1": "id-1"}, "az-1"
		}, "az-1", "id-1", 0},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWireWorld(t)
			c.change(w)
			w.keepUp(2)
			if zone := w.latest.Groups[0].Members[0].Zone; zone.Value != c.shown {
				t.Errorf("its zone is %+v, want %q", zone, c.shown)
			}
			stored := w.sum(insight.Fetch, func(r insight.Route) bool { return r.ToZone == c.stored })
			w.want("all", stored.Bytes, 1)
			w.want("cross-zone", stored.CrossZone, c.crossing)
		})
	}
}

func TestWritesAreTheTopicsTeamsAndReadsTheGroups(t *testing.T) {
	w := newWireWorld(t)
	w.settings.Teams = attribution.Teams{{Name: "shop", Topics: []string{"ord*"}}, {Name: "money", Groups: []string{"billing"}}}
	w.keepUp(4)
	of := func(team string) func(insight.Route) bool {
		return func(r insight.Route) bool { return r.Team == team }
	}
	produced := w.sum(insight.Produce, of("shop"))
	w.want("produced", produced.Bytes, 3)
	w.want("expected", produced.CrossZone, 2)
	w.want("low", produced.CrossZoneLow, 0)
	w.want("high", produced.CrossZoneHigh, 3)
	w.want("replicated", w.sum(insight.Replication, of("shop")).CrossZoneLow, 6)
	w.want("fetched", w.sum(insight.Fetch, of("money")).Bytes, 3)
}

func TestProducersArePlacedByRuleOrByTheirMetrics(t *testing.T) {
	fromTwo := func(r insight.Route) bool { return r.FromZone == "az-2" && r.Evidence == cluster.Inferred }
	w := newWireWorld(t)
	w.settings.Zones.Rules = []attribution.ZoneRule{{Zone: "az-2", Topics: []string{"orders"}}}
	w.keepUp(4)
	w.want("crossing by rule", w.sum(insight.Produce, fromTwo).CrossZoneLow, 2)

	// It sends half of what broker 1 gets, and all of broker 2's.
	w = newWireWorld(t)
	w.run(4, w.write, func() {
		sent := w.snap.Topics[0].Partitions[0].End.Value * wireRecordBytes
		w.snap.Clients = []cluster.Client{{
			Source: "app", Role: cluster.Producer, At: w.snap.At, Labels: cluster.Labels{Zone: "az-2"},
			BytesOutByBroker: map[int32]int64{1: sent / 2, 2: sent},
		}}
	})
	w.want("all", w.sum(insight.Produce).Bytes, 3)
	w.want("placed by metrics", w.sum(insight.Produce, fromTwo).Bytes, 1.5)
	w.want("crossing by metrics", w.sum(insight.Produce, fromTwo).CrossZone, 0.5)
}

func TestAReplayShowsApartUntilItHasCaughtUp(t *testing.T) {
	for name, metered := range map[string]bool{"estimated": false, "metered": true} {
		t.Run(name, func(t *testing.T) {
			w := newWireWorld(t)
			read := w.keepUp
			if metered {
				read = w.metered
			}
			read(6)
			w.fetched = 200
			w.run(1, w.write, w.commit)
			w.restart(w.memory())
			read(2)
			w.want("replayed", w.sum(insight.Replay).Bytes, 4)
			w.want("fetched", w.sum(insight.Fetch).Bytes, 8)
		})
	}
}

func TestWhatIsCommittedAfterALeaderMoveMayBeFromBeforeIt(t *testing.T) {
	w := newWireWorld(t)
	late := func() { w.commitAt(w.fetched - 100) }
	w.run(3, w.write, w.fetch, late)
	w.eachPartition(func(p *cluster.Partition) { p.Leader.Value = 1 })
	w.run(3, w.write, w.fetch, late)
	// The move is taken to fall half-way between two collections.
	w.want("cross-zone", w.sum(insight.Fetch).CrossZone, 3.5*2/3)
}

func TestLogSizesGiveARange(t *testing.T) {
	for name, c := range map[string]struct {
		compacted           bool
		low, expected, high float64
	}{"plain": {false, 0.55 / 1.25, 1, 1.25}, "compacted": {true, 1 / 1.25, 1, 1.25}} {
		t.Run(name, func(t *testing.T) {
			w := newWireWorld(t)
			w.snap.Batches, w.settings.Zones.Subnets[0].Zone = nil, "az-4"
			w.snap.Topics[0].Config = cluster.Some(cluster.TopicConfig{Compacted: c.compacted})
			w.keepUp(1)
			// The older half of the log is a tenth the size of the newer.
			for _, size := range []cluster.LogSize{{Bytes: 10_000, Offsets: 100}, {Bytes: 110_000, Offsets: 200}} {
				w.eachPartition(func(p *cluster.Partition) { p.Size = cluster.Some(size) })
				w.traffic = nil
				w.keepUp(1)
			}
			fetched := w.sum(insight.Fetch, func(r insight.Route) bool { return r.Evidence == cluster.Inferred })
			w.want("low", fetched.CrossZoneLow, c.low)
			w.want("expected", fetched.CrossZone, c.expected)
			w.want("high", fetched.CrossZoneHigh, c.high)
		})
	}
}

func TestAShortBreakIsCountedThroughAndALongOneIsAGap(t *testing.T) {
	for cycles, counted := range map[int]float64{30: 33, 300: 2} {
		w := newWireWorld(t)
		w.metered(2)
		for range cycles {
			w.write()
		}
		w.restart(w.memory())
		w.metered(2)
		w.want("fetched", w.sum(insight.Fetch).Bytes, counted)
		w.want("produced", w.sum(insight.Produce).Bytes, counted)
		if want := time.Duration(counted) * wireInterval; w.observed != want {
			t.Errorf("observed %v, want %v", w.observed, want)
		}
	}
}

func TestAGroupThatWasLongOutOfSightDoesNotSwellThePresentHour(t *testing.T) {
	w := newWireWorld(t)
	w.keepUp(1)
	w.group().CommitsKnown = false
	w.keepUp(99)
	w.group().CommitsKnown = true
	w.keepUp(1)
	if got, want := w.sum(insight.Fetch), (insight.Volume{Unsized: 100 * 300}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestMonitoringIsALine(t *testing.T) {
	for own, want := range map[string][3]float64{"": {0, 2, 3}, "az-1": {0, 2, 3}, "az-4": {3, 3, 3}} {
		w := newWireWorld(t)
		w.settings.Zones.Own, w.snap.BytesRead = own, cycleBytes
		w.keepUp(4)
		got := w.sum(insight.Monitoring, func(r insight.Route) bool { return r.ToZone == own })
		w.want("low", got.CrossZoneLow, want[0])
		w.want("expected", got.CrossZone, want[1])
		w.want("high", got.CrossZoneHigh, want[2])
	}
}

func TestUnexplainedIsWhatBrokersServedBeyondTheRest(t *testing.T) {
	for name, c := range map[string]struct {
		readers, scraped int64
		least, most      int64 // in cycles
	}{
		"commits that come late": {1, 3, 0, 0},
		"a reader with no group": {2, 3, 45, 60},
		"a broker is missing":    {2, 2, 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWireWorld(t)
			for cycle := range int64(61) {
				w.snap.BrokerBytes = nil
				for broker := range c.scraped {
					if served := cycle * cycleBytes / 3; cycle%3 == 0 {
						w.snap.BrokerBytes = append(w.snap.BrokerBytes, cluster.BrokerBytes{Source: fmt.Sprint(broker), In: served, Out: served * c.readers})
					}
				}
				w.run(1, w.write, w.fetch, func() { w.commitAt(100 + cycle/2*200) })
			}
			if got := w.sum(insight.Unexplained).Bytes; got < c.least*cycleBytes || got > c.most*cycleBytes {
				t.Errorf("%.2f cycles' bytes are unexplained", float64(got)/cycleBytes)
			}
		})
	}
}

func TestRoutesGrowWithNamesAlone(t *testing.T) {
	const names = 500
	w := newWireWorld(t)
	w.snap.Topics, w.snap.Groups, w.snap.Batches = nil, nil, nil
	for i := range names {
		name := fmt.Sprintf("n%03d", i)
		w.addTopic(name, wireRecordBytes)
		w.subscribe(w.addGroup(name), name)
	}
	for cycle := range 4 {
		for i := range w.snap.Groups {
			m := &w.snap.Groups[i].Members[0]
			m.ID, m.Host = m.ID+"+", fmt.Sprintf("10.%d.0.%d", cycle%3+1, cycle)
		}
		w.keepUp(1)
	}
	routes := map[insight.Route]bool{}
	for _, line := range w.traffic {
		routes[line.Route] = true
	}
	// Three zones make nine pairs to fetch over, six to replicate over and three to produce to.
	if want := names * (9 + 6 + 3); len(routes) != want {
		t.Errorf("%d routes, want %d", len(routes), want)
	}
}
