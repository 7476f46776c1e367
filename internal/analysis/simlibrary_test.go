package analysis_test

import "time"

// simLibrary is how a simulated client behaves. It is written from the libraries'
// own sources, and takes nothing from package clientlib.
type simLibrary struct {
	clientID           string // GROUP stands for the group's name
	session, pollLimit time.Duration
	rebalanceTimeout   time.Duration // if it is not the poll limit
	commitEvery        time.Duration // zero commits after each batch
	pollRecords        int64         // zero takes all that it fetched, so batches grow with the backlog

	ownTimer                 bool // it commits from a thread or task of its own
	repeatsOffsets           bool // it commits offsets that have not changed
	oneShort                 bool // it commits the offset of its last record, not the next
	neverCommits             bool
	selfAssigned             bool
	heartbeatsBetweenRecords bool
}

const (
	simSession    = 45 * time.Second
	simPollLimit  = 5 * time.Minute
	simAutoCommit = 5 * time.Second
	simJavaID     = "consumer-GROUP-1"
)

// simOldSubscriptions holds the libraries' subscription versions that are too old to name a rack.
var simOldSubscriptions = map[string]int16{"sarama": 1, "kafka-go": 1, "kafkajs": 0, "kafka-python": 0, "aiokafka": 0}

var simLibraries = map[string]simLibrary{
	"java":   {clientID: simJavaID, session: simSession, pollLimit: simPollLimit, pollRecords: 500, commitEvery: simAutoCommit, repeatsOffsets: true},
	"manual": {clientID: simJavaID, session: simSession, pollLimit: simPollLimit, pollRecords: 500},
	"one-short": {
		clientID: simJavaID, session: simSession, pollLimit: simPollLimit, pollRecords: 500, oneShort: true,
	},
	"no-commit": {
		clientID: simJavaID, session: simSession, pollLimit: simPollLimit, pollRecords: 500, neverCommits: true,
	},
	"flink":    {clientID: simJavaID, session: simSession, pollLimit: simPollLimit, pollRecords: 500, commitEvery: simAutoCommit, selfAssigned: true},
	"assigned": {clientID: "consumer-null-1", pollRecords: 500, selfAssigned: true, neverCommits: true},
	"streams": {
		clientID: "GROUP-3f2a9c1e-7b4d-4e8a-9c55-0d1e2f3a4b5c-StreamThread-1-consumer",
		session:  simSession, pollLimit: simPollLimit, pollRecords: 1, commitEvery: 30 * time.Second,
	},
	"connect": {
		clientID: "connector-consumer-GROUP-0", session: simSession, pollLimit: simPollLimit, pollRecords: 500, commitEvery: time.Minute,
	},
	"librdkafka": {
		clientID: "rdkafka", session: simSession, pollLimit: simPollLimit, pollRecords: 1, commitEvery: simAutoCommit, ownTimer: true,
	},
	"sarama": {
		clientID: "sarama", session: 10 * time.Second, rebalanceTimeout: time.Minute, pollRecords: 1, commitEvery: time.Second, ownTimer: true,
	},
	"franz-go": {clientID: "kgo", session: simSession, rebalanceTimeout: time.Minute, commitEvery: simAutoCommit, ownTimer: true},
	"kafka-go": {
		clientID: "app@host (github.com/segmentio/kafka-go)", session: 30 * time.Second, rebalanceTimeout: 30 * time.Second, pollRecords: 1,
	},
	"kafkajs": {clientID: "kafkajs", session: 30 * time.Second, rebalanceTimeout: time.Minute, heartbeatsBetweenRecords: true},
	"kafka-python": {
		clientID: "kafka-python-2.2.15", session: 10 * time.Second, pollLimit: simPollLimit, pollRecords: 500, commitEvery: simAutoCommit, repeatsOffsets: true,
	},
	"aiokafka": {
		clientID: "aiokafka-0.12.0", session: 10 * time.Second, pollLimit: simPollLimit, rebalanceTimeout: 10 * time.Second,
		pollRecords: 1, commitEvery: simAutoCommit, ownTimer: true, repeatsOffsets: true,
	},
}
