// Package insight holds what analysis concludes about a cluster: the current state
// that pages show and the store records. Nothing changes a value once analysis
// has returned it, so any goroutine may read it.
package insight

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// Cluster is the outcome of one cycle.
type Cluster struct {
	Name string
	// At is the time of the latest collection that succeeded, or zero before it.
	At       time.Time
	Interval time.Duration
	// Outage is set while collection fails; all else is then as of At.
	Outage *Outage
	// StoreFailure says why the latest cycle could not be stored.
	StoreFailure string

	Took      time.Duration
	Requests  int
	BytesRead int64
	Identity  cluster.Identity
	Platform  cluster.Figure[cluster.Platform]
	Sources   []cluster.SourceStatus
	Feeds     []cluster.Feed
	Ignored   cluster.Ignored

	Kubernetes cluster.KubernetesClusters

	Services attribution.Services
	Teams    attribution.Teams
	// FoundTeams are those that only Kubernetes names, sorted.
	FoundTeams []string

	Zones   []string // the brokers' racks, sorted
	Brokers []Broker // by ID
	Topics  []Topic  // by name
	Groups  []Group  // by name
	// Voters are those of the controller quorum.
	Voters cluster.Figure[[]cluster.Voter]
	// Connectors are the sinks that Connect's REST API lists, by name.
	Connectors []Connector
	// Producers, and consumers that match no single member, as they report
	// themselves.
	Producers, Unmatched []cluster.Client
	// Owners has an entry for each of those whose team or service is known.
	Owners map[ProducerKey]attribution.Owner
	// ProducerProblems holds those that the producers' own metrics or their topics' batches show.
	ProducerProblems map[ProducerKey][]BatchProblem

	Findings []Finding // the open ones, worst first
	Spent    []Spend   // running totals of Traffic
	// Improvements are the falls in Traffic of the last few weeks that have lasted.
	Improvements []Improvement

	// The rest covers this cycle alone, for the store to add to its history.

	Ended    []Finding
	Events   []Event // new, or changed under the same ID
	Traffic  []Traffic
	Observed time.Duration // the span, ending at At, that Traffic covers
}

// Outage says why and since when a cluster cannot be read.
type Outage struct {
	Since  time.Time
	Cause  string
	Remedy string // empty if the cause says what to do
}

// Stale reports whether the figures are too old to be shown as current.
func (c *Cluster) Stale(now time.Time) bool {
	return c.Outage != nil || now.Sub(c.At) > 3*c.Interval+c.Took
}

// Group returns the group of that name, or nil.
func (c *Cluster) Group(name string) *Group {
	return cluster.Find(c.Groups, name, func(g *Group) string { return g.Name })
}

// Topic returns the topic of that name, or nil.
func (c *Cluster) Topic(name string) *Topic {
	return cluster.Find(c.Topics, name, func(t *Topic) string { return t.Name })
}

// Broker returns the broker with that id, or nil.
func (c *Cluster) Broker(id int32) *Broker {
	return cluster.Find(c.Brokers, id, func(b *Broker) int32 { return b.ID })
}

// Broker is a broker with its load. One that holds replicas but has left the
// cluster is listed too, with a Failure and its last known rack.
type Broker struct {
	cluster.Broker
	Absent            bool // the cluster no longer lists it as alive
	Leaders, Replicas int
	OutOfSync         int // its replicas that are not in sync

	// Its load as a group coordinator.
	Groups, Members, GroupsInTrouble int
	CommitsPerSecond                 cluster.Figure[float64] // partition offsets written
}

// Down reports whether the broker is gone or did not answer.
func (b *Broker) Down() bool { return b.Failure != "" }

// Topic is a topic with its traffic and batching.
type Topic struct {
	cluster.Topic
	Team                     string
	Service                  attribution.Service // the one that writes it
	Groups                   []string            // those with a commit or an assignment here, sorted
	UnderReplicated, Offline int                 // counts of partitions
	// Owner is known for an internal topic of a Kafka Streams application.
	Owner cluster.Maybe[StreamsOwner]

	RecordsPerSecond cluster.Figure[float64]
	BytesPerSecond   cluster.Figure[float64]
	Batching         Batching
}
