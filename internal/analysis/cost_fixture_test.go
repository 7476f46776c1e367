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
	costRecordBytes = 1000
	costInterval    = 10 * time.Second
	// cycleBytes is what is written in a cycle: 100 records to each of 3 partitions.
	cycleBytes = 300 * costRecordBytes
)

// costFixture is a cluster whose snapshot a test edits by hand. Broker n is in az-n and
// leads one partition of orders. The one member of billing runs in az-1.
type costFixture struct {
	t        *testing.T
	snap     cluster.Snapshot
	settings analysis.Settings
	state    *analysis.State
	latest   *insight.Cluster
	traffic  []insight.Traffic
	observed time.Duration

	fetched  int64           // the member's position in each partition
	received map[int32]int64 // its byte counters, by broker
	// source returns the broker that really serves a partition.
	source func(*cluster.Partition) int32
}

func newCostFixture(t *testing.T) *costFixture {
	f := &costFixture{t: t, state: analysis.New(), received: map[int32]int64{1: 5e9, 2: 5e9, 3: 5e9}}
	f.source = func(p *cluster.Partition) int32 { return p.Leader.Value }
	f.snap = cluster.Snapshot{At: time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC), GroupsComplete: true}
	f.settings = analysis.Settings{Interval: costInterval}
	for id := int32(1); id <= 3; id++ {
		zone := fmt.Sprint("az-", id)
		f.snap.Brokers = append(f.snap.Brokers, cluster.Broker{
			ID: id, Address: fmt.Sprintf("10.%d.0.1:9092", id), Rack: zone, RackAware: cluster.Some(true),
		})
		f.settings.Zones.Subnets = append(f.settings.Zones.Subnets, attribution.Subnet{Prefix: netip.MustParsePrefix(fmt.Sprintf("10.%d.0.0/16", id)), Zone: zone})
	}
	f.addGroup("billing")
	f.addTopic("orders", costRecordBytes)
	f.subscribe(f.group(), "orders")
	return f
}

func (f *costFixture) addGroup(name string) *cluster.Group {
	f.snap.Groups = append(f.snap.Groups, cluster.Group{
		Name: name, Type: cluster.ClassicGroup, ProtocolType: "consumer", State: cluster.StateStable, MembersKnown: true, CommitsKnown: true,
		Members: []cluster.Member{{ID: name + "-a", ClientID: name + "-1", Host: "10.1.0.7", SubscriptionVersion: cluster.Some[int16](3)}},
	})
	return &f.snap.Groups[len(f.snap.Groups)-1]
}

// addTopic must be called in order of name.
func (f *costFixture) addTopic(name string, recordBytes int32) {
	topic := cluster.Topic{Name: name, ID: name}
	for id := range int32(3) {
		replicas := []int32{id + 1, (id+1)%3 + 1, (id+2)%3 + 1}
		topic.Partitions = append(topic.Partitions, cluster.Partition{
			ID: id, Leader: cluster.Some(id + 1), Replicas: replicas, InSync: replicas, Start: cluster.Some[int64](0), End: cluster.Some[int64](0),
		})
		f.snap.Batches = append(f.snap.Batches, cluster.BatchRun{
			TopicPartition: cluster.TopicPartition{Topic: name, Partition: id},
			Batches:        []cluster.Batch{{Offsets: 1, Records: 1, Bytes: recordBytes}},
		})
	}
	f.snap.Topics = append(f.snap.Topics, topic)
}

func (f *costFixture) subscribe(g *cluster.Group, topic string) {
	g.Members[0].Topics = append(g.Members[0].Topics, topic)
	for id := range int32(3) {
		tp := cluster.TopicPartition{Topic: topic, Partition: id}
		g.Members[0].Assigned, g.Commits = append(g.Members[0].Assigned, tp), append(g.Commits, cluster.Commit{TopicPartition: tp})
	}
}

func (f *costFixture) group() *cluster.Group   { return &f.snap.Groups[0] }
func (f *costFixture) member() *cluster.Member { return &f.group().Members[0] }

func (f *costFixture) eachBroker(change func(*cluster.Broker)) {
	for i := range f.snap.Brokers {
		change(&f.snap.Brokers[i])
	}
}

func (f *costFixture) eachPartition(change func(*cluster.Partition)) {
	for i := range f.snap.Topics {
		for j := range f.snap.Topics[i].Partitions {
			change(&f.snap.Topics[i].Partitions[j])
		}
	}
}

// write advances the clock by one interval and writes 100 records to every partition.
func (f *costFixture) write() {
	f.snap.At = f.snap.At.Add(costInterval)
	f.eachPartition(func(p *cluster.Partition) { p.End.Value += 100 })
}

// fetch brings the member to the end of every log.
func (f *costFixture) fetch() {
	end := f.snap.Topics[0].Partitions[0].End.Value
	for _, run := range f.snap.Batches {
		f.received[f.source(f.snap.Partition(run.TopicPartition))] += (end - f.fetched) * int64(run.Batches[0].Bytes)
	}
	f.fetched = end
}

func (f *costFixture) commit() { f.commitAt(f.fetched) }

func (f *costFixture) commitAt(offset int64) {
	for i := range f.snap.Groups {
		for j := range f.snap.Groups[i].Commits {
			f.snap.Groups[i].Commits[j].Offset = offset
		}
	}
}

func (f *costFixture) report() {
	f.snap.Clients = []cluster.Client{{
		Source: "app", ID: f.member().ClientID, MemberID: f.member().ID, Role: cluster.Consumer,
		At: f.snap.At, BytesInByBroker: maps.Clone(f.received),
	}}
}

// run performs the steps and then analyses the snapshot, once for each cycle.
func (f *costFixture) run(cycles int, steps ...func()) {
	for range cycles {
		for _, step := range steps {
			step()
		}
		snap := f.snap
		f.latest = f.state.Step(unshared(&snap), f.settings)
		f.traffic, f.observed = append(f.traffic, f.latest.Traffic...), f.observed+f.latest.Observed
	}
}

func (f *costFixture) runUnmetered(cycles int) { f.run(cycles, f.write, f.fetch, f.commit) }
func (f *costFixture) runMetered(cycles int)   { f.run(cycles, f.write, f.fetch, f.commit, f.report) }

// restart resumes from the latest ledger, and from a memory checkpoint of any age.
func (f *costFixture) restart(memory []byte) {
	f.t.Helper()
	ledger, err := f.state.Ledger()
	if err == nil {
		f.state, err = analysis.Restore(nil, ledger, memory, nil)
	}
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *costFixture) memory() []byte {
	f.t.Helper()
	memory, err := f.state.Memory()
	if err != nil {
		f.t.Fatal(err)
	}
	return memory
}

func (f *costFixture) sum(kind insight.TrafficKind, filters ...func(insight.Route) bool) (sum insight.Volume) {
	for _, t := range f.traffic {
		if t.Kind == kind && !slices.ContainsFunc(filters, func(keep func(insight.Route) bool) bool { return !keep(t.Route) }) {
			sum.Add(t.Volume)
		}
	}
	return sum
}

func isMeasured(r insight.Route) bool { return r.Evidence == cluster.Measured }

// wantCycles checks that got is that many times cycleBytes, allowing for rounding.
func (f *costFixture) wantCycles(what string, got int64, cycles float64) {
	f.t.Helper()
	if math.Abs(float64(got)-cycles*cycleBytes) > 100 {
		f.t.Errorf("%s is %.3f cycles' bytes, want %.3f", what, float64(got)/cycleBytes, cycles)
	}
}
