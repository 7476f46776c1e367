package drill

// This file is the drill's answer key. It follows from how Kafka and the clients
// behave, and from what an on-call engineer needs to know. When a cell fails, change
// Rackpulse, never this file.

import (
	"time"

	"github.com/rackpulse/rackpulse/lab/internal/clients"
)

// Fault is something that goes wrong for a consumer group.
type Fault string

// The faults.
const (
	Kill           Fault = "kill"            // kill -9 of one member of two
	Freeze         Fault = "freeze"          // SIGSTOP of one member of two
	SlowHandler    Fault = "slow-handler"    // one member of two exceeds the poll limit on each record
	HungHandler    Fault = "hung-handler"    // one member of two never finishes a record
	Poison         Fault = "poison"          // one record is retried for ever
	Paused         Fault = "paused"          // one partition is paused while the other is read
	Outpaced       Fault = "outpaced"        // records come three times as fast as they are handled
	RollingRestart Fault = "rolling-restart" // three members restart one after another
	CrashLoop      Fault = "crash-loop"      // one member of two is killed and started again, three times
	OffsetReset    Fault = "offset-reset"    // the group is stopped, reset to the start and started
	Expiry         Fault = "expiry"          // a paused partition's unread records are deleted
	BrokerLoss     Fault = "broker-loss"     // kill -9 of a broker that holds a partition's only replica
)

// Faults lists every fault.
func Faults() []Fault {
	return []Fault{
		Kill, Freeze, SlowHandler, HungHandler, Poison, Paused,
		Outpaced, RollingRestart, CrashLoop, OffsetReset, Expiry, BrokerLoss,
	}
}

// Cell is one fault in one kind of client.
type Cell struct {
	Fault  Fault
	Client clients.Kind
}

func (c Cell) String() string { return string(c.Fault) + "." + string(c.Client) }

const (
	cycle     = 5 * time.Second
	allowance = 3 * cycle

	sessionTimeout = 10 * time.Second
	pollLimit      = 30 * time.Second
	fencingTime    = 6 * time.Second  // the lab's broker.session.timeout.ms
	stallTime      = 30 * time.Second // how long a commit stays unchanged with records to read
	growthTime     = 30 * time.Second // how long a backlog grows; under Outpaced it is 15 s old before this

	// offsetSlack is how far before a poison record the reported offset may be.
	offsetSlack = 2
	// brokerLossWindow is how long after the broker is killed a separate finding still
	// fails the cell. It is long enough for every other signal to appear.
	brokerLossWindow = stallTime + cycle + allowance

	// The minimum percentage of cells that must be right.
	targetWithMetrics    = 95
	targetWithoutMetrics = 85
)

// brokerDown is a finding's cause, not a group's verdict. It is right when one
// such finding names the broker and covers every group in trouble, and none of
// them gets a finding of its own.
const brokerDown = "broker-down"

// detail is what a verdict must also name to be right.
type detail int

const (
	namesHost detail = 1 << iota
	namesPartition
	namesOffset
)

// expectation is the right answer for a cell.
type expectation struct {
	verdict string
	names   detail
	// signal is the time from when the fault is in place until it is visible outside the
	// client. A rolling restart or crash loop is in place at the third close or kill,
	// and earlier verdicts do not count.
	signal time.Duration
}

// deadline counts from the moment that the fault is in place.
func (e expectation) deadline() time.Duration { return e.signal + allowance }

// notApplicable holds the cells that cannot be run, with the reason.
var notApplicable = map[Cell]string{
	{SlowHandler, clients.Sarama}: "sarama has no poll limit to overrun: a slow handler there is the outpaced cell, and a stuck one the hung cell",
}

// commitDelay is how long a client's commit may still move after its handler has stopped.
var commitDelay = map[clients.Kind]time.Duration{
	clients.JavaClassic: 5 * time.Second,
	clients.JavaKIP848:  5 * time.Second,
	clients.Spring:      0,
	clients.Librdkafka:  5 * time.Second,
	clients.Sarama:      time.Second,
}

func (c Cell) expectation() expectation {
	if c == (Cell{HungHandler, clients.Sarama}) { // sarama keeps sending heartbeats, and keeps its partition
		return expectation{"stalled", namesHost, commitDelay[c.Client] + stallTime}
	}
	return map[Fault]expectation{
		Kill:           {"heartbeat-lost", namesHost, sessionTimeout},
		Freeze:         {"heartbeat-lost", namesHost, sessionTimeout},
		SlowHandler:    {"slow-poll", namesHost, pollLimit},
		HungHandler:    {"slow-poll", namesHost, pollLimit},
		Poison:         {"stalled", namesPartition | namesOffset, commitDelay[c.Client] + stallTime},
		Paused:         {"stalled", namesPartition, commitDelay[c.Client] + stallTime},
		Outpaced:       {"falling-behind", 0, growthTime},
		RollingRestart: {"rebalancing", 0, 0},
		// The rebalances are only a consequence. The fix is on the host that keeps crashing.
		CrashLoop:   {"heartbeat-lost", namesHost, sessionTimeout},
		OffsetReset: {"rewound", 0, 0},
		Expiry:      {"losing-data", 0, 0},
		BrokerLoss:  {brokerDown, 0, fencingTime},
	}[c.Fault]
}
