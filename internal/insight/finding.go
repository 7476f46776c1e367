package insight

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// Diagnosis says what is going on, why we think so and what to do. Its texts are
// plain, and may quote untrusted names.
type Diagnosis struct {
	Verdict  Verdict
	Severity Severity
	Since    time.Time // the onset, which may be well before it was noticed
	Summary  string    // one sentence
	Facts    []Fact
	Advice   []Advice

	// Where the trouble is, as far as it is known.
	Member    string // a Member.Name
	Host      string
	Partition cluster.Maybe[cluster.TopicPartition]
	Offset    cluster.Maybe[int64]
}

// Fact is one sentence of evidence.
type Fact struct {
	Text     string
	Evidence cluster.Evidence
}

// Advice is one next step.
type Advice struct {
	Text     string
	Settings []Setting // under the names of the member's library
}

// Setting is a client setting with the value to give it.
type Setting struct{ Name, Value string }

// Cause says what a finding is about.
type Cause string

// The causes. All but GroupCause replace the findings of the groups they affect.
const (
	GroupCause        Cause = "group"
	BrokerDown        Cause = "broker-down"
	SharedCoordinator Cause = "shared-coordinator"
	OpenTransaction   Cause = "open-transaction"
)

// Finding is one period of trouble, from Since to End.
type Finding struct {
	ID    string // URL-safe, and the same for as long as the finding lasts
	Cause Cause
	// Title names the subject in a few words: a group, "Broker 2".
	Title string
	// Diagnosis is the latest one while the finding is open, and the worst once it
	// has ended. Its verdict is empty unless Cause is GroupCause.
	Diagnosis
	Opened time.Time // when it was noticed
	End    time.Time // zero while open

	Groups []string // the one it is about, or all that it affects; sorted
	Broker cluster.Maybe[int32]

	// The size of the trouble at the time of Diagnosis, over Groups.
	Lag                        cluster.Figure[int64]
	Behind, CatchUp, UntilLoss cluster.Figure[time.Duration]
}
