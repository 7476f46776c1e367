package drill

// This file is the answer key of the drill at default settings. It follows from how
// Kafka and each library behave. When a cell fails, change Rackpulse. Change this file
// only where it misdescribes a real client, in a commit that says how.

import (
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/lab/internal/clients"
)

// The faults that only the drill at default settings injects.
const (
	Stopped         Fault = "stopped"          // every consumer of the group is closed
	FailedTask      Fault = "failed-task"      // a Connect sink's only task throws
	OpenTransaction Fault = "open-transaction" // a producer stops committing, in front of a read_committed group
)

// DefaultsFaults lists the faults of the drill at default settings.
func DefaultsFaults() []Fault {
	return []Fault{Kill, Freeze, HungHandler, SlowHandler, Poison, Outpaced, Stopped, FailedTask, OpenTransaction}
}

// DefaultsKinds lists the clients of the drill at default settings.
func DefaultsKinds() []clients.Kind {
	return append(clients.Kinds(),
		clients.KafkaJS, clients.KafkaPython, clients.Aiokafka, clients.FranzGo, clients.KafkaGo,
		clients.JavaShare, clients.Streams, clients.StreamsProtocol, clients.ConnectSink, clients.Flink,
		clients.JavaAssigned, clients.JavaNoCommit)
}

const (
	defaultCycle     = 10 * time.Second // Rackpulse's default interval
	defaultAllowance = 3 * defaultCycle

	defaultPollLimit = 300 * time.Second // of every library that has one
	slowRecord       = 40 * time.Second
	// slowPolls is how long a slow member works before it polls a large batch. It has
	// one record in hand, and may have fetched another.
	slowPolls = 2 * slowRecord

	// recordInterval is the time between the records of a partition.
	recordInterval = time.Second

	failedTaskException = "InjectedException"

	// defaultsTarget is the minimum percentage of cells that must be right.
	defaultsTarget = 95
)

// library is how a kind of client behaves at its defaults.
type library struct {
	session time.Duration
	// commitEvery is zero for a client that commits after each record or batch.
	commitEvery time.Duration
	// leaves says that the member leaves its group at the poll limit.
	leaves bool
	// commitsInPoll says that each poll commits on a timer, even unchanged offsets. A
	// member that stops committing and outlasts its session is alive and not polling.
	commitsInPoll bool
	// oneByOne says that it takes one record at a time and its commit follows each.
	// The others handle all that they fetched before they poll or commit again.
	oneByOne bool
	// retryBlocks says that a retried record stops all of the member's partitions.
	retryBlocks bool
	// readsCommitted says that read_committed is its default.
	readsCommitted bool
	// neverCommits says that Kafka holds no sign of its progress.
	neverCommits bool
}

var libraries = map[clients.Kind]library{
	clients.JavaClassic: {session: 45 * time.Second, commitEvery: 5 * time.Second, leaves: true, commitsInPoll: true},
	clients.JavaKIP848:  {session: 45 * time.Second, commitEvery: 5 * time.Second, leaves: true, commitsInPoll: true},
	clients.Spring:      {session: 45 * time.Second, leaves: true, retryBlocks: true},
	clients.Librdkafka:  {session: 45 * time.Second, commitEvery: 5 * time.Second, leaves: true, oneByOne: true, readsCommitted: true},
	clients.Sarama:      {session: 10 * time.Second, commitEvery: time.Second, oneByOne: true},
	// kafkajs runs a fetcher for each broker, and one with nothing to hand over sends
	// heartbeats. A member that reads from one broker of three therefore outlasts a hang.
	clients.KafkaJS:         {session: 30 * time.Second, readsCommitted: true},
	clients.KafkaPython:     {session: 45 * time.Second, commitEvery: 5 * time.Second, leaves: true, commitsInPoll: true},
	clients.Aiokafka:        {session: 10 * time.Second, commitEvery: 5 * time.Second, leaves: true, oneByOne: true},
	clients.FranzGo:         {session: 45 * time.Second, commitEvery: 5 * time.Second, retryBlocks: true},
	clients.KafkaGo:         {session: 30 * time.Second, oneByOne: true, retryBlocks: true},
	clients.JavaShare:       {session: 45 * time.Second, leaves: true},
	clients.Streams:         {session: 45 * time.Second, commitEvery: 30 * time.Second, leaves: true, retryBlocks: true},
	clients.StreamsProtocol: {session: 45 * time.Second, commitEvery: 30 * time.Second, leaves: true, retryBlocks: true},
	clients.ConnectSink:     {session: 45 * time.Second, commitEvery: 60 * time.Second, leaves: true, retryBlocks: true},
	clients.Flink:           {commitEvery: 10 * time.Second}, // the lab's checkpoint interval: Flink has no default
	clients.JavaAssigned:    {neverCommits: true},
	clients.JavaNoCommit:    {session: 45 * time.Second, leaves: true, neverCommits: true},
}

// stallSignal is when a stall can be seen: the commit has moved for the last time,
// and has then stood for stallTime and missed its turn.
func (l library) stallSignal() time.Duration { return l.commitEvery + max(stallTime, l.commitEvery) }

// More that a verdict may have to name. They continue the details of the first drill.
const (
	namesException   = namesOffset << (iota + 1) // FAILED and the exception's class, in the summary
	namesTransaction                             // an open-transaction finding covers the group
)

// answer is a verdict, and what it must name.
type answer struct {
	verdict string
	names   detail
}

// defaultsExpectation is the right answer for a cell at default settings.
type defaultsExpectation struct {
	answer
	// signal is the time from when the fault is in place until its cause can be told
	// from outside the client.
	signal time.Duration
	// alsoRight is the answer for another cause that leaves the same trace, and why says how.
	alsoRight answer
	why       string
	// unseen says that the watcher has nothing to tell the cause by. The cell is not
	// scored, but must still not be green.
	unseen bool
}

func expect(verdict string, names detail, signal time.Duration) defaultsExpectation {
	return defaultsExpectation{answer: answer{verdict, names}, signal: signal}
}

func (e defaultsExpectation) or(verdict string, names detail, why string) defaultsExpectation {
	e.alsoRight, e.why = answer{verdict, names}, why
	return e
}

// defaultsExpectation returns the key's entry. metrics says that the watcher has
// client metrics and Connect's REST API.
func (c Cell) defaultsExpectation(metrics bool) defaultsExpectation {
	l := libraries[c.Client]
	var e defaultsExpectation
	switch c.Fault {
	case Kill, Freeze:
		e = expect("heartbeat-lost", namesHost, l.session)
	case HungHandler:
		e = expectHung(c.Client, l)
	case SlowHandler:
		e = expectSlow(l)
	case Poison:
		e = expect("stalled", namesPartition|namesOffset, l.stallSignal())
		if c.Client == clients.Streams || c.Client == clients.StreamsProtocol {
			e = e.or("slow-poll", namesHost, "a record that is retried inside the processor stops the polls, as a hung processor does")
		}
	case Outpaced: // it takes two commits to see a rate
		e = expect("falling-behind", 0, max(growthTime, 2*l.commitEvery))
	case Stopped:
		e = expectStopped(c.Client, l)
	case FailedTask:
		e = expect("stalled", namesException, 0)
		if !metrics {
			e = expect("no-members", 0, 0).or("stalled", 0, "without Connect's REST API, a failed task closes its consumer as a stopped one does")
		}
	case OpenTransaction:
		e = expect("stalled", namesTransaction, l.stallSignal())
	}
	if c.Client == clients.JavaAssigned { // it is no member, and has no host in Kafka
		e.names &^= namesHost
	}
	e.unseen = l.neverCommits && !metrics
	return e
}

func expectHung(kind clients.Kind, l library) defaultsExpectation {
	switch {
	case kind == clients.Flink:
		return expect("stalled", 0, l.stallSignal()).or("no-members", 0, "Flink never joins its group, so a hung job leaves only commits that stand, as a stopped one does")
	case l.neverCommits: // its metrics give the time since it polled
		return expect("slow-poll", namesHost, stallTime)
	case l.commitsInPoll:
		return expect("slow-poll", namesHost, l.session)
	case l.leaves: // until it leaves, it could as well have paused its partition
		return expect("slow-poll", namesHost, defaultPollLimit)
	}
	return expect("stalled", namesHost, l.stallSignal()) // it keeps its partition for ever
}

func expectSlow(l library) defaultsExpectation {
	switch {
	case l.oneByOne: // it never nears a poll limit, and two commits give its pace
		return expect("falling-behind", namesHost, 2*slowRecord+l.commitEvery)
	case l.neverCommits:
		return expect("slow-poll", namesHost, slowPolls+stallTime)
	case l.commitsInPoll:
		return expect("slow-poll", namesHost, slowPolls+l.session)
	case l.leaves:
		return expect("slow-poll", namesHost, slowPolls+defaultPollLimit)
	}
	return expect("falling-behind", namesHost, slowPolls+l.commitEvery).
		or("stalled", namesHost, "it commits after a batch that takes half an hour, and has no poll limit, so until then it looks hung")
}

func expectStopped(kind clients.Kind, l library) defaultsExpectation {
	switch kind {
	case clients.Flink: // its group never has members
		return expect("no-members", 0, l.stallSignal()).or("stalled", 0, "Flink never joins its group, so a stopped job leaves only commits that stand, as a hung one does")
	case clients.Streams:
		return expect("no-members", 0, l.session).or("heartbeat-lost", 0, "under the classic protocol Streams closes without leaving, so its session expires as after a crash")
	}
	return expect("no-members", 0, 0)
}

// poisonOffsets returns the least and the greatest offset that may be named for a poison
// record. The commit is all that can be seen of it.
func poisonOffsets(kind clients.Kind, record int64) (least, greatest int64) {
	switch kind {
	case clients.KafkaGo: // ReadMessage commits a record before it is handled
		return record - offsetSlack, record + 1
	case clients.Streams, clients.StreamsProtocol: // the thread never reaches its next commit
		return record - offsetSlack - int64(libraries[kind].commitEvery/recordInterval), record
	}
	return record - offsetSlack, record
}

// existsFor reports whether a fault exists for a kind of client at all.
func (f Fault) existsFor(kind clients.Kind) bool {
	switch f {
	case FailedTask:
		return kind == clients.ConnectSink
	case OpenTransaction:
		return libraries[kind].readsCommitted
	}
	return true
}

// defaultsNotApplicable says why a cell is not run, or returns "".
func (c Cell) defaultsNotApplicable() string {
	is := func(faults ...Fault) bool { return slices.Contains(faults, c.Fault) }
	switch {
	case c.Client == clients.Flink && is(Kill, Freeze, SlowHandler, Poison):
		return "a Flink job has no members and checkpoints as a whole, so this repeats its stopped, hung or outpaced cell"
	case c.Client == clients.JavaShare && is(Poison):
		return "Kafka gives up on a share group's record after five deliveries, and a retry in place is the hung cell"
	case c.Client == clients.JavaAssigned && is(Kill, Freeze, Stopped):
		return "it leaves nothing in Kafka, and metrics that stop could as well be a failed scrape"
	case c.Client == clients.JavaNoCommit && is(Stopped):
		return "Kafka deletes an empty group that has no commits"
	case libraries[c.Client].neverCommits && is(Poison):
		return "its lag metric is taken before it seeks back, so it shows no backlog"
	}
	return ""
}
