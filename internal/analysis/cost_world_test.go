package analysis_test

import (
	"fmt"
	"maps"
	"math"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis"
	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

const (
	wireRecordBytes = 1000
	wireInterval    = 10 * time.Second
	// cycleBytes is what is written in a cycle: 100 records to each of 3 partitions.
	cycleBytes = 300 * wireRecordBytes
)

// wireWorld is a cluster whose snapshot a test edits by hand. Broker n is in az-n and
// leads one partition of orders. The one member of billing runs in az-1.
type wireWorld struct {
	t        *testing.T
	snap     cluster.Snapshot
	settings analysis.Settings
	state    *analysis.State
	latest   *insight.Cluster
	traffic  []insight.Traffic
	observed time.Duration

	fetched  int64           // the member's position in each partition
	received map[int32]int64 // its counters
	// source returns the broker that really serves a partition.
	source func(*cluster.Partition) int32
}

func newWireWorld(t *testing.T) *wireWorld {
	w := &wireWorld{t: t, state: analysis.New(), received: map[int32]int64{1: 5e9, 2: 5e9, 3: 5e9}}
	w.source = func(p *cluster.Partition) int32 { return p.Leader.Value }
	w.snap = cluster.Snapshot{At: time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC), GroupsComplete: true}
	w.settings = analysis.Settings{Interval: wireInterval}
	for id := int32(1); id <= 3; id++ {
		zone := fmt.Sprint("az-", id)
		w.snap.Brokers = append(w.snap.Brokers, cluster.Broker{
			ID: id, Address: fmt.Sprintf("10.%d.0.1:9092", id), Rack: zone, RackAware: cluster.Some(true),
		})
		w.settings.Zones.Subnets = append(w.settings.Zones.Subnets, attribution.Subnet{Prefix: netip.MustParsePrefix(fmt.Sprintf("10.%d.0.0/16", id)), Zone: zone})
	}
	w.addGroup("billing")
	w.addTopic("orders", wireRecordBytes)
	w.subscribe(w.group(), "orders")
	return w
}

func (w *wireWorld) addGroup(name string) *cluster.Group {
	w.snap.Groups = append(w.snap.Groups, cluster.Group{
		Name: name, Type: cluster.ClassicGroup, ProtocolType: "consumer", State: cluster.StateStable, MembersKnown: true, CommitsKnown: true,
		Members: []cluster.Member{{ID: name + "-a", ClientID: name + "-1", Host: "10.1.0.7", SubscriptionVersion: cluster.Some[int16](3)}},
	})
	return &w.snap.Groups[len(w.snap.Groups)-1]
}

// addTopic needs names in order.
func (w *wireWorld) addTopic(name string, recordBytes int32) {
	topic := cluster.Topic{Name: name, ID: name}
	for id := range int32(3) {
		replicas := []int32{id + 1, (id+1)%3 + 1, (id+2)%3 + 1}
		topic.Partitions = append(topic.Partitions, cluster.Partition{
			ID: id, Leader: cluster.Some(id + 1), Replicas: replicas, InSync: replicas, Start: cluster.Some[int64](0), End: cluster.Some[int64](0),
		})
		w.snap.Batches = append(w.snap.Batches, cluster.BatchRun{
			TopicPartition: cluster.TopicPartition{Topic: name, Partition: id},
			Batches:        []cluster.Batch{{Offsets: 1, Records: 1, Bytes: recordBytes}},
		})
	}
	w.snap.Topics = append(w.snap.Topics, topic)
}

func (w *wireWorld) subscribe(g *cluster.Group, topic string) {
	g.Members[0].Topics = append(g.Members[0].Topics, topic)
	for id := range int32(3) {
		tp := cluster.TopicPartition{Topic: topic, Partition: id}
		g.Members[0].Assigned, g.Commits = append(g.Members[0].Assigned, tp), append(g.Commits, cluster.Commit{TopicPartition: tp})
	}
}

func (w *wireWorld) group() *cluster.Group   { return &w.snap.Groups[0] }
func (w *wireWorld) member() *cluster.Member { return &w.group().Members[0] }

func (w *wireWorld) eachBroker(change func(*cluster.Broker)) {
	for i := range w.snap.Brokers {
		change(&w.snap.Brokers[i])
	}
}

func (w *wireWorld) eachPartition(change func(*cluster.Partition)) {
	for i := range w.snap.Topics {
		for j := range w.snap.Topics[i].Partitions {
			change(&w.snap.Topics[i].Partitions[j])
		}
	}
}

// write lets an interval pass in which 100 records go to every partition.
func (w *wireWorld) write() {
	w.snap.At = w.snap.At.Add(wireInterval)
	w.eachPartition(func(p *cluster.Partition) { p.End.Value += 100 })
}

// fetch brings the member to the end of every log.
func (w *wireWorld) fetch() {
	end := w.snap.Topics[0].Partitions[0].End.Value
	for _, run := range w.snap.Batches {
		w.received[w.source(w.snap.Partition(run.TopicPartition))] += (end - w.fetched) * int64(run.Batches[0].Bytes)
	}
	w.fetched = end
}

func (w *wireWorld) commit() { w.commitAt(w.fetched) }

func (w *wireWorld) commitAt(offset int64) {
	for i := range w.snap.Groups {
		for j := range w.snap.Groups[i].Commits {
			w.snap.Groups[i].Commits[j].Offset = offset
		}
	}
}

func (w *wireWorld) report() {
	w.snap.Clients = []cluster.Client{{
		Source: "app", ID: w.member().ClientID, MemberID: w.member().ID, Role: cluster.Consumer,
		At: w.snap.At, BytesInByBroker: maps.Clone(w.received),
	}}
}

// run collects that many times, each after the steps.
func (w *wireWorld) run(cycles int, steps ...func()) {
	for range cycles {
		for _, step := range steps {
			step()
		}
		snap := w.snap
		w.latest = w.state.Step(&snap, w.settings)
		w.traffic, w.observed = append(w.traffic, w.latest.Traffic...), w.observed+w.latest.Observed
	}
}

func (w *wireWorld) keepUp(cycles int)  { w.run(cycles, w.write, w.fetch, w.commit) }
func (w *wireWorld) metered(cycles int) { w.run(cycles, w.write, w.fetch, w.commit, w.report) }

// restart resumes from the latest ledger, and from a memory of any age.
func (w *wireWorld) restart(memory []byte) {
	w.t.Helper()
	ledger, err := w.state.Ledger()
	if err == nil {
		w.state, err = analysis.Restore(ledger, memory, nil)
	}
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *wireWorld) memory() []byte {
	w.t.Helper()
	memory, err := w.state.Memory()
	if err != nil {
		w.t.Fatal(err)
	}
	return memory
}

func (w *wireWorld) sum(kind insight.TrafficKind, filters ...func(insight.Route) bool) (sum insight.Volume) {
	for _, t := range w.traffic {
		if t.Kind == kind && !slices.ContainsFunc(filters, func(keep func(insight.Route) bool) bool { return !keep(t.Route) }) {
			sum.Add(t.Volume)
		}
	}
	return sum
}

func isMeasured(r insight.Route) bool { return r.Evidence == cluster.Measured }

// want compares bytes with those of so many cycles, allowing for rounding.
func (w *wireWorld) want(what string, got int64, cycles float64) {
	w.t.Helper()
	if math.Abs(float64(got)-cycles*cycleBytes) > 100 {
		w.t.Errorf("%s is %.3f cycles' bytes, want %.3f", what, float64(got)/cycleBytes, cycles)
	}
}
