package analysis_test

import (
	"flag"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis"
	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/testkit"
)

var warmUpCycles = flag.Int("warm-up", 54, "cycles before BenchmarkCycle measures; 54 fill every history")

// A shape is a large cluster whose offsets are a function of the cycle.
type shape struct {
	topics, partitions     int
	groups, reads, members int  // live groups; the topics and members of each
	abandoned              int  // empty groups with old commits, each on one topic
	stopped                int  // of those, how many have a member in the first two cycles
	busyEvery              int  // one topic in this many grows; zero for none
	everySource            bool // the offsets topic is read, and every member reports its metrics
}

// BenchmarkCycle measures Step with its share of checkpoints and of garbage collection. Use a
// -benchtime that is a multiple of 6x, as the memory is saved in every sixth cycle.
func BenchmarkCycle(b *testing.B) {
	for _, c := range []struct {
		name string
		shape
	}{
		{"usual", shape{topics: 500, partitions: 20, groups: 500, reads: 2, members: 1, busyEvery: 2}},
		{"every-source", shape{topics: 500, partitions: 20, groups: 500, reads: 2, members: 1, busyEvery: 2, everySource: true}},
		{"at-rest", shape{topics: 500, partitions: 20, groups: 500, reads: 2, members: 1}},
		{"live", shape{topics: 60, partitions: 20, groups: 60, reads: 2, members: 1, busyEvery: 2}},
		{"abandoned", shape{topics: 60, partitions: 20, groups: 60, reads: 2, members: 1, busyEvery: 2, abandoned: 15_000}},
		{"stopped", shape{topics: 60, partitions: 20, groups: 60, reads: 2, members: 1, busyEvery: 2, abandoned: 2000, stopped: 2000}},
		{"wide", shape{topics: 1, partitions: 5000, groups: 20, reads: 1, members: 50, busyEvery: 1}},
		{"tenth-moving", shape{topics: 5000, partitions: 20, groups: 5000, reads: 2, members: 1, busyEvery: 10}},
	} {
		b.Run(c.name, c.measure)
	}
}

// measured keeps the latest shape in memory, for -memprofile to show.
var measured []any

func (s shape) measure(b *testing.B) {
	clear(measured)
	defer debug.SetGCPercent(debug.SetGCPercent(400)) // only to warm up sooner
	settings := analysis.Settings{Cluster: "bench", Interval: 10 * time.Second}
	for i := range 10 {
		mine := []string{fmt.Sprint("*", i)}
		settings.Teams = append(settings.Teams, attribution.Team{Name: fmt.Sprint("team-", i), Groups: mine, Topics: mine})
	}
	state, snap, cycle := analysis.New(), s.first(), 0
	var latest *insight.Cluster
	for ; cycle < *warmUpCycles; cycle++ {
		snap = s.next(snap, cycle)
		latest = state.Step(snap, settings)
	}
	saveCycle(b, state, true)

	debug.SetGCPercent(50)
	runtime.GC()
	b.ReportAllocs()
	var cpu time.Duration
	var stored int
	for ; b.Loop(); cycle++ {
		b.StopTimer()
		snap = s.next(snap, cycle)
		b.StartTimer()
		began := cpuTime(b)
		latest = state.Step(snap, settings)
		stored += saveCycle(b, state, cycle%6 == 0)
		cpu += cpuTime(b) - began
	}

	var heap runtime.MemStats
	measured = []any{state, snap, latest}
	runtime.GC()
	runtime.ReadMemStats(&heap)
	b.ReportMetric(cpu.Seconds()*1000/float64(b.N), "cpu-ms/op")
	b.ReportMetric(float64(stored)/1024/float64(b.N), "stored-KiB/op")
	b.ReportMetric(float64(heap.HeapAlloc)/(1<<20), "live-MiB")
}

// saveCycle encodes what is stored with a cycle, and returns its size.
func saveCycle(b *testing.B, state *analysis.State, withMemory bool) int {
	var size int
	save := func(part func() ([]byte, error)) {
		encoded, err := part()
		testkit.Must(b, err)
		size += len(encoded)
	}
	if withMemory && state.BaseOutdated() {
		save(state.Base)
	}
	if withMemory {
		save(state.Memory)
	}
	save(state.Ledger)
	return size
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	testkit.Must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

const firstEnd, offsetsPerCycle = 1_000_000, 1000

func (s shape) busy(topic int) bool { return s.busyEvery > 0 && topic%s.busyEvery == 0 }

// first returns the cluster before anything has moved. Topic n and live group n have index n.
func (s shape) first() *cluster.Snapshot {
	snap := &cluster.Snapshot{At: time.Unix(1_800_000_000, 0), GroupsComplete: true}
	replicas := []int32{0, 1, 2}
	for _, id := range replicas {
		snap.Brokers = append(snap.Brokers, cluster.Broker{ID: id, Rack: fmt.Sprint("az-", id), RackAware: cluster.Some(true)})
	}
	for n := range s.topics {
		t := cluster.Topic{Name: fmt.Sprintf("company.orders.%05d", n), ID: fmt.Sprintf("%022d", n), Config: cluster.Some(cluster.TopicConfig{Retention: 168 * time.Hour})}
		t.Partitions = make([]cluster.Partition, s.partitions)
		for id := range t.Partitions {
			end := cluster.Some[int64](firstEnd)
			t.Partitions[id] = cluster.Partition{
				ID: int32(id), Leader: cluster.Some(int32(n+id) % 3), Replicas: replicas, InSync: replicas, Start: cluster.Some[int64](0), End: end, LastStable: end,
			}
		}
		snap.Topics = append(snap.Topics, t)
	}
	for n := range s.groups + s.abandoned {
		snap.Groups = append(snap.Groups, s.group(n, snap.Topics))
	}
	return snap
}

func (s shape) topicsOf(group int) (topics []int) {
	for i := range s.reads {
		topics = append(topics, (group+i*max(s.busyEvery, 1))%s.topics)
	}
	slices.Sort(topics)
	return topics
}

func (s shape) group(n int, topics []cluster.Topic) cluster.Group {
	g := cluster.Group{
		Name: fmt.Sprintf("service-%05d", n), Type: cluster.ClassicGroup, ProtocolType: "consumer", State: cluster.StateEmpty,
		Coordinator: int32(n % 3), MembersKnown: true, CommitsKnown: true,
	}
	reads, offset := []int{n % s.topics}, int64(n)
	if n < s.groups {
		g.State, g.Assignor, reads, offset = cluster.StateStable, "range", s.topicsOf(n), firstEnd
		for i := range s.members {
			id := fmt.Sprintf("consumer-%s-%02d", g.Name, i)
			g.Members = append(g.Members, cluster.Member{
				ID: id + "-7f3c2a9e", ClientID: id, Host: fmt.Sprintf("10.%d.%d.%d", i, n/250, n%250),
				Rack: []string{"", "az-0", "az-1", "az-2"}[n%4], SubscriptionVersion: cluster.Some[int16](3),
			})
		}
	}
	g.Commits = make([]cluster.Commit, 0, len(reads)*s.partitions)
	for _, topic := range reads {
		for id := range s.partitions {
			tp := cluster.TopicPartition{Topic: topics[topic].Name, Partition: int32(id)}
			g.Commits = append(g.Commits, cluster.Commit{TopicPartition: tp, Offset: offset})
			if len(g.Members) > 0 {
				m := &g.Members[id%len(g.Members)]
				m.Assigned = append(m.Assigned, tp)
			}
		}
	}
	return g
}

// next returns the following snapshot. Like the collector, it shares what has not changed.
func (s shape) next(last *cluster.Snapshot, cycle int) *cluster.Snapshot {
	snap := *last
	snap.At, snap.Topics, snap.Groups, snap.Batches = last.At.Add(10*time.Second), slices.Clone(last.Topics), slices.Clone(last.Groups), nil
	read := int64(firstEnd + cycle*offsetsPerCycle)
	for n := range snap.Topics {
		t := &snap.Topics[n]
		if s.busy(n) {
			t.Partitions = slices.Clone(t.Partitions)
			for id := range t.Partitions {
				end := cluster.Some(read + 500 + int64((n+id*37+cycle*91)%500))
				t.Partitions[id].End, t.Partitions[id].LastStable = end, end
			}
		}
		if cycle == 0 || s.busy(n) && (n/s.busyEvery+cycle)%8 == 0 {
			snap.Batches = append(snap.Batches, sampledRun(t, int32((n+cycle/8)%s.partitions), snap.At))
		}
	}
	for n := range s.groups {
		if g := &snap.Groups[n]; s.busy(n%s.topics) && n%100 != 0 { // one in 100 is stalled
			g.Commits = slices.Clone(g.Commits)
			for i := range g.Commits {
				g.Commits[i].Offset = read + int64((n+i*53+cycle*17)%500)
			}
		}
	}
	for n := range s.stopped {
		g := &snap.Groups[s.groups+n]
		g.State, g.Members = cluster.StateEmpty, nil
		if cycle < 2 {
			g.State, g.Members = cluster.StateStable, []cluster.Member{{ID: g.Name, ClientID: g.Name}}
			for _, commit := range g.Commits {
				g.Members[0].Assigned = append(g.Members[0].Assigned, commit.TopicPartition)
			}
		}
	}
	if s.everySource {
		snap.Clients = nil
		for n := range s.groups {
			s.addSources(&snap, &snap.Groups[n], !cluster.Same(snap.Groups[n].Commits, last.Groups[n].Commits))
		}
	}
	return &snap
}

func (s shape) addSources(snap *cluster.Snapshot, g *cluster.Group, committed bool) {
	g.Log = &cluster.GroupLog{ReadTo: snap.At}
	if committed {
		g.Log.Commits = make([]cluster.CommitEvent, 0, len(g.Commits))
	}
	for i := 0; committed && i < len(g.Commits); i++ {
		g.Log.Commits = append(g.Log.Commits, cluster.CommitEvent{TopicPartition: g.Commits[i].TopicPartition, Offset: g.Commits[i].Offset, At: snap.At.Add(-time.Second)})
	}
	for _, m := range g.Members {
		received := g.Commits[0].Offset * int64(len(m.Assigned)) * 100 / 3
		snap.Clients = append(snap.Clients, cluster.Client{
			Source: m.Host + ":9404", ID: m.ClientID, Role: cluster.Consumer, Hosts: []string{m.Host}, At: snap.At,
			LastHeartbeat: cluster.Some(time.Second), LastPoll: cluster.Some(time.Second), PollGapMax: cluster.Some(2 * time.Second),
			BytesInByBroker: map[int32]int64{0: received, 1: received, 2: received},
		})
	}
}

func sampledRun(t *cluster.Topic, partition int32, now time.Time) cluster.BatchRun {
	run := cluster.BatchRun{TopicPartition: cluster.TopicPartition{Topic: t.Name, Partition: partition}, Batches: make([]cluster.Batch, 32)}
	for i := range run.Batches {
		at := now.Add(time.Duration(i-32) * 100 * time.Millisecond)
		run.Batches[i] = cluster.Batch{
			BaseOffset: int64(10 * i), Offsets: 10, Records: 10, Bytes: int32(500 + i*31), ProducerID: cluster.NoProducer, FirstTime: at, MaxTime: at,
		}
	}
	return run
}
