package analysis_test

import (
	"math/rand/v2"
	"testing"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

func TestCountersReplaceTheEstimate(t *testing.T) {
	w := newWireWorld(t)
	w.metered(1)
	// What no commit shows, such as a batch that is fetched twice.
	w.run(4, w.write, w.fetch, w.commit, func() { w.received[2] += cycleBytes / 2 }, w.report)
	w.want("all", w.sum(insight.Fetch).Bytes, 6)
	w.want("measured", w.sum(insight.Fetch, isMeasured).Bytes, 6)
	w.want("cross-zone", w.sum(insight.Fetch).CrossZone, 4*2.0/3+2)
}

func TestCountersProveNoCrossingWithoutAZone(t *testing.T) {
	w := newWireWorld(t)
	w.settings.Zones.Subnets = nil
	w.metered(4)
	w.want("all", w.sum(insight.Fetch).Bytes, 3)
	w.want("measured", w.sum(insight.Fetch, isMeasured).Bytes, 0)
	w.want("low", w.sum(insight.Fetch).CrossZoneLow, 0)
}

func TestCountersAreSplitOverTopicsByTheirBytes(t *testing.T) {
	for name, commits := range map[string]bool{"committing": true, "never committing": false} {
		t.Run(name, func(t *testing.T) {
			w := newWireWorld(t)
			w.addTopic("refunds", 3*wireRecordBytes)
			w.subscribe(w.group(), "refunds")
			w.member().SubscriptionVersion.Value = 2 // it hides a rack that works
			w.source = func(*cluster.Partition) int32 { return 1 }
			w.snap.Topics[1].Partitions[0].Leader.Value = 2
			if !commits {
				w.group().Commits = nil
			}
			w.metered(3)
			w.want("orders", w.sum(insight.Fetch, isMeasured, func(r insight.Route) bool { return r.Topic == "orders" }).Bytes, 2)
			w.want("all", w.sum(insight.Fetch).Bytes, 8)
			w.want("cross-zone", w.sum(insight.Fetch).CrossZoneHigh, 0)
		})
	}
}

// Each story interrupts a member that otherwise reports and commits every cycle.
func TestEveryByteIsCountedOnce(t *testing.T) {
	for name, story := range map[string]func(w *wireWorld){
		"reports lag": func(w *wireWorld) { w.keepUp(2) },
		"reports pause": func(w *wireWorld) {
			w.snap.Clients = nil
			w.keepUp(9)
		},
		"reports freeze": func(w *wireWorld) {
			w.run(9, w.write, w.fetch, w.commit, func() { w.snap.Clients[0].At = w.snap.At })
		},
		"counters begin again": func(w *wireWorld) { w.received = map[int32]int64{} },
		"a report leaves out a broker": func(w *wireWorld) {
			w.run(1, w.write, w.fetch, w.commit, w.report, func() { delete(w.snap.Clients[0].BytesInByBroker, 2) })
		},
		"the member is replaced": func(w *wireWorld) {
			w.keepUp(1)
			w.member().ID, w.snap.Clients, w.received = "b", nil, map[int32]int64{}
			w.keepUp(2)
		},
		"the member leaves with a last commit": func(w *wireWorld) {
			w.run(3, w.write, w.fetch, w.report)
			w.member().ID, w.snap.Clients = "b", nil
			w.keepUp(1)
		},
		"reports stop long before a commit": func(w *wireWorld) {
			w.run(3, w.write, w.fetch, w.report)
			w.run(9, w.write, w.fetch)
			w.keepUp(1)
		},
		"reports begin between a fetch and its commit": func(w *wireWorld) {
			w.member().ID, w.snap.Clients = "b", nil
			w.run(5, w.write, w.fetch)
			w.run(1, w.write, w.fetch, w.report)
		},
		"a rebalance hides the assignment": func(w *wireWorld) {
			assigned := w.member().Assigned
			w.group().State, w.member().Assigned = cluster.StatePreparing, nil
			w.metered(2)
			w.group().State, w.member().Assigned = cluster.StateStable, assigned
		},
		"Rackpulse restarts with an older memory": func(w *wireWorld) {
			memory := w.memory()
			w.metered(3)
			w.keepUp(1)
			w.restart(memory)
			w.snap.Clients = nil
			w.keepUp(1)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWireWorld(t)
			w.metered(3)
			story(w)
			w.metered(2)
			w.want("all", w.sum(insight.Fetch).Bytes, float64(w.fetched/100-1))
			w.traffic = nil
			w.metered(1)
			w.want("measured afterwards", w.sum(insight.Fetch, isMeasured).Bytes, 1)
		})
	}
}

func TestNoMixOfMishapsCountsAByteTwice(t *testing.T) {
	for seed := range uint64(50) {
		random, w := rand.New(rand.NewPCG(seed, 5)), newWireWorld(t)
		w.metered(1)
		for range 30 {
			steps := []func(){w.write, w.fetch}
			if random.IntN(4) > 0 {
				steps = append(steps, w.commit)
			}
			if random.IntN(3) > 0 {
				steps = append(steps, w.report)
			}
			switch random.IntN(12) {
			case 0:
				w.restart(w.memory())
			case 1:
				w.member().ID, w.snap.Clients, w.received = w.member().ID+"+", nil, map[int32]int64{}
			}
			w.run(1+random.IntN(5), steps...)
		}
		w.keepUp(5) // long enough for the meter to give up
		got, want := w.sum(insight.Fetch).Bytes, (w.fetched/100-1)*cycleBytes
		if got > want+1000 || got < want*9/10 {
			t.Errorf("seed %d: counted %d of %d bytes", seed, got, want)
		}
	}
}
