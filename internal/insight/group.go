package insight

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// Group is a group with its verdict and the figures behind it.
type Group struct {
	Name, Team   string
	Service      attribution.Service
	Type         cluster.GroupType
	ProtocolType string
	Kind         cluster.GroupKind  // a kind without offsets is listed, and its verdict is unknown
	State        cluster.GroupState // empty while the coordinator cannot be asked
	Assignor     string
	Coordinator  cluster.Maybe[int32]
	Epoch        cluster.Maybe[int32]
	Sink         *Sink    // nil unless it belongs to a Connect sink
	Streams      *Streams // nil unless it is a Kafka Streams application
	Job          cluster.Maybe[Job]
	FromMetrics  cluster.FromMetrics

	// Diagnosis describes the primary symptom. Findings and alerts follow only that.
	Diagnosis
	// Symptoms has one entry for each verdict that is at least a notice, the primary one first.
	Symptoms []Symptom
	// FindingID names the open finding that covers the group: its own, or that of
	// a cause which it shares with others. It is empty when nothing is wrong.
	FindingID  string
	Visibility Visibility
	// Abandoned means that it has had no member and made no progress since it was first seen.
	Abandoned bool

	Lag
	MemberCount cluster.Maybe[int]
	Members     []Member // by Name
	// Partitions are sorted. An Abandoned group may have ListPartitions instead: see AllPartitions.
	Partitions     []Partition
	ListPartitions func() []Partition `json:"-"`
	// LastMembers replaces Members while the coordinator does not describe them.
	LastMembers []Member

	// Heartbeat and Poll are those of the member that is nearest its limit.
	Heartbeat, Poll Timer
	// Resolution is how finely commits are timed: zero from the offsets topic,
	// else the collection interval.
	Resolution time.Duration
	Departures []Departure // of the last hour, newest first; at most 20
}

// AllPartitions returns the partitions of any group. Those of an abandoned one are worked out on each call.
func (g *Group) AllPartitions() []Partition {
	if g.ListPartitions != nil {
		return g.ListPartitions()
	}
	return g.Partitions
}

// Symptom is one thing that is wrong with a group.
type Symptom struct {
	Verdict  Verdict
	Severity Severity
	Since    time.Time
	Summary  string // one sentence
}

// Visibility says whether Rackpulse sees enough of a group to judge it.
type Visibility uint8

// The visibilities.
const (
	Observed Visibility = iota
	// Unobserved means that Rackpulse could not read what a verdict needs. Earlier
	// trouble may well go on.
	Unobserved
	// Recovering means that the group was well before a recent gap in observation.
	// Trouble that an outage can explain is only a notice.
	Recovering
)

// Lag explains a group's backlog. Sums cover the subscribed partitions that have
// a commit.
type Lag struct {
	Records cluster.Figure[int64] // an upper bound on a compacted topic
	// Records + Expired + Markers is the figure of Kafka's own tool.
	Expired cluster.Figure[int64] // deleted before they were read
	Markers int64                 // transaction markers and aborted records that follow the commits

	Remote cluster.Figure[int64] // the part of Records that is only in remote storage

	Behind                   cluster.Figure[time.Duration] // the age of the oldest unread record
	ProduceRate, ConsumeRate cluster.Figure[float64]       // records a second
	// CatchUp and UntilLoss are unknown, with the reason as their basis, also
	// where the answer is "never".
	CatchUp   cluster.Figure[time.Duration]
	UntilLoss cluster.Figure[time.Duration] // until retention deletes unread records

	// Hotspot is unknown when there is no backlog.
	Hotspot cluster.Maybe[Hotspot]
	// SpareConsumers is how many more members would get a partition.
	SpareConsumers cluster.Maybe[int]
}

// Hotspot says where most of a backlog is. Shares run from 0 to 1.
type Hotspot struct {
	Partition      cluster.TopicPartition
	PartitionShare float64
	Member         string // a Member.Name; empty when nobody owns the backlog
	MemberShare    float64
}

// Member is a consumer with its timers.
type Member struct {
	// Name is unique in the group and survives a rejoin where it can: the instance
	// id, or else the client id and host. History is kept under it.
	Name                           string
	ID, InstanceID, ClientID, Host string
	Library                        cluster.Library
	Rack                           string                 // as advertised
	Zone                           cluster.Figure[string] // where it runs
	Since                          time.Time              // first seen; a static member keeps it across restarts
	Metrics                        string                 // the source of its client metrics, or empty

	// Labels come from Kubernetes, or else from its metrics, and are kept when those stop.
	Labels cluster.Labels
	// Location is zero unless Kubernetes knows its pod or node. It keeps the pod that it joined from.
	Location cluster.Location
	PodBasis string // how its pod was found, or why none was
	// SharedAddress is set when Host seems to be a gateway's, and so says nothing
	// of where the member runs.
	SharedAddress bool

	Partitions int // assigned
	Lag        cluster.Figure[int64]

	Heartbeat      Timer // age against the session timeout
	Poll           Timer // gap against max.poll.interval.ms
	RecordsPerPoll cluster.Figure[float64]
	LastCommit     cluster.Figure[time.Duration] // how long ago

	Flapping bool // it keeps leaving and coming back
	Gone     bool // a static member that has left but still holds its partitions
}

// Timer is a running time, with the limit at which the member is evicted.
type Timer struct {
	Current cluster.Figure[time.Duration]
	Worst   cluster.Figure[time.Duration] // of the last few minutes, Current included
	// Cycle is the longest since the previous collection, Current included. History
	// keeps it, so that a gap between two collections is not lost.
	Cycle cluster.Figure[time.Duration]
	// Limit is inferred, with "assumed" in its basis, when it is a library default.
	Limit  cluster.Figure[time.Duration]
	Member string // a Member.Name
}

// Used returns the share of the limit that Worst has reached. It is unknown
// when Worst is only an upper bound, which says nothing of how near the limit is.
func (t Timer) Used() (float64, bool) {
	if !t.Worst.Known() || t.Worst.Bound == cluster.AtMost || !t.Limit.Known() || t.Limit.Value <= 0 {
		return 0, false
	}
	return float64(t.Worst.Value) / float64(t.Limit.Value), true
}
