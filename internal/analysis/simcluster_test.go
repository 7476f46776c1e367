package analysis_test

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// The simulation is a model of Kafka and its clients, a second at a time. It
// shows that the rules do what they say; the lab shows that Kafka behaves so.

const simRecordBytes = 100

type simPartition struct {
	start, end int64
	markers    map[int64]bool
	openAt     cluster.Maybe[int64]
}

func (p *simPartition) readable() int64 {
	if p.openAt.Known {
		return p.openAt.Value
	}
	return p.end
}

type simTopic struct {
	id         string
	partitions []*simPartition
	replicas   int
	config     cluster.TopicConfig
	rate       func(now time.Time) float64 // records a second, over all partitions
	// transactional ends every write with a marker.
	transactional bool
	unwritten     float64
	next          int
}

func (t *simTopic) write(n int) {
	each, rest := n/len(t.partitions), n%len(t.partitions)
	for _, p := range t.partitions {
		p.end += int64(each)
	}
	for range rest {
		t.partitions[t.next%len(t.partitions)].end++
		t.next++
	}
}

func (t *simTopic) endTransaction() {
	for _, p := range t.partitions {
		if p.end > 0 && !p.markers[p.end-1] {
			p.markers[p.end] = true
			p.end++
		}
	}
}

type sim struct {
	now      time.Time
	settings analysis.Settings
	topics   map[string]*simTopic
	groups   map[string]*simGroup
	down     map[int32]bool
	without  map[string]bool // the sources and settings that this cluster lacks
	logSince time.Time
	logDelay time.Duration // how far the reader of the offsets topic is behind
	logLead  time.Duration // how long after the groups it is read
	// everySecond, if set, runs after the clients have had their turn.
	everySecond func()
	kubernetes  *simKubernetes // nil unless it is watched
	limits      simLimits

	collected *cluster.Snapshot // by the latest cycle
	state     *analysis.State
	latest    *insight.Cluster
	events    map[string]insight.Event
	ended     []insight.Finding
	traffic   []insight.Traffic
}

func newSim() *sim {
	start := time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)
	return &sim{
		now: start, logSince: start, state: analysis.New(), limits: newSimLimits(),
		settings: analysis.Settings{Cluster: "sim", Interval: 10 * time.Second},
		topics:   map[string]*simTopic{}, groups: map[string]*simGroup{},
		down: map[int32]bool{}, without: map[string]bool{}, events: map[string]insight.Event{},
	}
}

func (s *sim) createTopic(name string, partitions int) *simTopic {
	t := &simTopic{id: fmt.Sprint(name, s.now.Unix(), s.topics[name] != nil), replicas: 3, rate: func(time.Time) float64 { return 0 }}
	t.grow(partitions)
	s.topics[name] = t
	return t
}

func (t *simTopic) grow(partitions int) {
	for len(t.partitions) < partitions {
		t.partitions = append(t.partitions, &simPartition{markers: map[int64]bool{}})
	}
}

func (s *sim) partition(tp cluster.TopicPartition) *simPartition {
	return s.topics[tp.Topic].partitions[tp.Partition]
}

// second lets one second pass.
func (s *sim) second() {
	s.now = s.now.Add(time.Second)
	for _, t := range s.topics {
		t.unwritten += t.rate(s.now)
		t.write(int(t.unwritten))
		if t.transactional {
			t.endTransaction()
		}
		t.unwritten -= float64(int(t.unwritten))
	}
	for _, g := range s.groups {
		g.second(s)
	}
	if s.kubernetes != nil {
		s.kubernetes.second(s.now)
	}
	if s.everySecond != nil {
		s.everySecond()
	}
}

// cycle lets time pass until the next collection, and analyses the cluster as it then is.
func (s *sim) cycle() {
	for s.second(); s.now.Unix()%int64(s.settings.Interval.Seconds()) != 0; {
		s.second()
	}
	s.collected = shared(s.collected, s.readAhead(s.snapshot()))
	s.latest = s.state.Step(s.collected, s.settings)
	for _, e := range s.latest.Events {
		s.events[e.ID] = e
	}
	s.ended = append(s.ended, s.latest.Ended...)
}

// readAhead lets time pass before the offsets topic is read, as the collector does.
func (s *sim) readAhead(snap *cluster.Snapshot) *cluster.Snapshot {
	if s.logLead == 0 {
		return snap
	}
	for range s.logLead / time.Second {
		s.second()
	}
	for _, later := range s.snapshot().Groups {
		if g := snap.Group(later.Name); g != nil && g.Log != nil {
			g.Epoch, g.Log.ReadTo = later.Epoch, later.Log.ReadTo
			g.Log.Commits, g.Log.Generations = append(g.Log.Commits, later.Log.Commits...), append(g.Log.Generations, later.Log.Generations...)
		}
	}
	return snap
}

func (s *sim) snapshot() *cluster.Snapshot {
	snap := &cluster.Snapshot{At: s.now, GroupsComplete: true}
	if s.kubernetes != nil {
		snap.Kubernetes = s.kubernetes.read(s.now)
	}
	for id := int32(1); id <= 3; id++ {
		if s.down[id] {
			continue
		}
		b := cluster.Broker{ID: id, Rack: fmt.Sprint("az-", id), RackAware: cluster.Some(!s.without["selector"])}
		if s.without["racks"] {
			b.Rack = ""
		}
		snap.Brokers = append(snap.Brokers, b)
	}
	for _, name := range slices.Sorted(maps.Keys(s.topics)) {
		s.describeTopic(name, snap)
	}
	for _, name := range slices.Sorted(maps.Keys(s.groups)) {
		if g := s.groups[name]; s.down[g.coordinator] {
			snap.GroupsComplete = false
		} else {
			g.describe(name, s, snap)
		}
	}
	s.addLimits(snap)
	return snap
}

// describeTopic puts partition n's first replica on broker n%3+1.
func (s *sim) describeTopic(name string, snap *cluster.Snapshot) {
	t := s.topics[name]
	topic := cluster.Topic{Name: name, ID: t.id, Config: cluster.Some(t.config)}
	if s.without["topic-ids"] {
		topic.ID = ""
	}
	for i, log := range t.partitions {
		p := cluster.Partition{ID: int32(i)}
		for r := range t.replicas {
			id := int32((i+r)%3 + 1)
			p.Replicas = append(p.Replicas, id)
			if !s.down[id] {
				p.InSync = append(p.InSync, id)
			}
		}
		if len(p.InSync) > 0 {
			p.Leader = cluster.Some(p.InSync[0])
			p.Start, p.End, p.LastStable = cluster.Some(log.start), cluster.Some(log.end), cluster.Some(log.readable())
		}
		topic.Partitions = append(topic.Partitions, p)
		if log.end > 0 && !s.without["headers"] {
			snap.Batches = append(snap.Batches, cluster.BatchRun{
				TopicPartition: cluster.TopicPartition{Topic: name, Partition: p.ID},
				Batches:        []cluster.Batch{{Offsets: 10, Records: 10, Bytes: 10 * simRecordBytes}},
			})
		}
	}
	snap.Topics = append(snap.Topics, topic)
}
