package cluster

import "time"

// GroupType is the protocol that the coordinator runs for a group.
type GroupType string

// The group types. Brokers before Kafka 4 have only classic groups.
const (
	ClassicGroup  GroupType = "classic"
	ConsumerGroup GroupType = "consumer" // KIP-848
	ShareGroup    GroupType = "share"    // KIP-932
	StreamsGroup  GroupType = "streams"  // KIP-1071
	NoGroup       GroupType = "none"     // readers that Kafka does not list, known from their own metrics
)

// GroupState is the coordinator's state of a group, under Kafka's name.
type GroupState string

// The group states.
const (
	StateEmpty       GroupState = "Empty"
	StateStable      GroupState = "Stable"
	StatePreparing   GroupState = "PreparingRebalance"
	StateCompleting  GroupState = "CompletingRebalance"
	StateAssigning   GroupState = "Assigning"
	StateReconciling GroupState = "Reconciling"
)

// Rebalancing reports whether partitions are being assigned.
func (s GroupState) Rebalancing() bool {
	return s == StatePreparing || s == StateCompleting || s == StateAssigning || s == StateReconciling
}

// Group is one group as its coordinator describes it.
type Group struct {
	Name         string
	Type         GroupType
	ProtocolType string // "consumer", "connect", ...; empty for a group that only commits
	State        GroupState
	Assignor     string
	Coordinator  int32
	// Epoch is the group's epoch, or a classic group's generation where the offsets
	// topic gives it.
	Epoch Maybe[int32]

	Members      []Member // by ID
	MembersKnown bool
	Commits      []Commit // by partition; only partitions that have one
	CommitsKnown bool
	// CommitsAsOf is zero if Commits are as current as the snapshot. Otherwise the group has
	// long been without members or commits, and was last asked for them at this time.
	CommitsAsOf time.Time

	// Log is nil where the offsets topic cannot be read, and for a kind with Acknowledgements.
	// Groups without events may share one.
	Log *GroupLog

	FromMetrics FromMetrics
}

// FromMetrics says which parts of a group analysis has taken from its clients' own
// metrics, because Kafka has none. A collector leaves it empty.
type FromMetrics struct {
	Members bool // they assign themselves
	Commits bool // these are positions, as nothing is committed
	// Rereader is the id of a member that has been given the same records again and again
	// since RereadsSince. Its positions may move on meanwhile.
	Rereader     string
	RereadsSince time.Time
}

// Member is one consumer in a group.
type Member struct {
	ID         string
	InstanceID string // set for a static member
	ClientID   string
	Host       string // a bare address, as the coordinator sees it
	Rack       string // empty means not advertised, which is not the same as unset

	// While a classic group rebalances, Topics, Rack and Assigned are empty or, on
	// newer brokers, those of the last generation.
	Topics   []string
	Assigned []TopicPartition // sorted
	// AssignmentUnreadable is set if its library wrote an assignment that cannot be decoded.
	AssignmentUnreadable bool
	// SubscriptionVersion is that of a classic member's metadata. It helps to tell
	// client libraries apart.
	SubscriptionVersion Maybe[int16]

	// Epoch and Target do not exist in classic groups.
	Epoch  Maybe[int32]
	Target []TopicPartition // sorted

	// SessionTimeout comes from the offsets topic for a classic member and from
	// the group's config for any other. RebalanceTimeout comes from the
	// offsets topic.
	SessionTimeout   Maybe[time.Duration]
	RebalanceTimeout Maybe[time.Duration]
	// DefaultSession is the broker's, where the group's config is not known.
	DefaultSession Maybe[time.Duration]
}

// Commit is a group's position in one partition: the next offset to read, or a share
// group's start offset.
type Commit struct {
	TopicPartition
	Offset int64
	// Lag is the broker's count of the offsets that a share group has yet to acknowledge.
	// It leaves out those past Offset that are acknowledged already.
	Lag Maybe[int64]
	// Unread is known once a probe has read the batch headers at Offset.
	Unread Maybe[Unread]
}

// Unread describes the log just after a commit.
type Unread struct {
	// Markers counts the offsets from the commit on that a read_committed consumer never
	// receives (transaction markers and aborted records), up to the first other record
	// or the end that the probe saw.
	Markers int64
	// Written is the timestamp of the first unread batch, by its writer's clock.
	// It is zero when only markers follow.
	Written time.Time
}

// GroupLog is what the offsets topic adds to a group.
type GroupLog struct {
	// Every commit made after Since and before ReadTo has been reported, in this
	// snapshot or an earlier one. Outside that span, commits may have been missed. ReadTo
	// trails the snapshot while the reader is behind, and Since moves up when it skips.
	Since, ReadTo time.Time
	// Commits and Generations were written since the previous snapshot, oldest
	// first.
	Commits     []CommitEvent
	Generations []Generation
	// CommitsDeleted is set if some of its commits expired or were deleted in that time.
	CommitsDeleted bool
}

// CommitEvent is one accepted commit, whether or not it moved the offset.
type CommitEvent struct {
	TopicPartition
	Offset int64
	At     time.Time
}

// Generation marks a classic group's finished rebalance, or a rise of another
// group's epoch.
type Generation struct {
	Epoch int32
	At    time.Time
}
