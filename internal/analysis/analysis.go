// Package analysis turns snapshots into verdicts, findings and figures. Each step
// updates a bounded state, and uses no clock, context, logger or database.
//
// Each subpackage answers one question. This package runs them in order, and
// hands each the answers that it needs from the others.
package analysis

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/batching"
	"github.com/rackpulse/rackpulse/internal/analysis/cost"
	"github.com/rackpulse/rackpulse/internal/analysis/findings"
	"github.com/rackpulse/rackpulse/internal/analysis/growth"
	"github.com/rackpulse/rackpulse/internal/analysis/improvements"
	"github.com/rackpulse/rackpulse/internal/analysis/membership"
	"github.com/rackpulse/rackpulse/internal/analysis/pods"
	"github.com/rackpulse/rackpulse/internal/analysis/readers"
	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/analysis/verdict"
	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// State is what analysis remembers of one cluster. It is not safe for
// concurrent use.
type State struct {
	memory memory
	ledger cost.Ledger

	ledgerEncoder, memoryEncoder encoder

	cycles int      // counts the calls of Step
	listed []*group // those of the latest snapshot's Groups, once they have been followed
	base   base
	// evicted names the groups that have had an eviction since the last Memory. Unlike a backlog, one
	// cannot be learned again after a restart: Kubernetes keeps only a container's last exit.
	evicted map[string]bool
	// The owners' rules in the previous cycle.
	teams    attribution.Teams
	services attribution.Services
}

type memory struct {
	At       time.Time
	Brokers  brokers
	Logs     growth.Logs
	Samples  batching.Samples
	Readers  readers.Tracker
	Senders  batching.Clients
	Groups   map[string]*group
	Sinks    map[string]*sink             // by group
	Writers  map[string]attribution.Owner // by topic
	Findings findings.Tracker

	Improvements improvements.Tracker

	InBase inBase // set only in a checkpoint
}

// New returns the state before the first snapshot.
func New() *State { return &State{memory: newMemory(), evicted: map[string]bool{}} }

func newMemory() memory {
	return memory{Brokers: brokers{}, Logs: growth.Logs{}, Samples: batching.Samples{}, Groups: map[string]*group{}, Sinks: map[string]*sink{}}
}

// cycle holds the inputs and the output of one Step.
type cycle struct {
	*State
	snap       *cluster.Snapshot
	settings   Settings
	tick       timeseries.Tick
	clients    *membership.Clients
	resolver   attribution.Resolver
	kubernetes pods.Clusters
	out        *insight.Cluster

	formerCoordinators map[string]int32 // of the groups that have had a recent failover

	brokerWentDown bool
	sameOwnerRules bool // as in the previous cycle

	// Each group in turn uses these.
	input    verdict.Input
	judge    verdict.Judge
	members  []membership.Member
	symptoms []insight.Symptom
}

// Step updates the state with one snapshot, and returns what follows from it. Snapshots come in time order.
func (s *State) Step(snap *cluster.Snapshot, settings Settings) *insight.Cluster {
	m := &s.memory
	c := cycle{
		State: s, snap: snap, settings: settings, clients: membership.Join(snap), formerCoordinators: map[string]int32{},
		tick: timeseries.Tick{Now: snap.At, Previous: m.At, Interval: settings.Interval},
		out: &insight.Cluster{
			Name: settings.Cluster, Identity: snap.Identity, At: snap.At, Interval: settings.Interval,
			Teams: settings.Teams, Services: settings.Services, Kubernetes: snap.Kubernetes,
			Took: snap.Took, Requests: snap.Requests, BytesRead: snap.BytesRead, Sources: snap.Sources, Feeds: snap.Feeds, Ignored: snap.Ignored,
		},
	}
	c.sameOwnerRules = cluster.Same(s.teams, settings.Teams) && cluster.Same(s.services, settings.Services)
	m.At, s.teams, s.services = snap.At, settings.Teams, settings.Services
	s.cycles++

	c.followBrokers()
	c.resolver = attribution.Resolver{Now: snap.At, Teams: settings.Teams, Zones: settings.Zones, Racks: c.out.Zones, Kubernetes: snap.Kubernetes}
	c.kubernetes = pods.Clusters{KubernetesClusters: snap.Kubernetes, Tick: c.tick}
	c.addEvents(m.Logs.Observe(snap, c.tick)...)
	m.Samples.Observe(snap, m.Logs, settings.Interval)
	c.leaveBase()
	c.describeTopics()
	c.addReaders()
	c.followSinks()
	c.followGroups()
	c.describeStreams()
	c.describeClients()
	c.findTopicOwners()
	c.listFoundTeams()
	c.countTraffic()
	m.Findings.Observe(c.out, findings.Input{
		Tick: c.tick, DownSince: m.Brokers.downSince(), FormerCoordinators: c.formerCoordinators,
		GroupsComplete: snap.GroupsComplete, Override: settings.Override,
	})
	c.countCoordinatorLoad()
	c.out.ProducerProblems = m.Senders.Diagnose(c.out)
	c.addProducerQuotas()
	return c.out
}

func (c *cycle) addEvents(events ...insight.Event) { c.out.Events = append(c.out.Events, events...) }

func (c *cycle) describeTopics() {
	c.out.Topics = make([]insight.Topic, len(c.snap.Topics))
	for i := range c.snap.Topics {
		topic := &c.snap.Topics[i]
		log := c.memory.Logs[topic.Name]
		t := &c.out.Topics[i]
		t.Topic, t.RecordsPerSecond, t.BytesPerSecond = *topic, log.TotalRate(), c.memory.Samples.ByteRate(topic, log)
		t.Batching = c.memory.Samples.Describe(topic, log)
		for j := range topic.Partitions {
			p := &topic.Partitions[j]
			if !p.Leader.Known {
				t.Offline++
			}
			if len(p.InSync) < len(p.Replicas) {
				t.UnderReplicated++
			}
		}
	}
}

// Settings is what the operator knows and Kafka does not.
type Settings struct {
	Cluster  string
	Interval time.Duration // between collections
	Jobs     []Job
	Teams    attribution.Teams
	Services attribution.Services
	Zones    attribution.Zones
	// Override returns what is set for a group's severity. It may be nil.
	Override func(group string) insight.Override
}
