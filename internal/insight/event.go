package insight

import "time"

// EventKind is a kind of change.
type EventKind string

// The kinds of event.
const (
	RebalanceEvent  EventKind = "rebalance"
	CoordinatorMove EventKind = "coordinator-move"
	OffsetReset     EventKind = "offset-reset"
	LeaderMove      EventKind = "leader-move"
	PartitionChange EventKind = "partition-change" // a topic was created, grown, recreated or deleted
	TrafficJump     EventKind = "traffic-jump"
	BrokerChange    EventKind = "broker-change"
)

// Event is one entry of the timeline. It concerns a group, a topic or, with
// neither set, the whole cluster.
type Event struct {
	ID           string // URL-safe; a later event with the same ID replaces this one
	Kind         EventKind
	At, End      time.Time // equal for an instant; End moves on while a storm lasts
	Group, Topic string
	Summary      string     // one plain sentence
	Rebalance    *Rebalance // set for RebalanceEvent
}

// Rebalance is one rebalance, or a series of them that followed each other closely.
type Rebalance struct {
	Rounds        int
	Joins, Leaves int
	Joined        []string    // member names; the latest 20
	Left          []Departure // the latest 20
	// TimeLost is how long the group was seen rebalancing. A round that fits
	// between two cycles adds nothing to it.
	TimeLost time.Duration
	HeldUpBy string // a member name, where one stands out
}

// DepartureCause is the likely reason why a member left. Kafka writes the real
// one only to its own log, so this is always inferred.
type DepartureCause string

// The causes of departure.
const (
	CleanClose   DepartureCause = "clean-close"
	Crash        DepartureCause = "crash"
	PollTimeout  DepartureCause = "poll-timeout"
	UnknownCause DepartureCause = "unknown"
)

// Departure is a member leaving its group.
type Departure struct {
	Member, Host string
	At           time.Time
	Cause        DepartureCause
	Basis        string // why that cause is likely
}
