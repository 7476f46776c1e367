package insight

import (
	"slices"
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
	Pod, Node string // in Kubernetes
	Partition cluster.Maybe[cluster.TopicPartition]
	Offset    cluster.Maybe[int64]
	Stop      *PodStop // set if the diagnosis rests on it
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
	Command  string    // for a POSIX shell, with every name quoted; may be empty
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
	NodeFailure       Cause = "node-failure" // a Kubernetes node was lost, or evicts its pods
)

// Finding is one incident, from Since to End.
type Finding struct {
	ID    string // URL-safe, and the same for as long as the finding lasts
	Cause Cause
	// Title names the subject in a few words: a group, "Broker 2".
	Title string
	// Diagnosis is the best one that still holds while the finding is open, and the best of
	// all once it has ended. Its severity is the highest so far, or the operator's override.
	// Its verdict is empty unless Cause is GroupCause.
	Diagnosis
	Opened  time.Time // when it was noticed
	End     time.Time // zero while open
	Outcome Outcome

	// Latest is what the latest collection showed, with its severity before any override.
	// It may be less than a warning. It is zero once the finding has ended.
	Latest Symptom
	// Seen has the last sighting of each verdict that the group has had, oldest first.
	Seen []Symptom
	// OverLimit is set while the group is further behind than its Override allows.
	OverLimit bool
	// CauseGone is set while a common cause is no longer seen, but its groups have not recovered.
	CauseGone bool
	// Continues lists the ids of the findings of common causes from which it took over groups in trouble.
	Continues []string

	Groups []string // the one it is about, or all that it affects; sorted
	Broker cluster.Maybe[int32]

	// The size of the trouble, over Groups: now, or at the time of Diagnosis once it has ended.
	Lag                        cluster.Figure[int64]
	Behind, CatchUp, UntilLoss cluster.Figure[time.Duration]
}

// Outcome says why a finding ended. It is stored. It is empty while the finding is open,
// and where the release that ended it did not record why.
type Outcome string

// The outcomes.
const (
	Recovered    Outcome = "recovered"
	Continued    Outcome = "continued" // the trouble goes on in another finding
	GroupDeleted Outcome = "deleted"
	GroupIgnored Outcome = "ignored" // the config now leaves it out
)

// Finding returns the open finding with that id, or nil.
func (c *Cluster) Finding(id string) *Finding {
	if i := slices.IndexFunc(c.Findings, func(f Finding) bool { return f.ID == id }); i >= 0 {
		return &c.Findings[i]
	}
	return nil
}

// Update returns what the latest collection showed, or "" if the summary says the same.
func (f *Finding) Update() string {
	if f.Latest.Summary == f.Summary {
		return ""
	}
	return f.Latest.Summary
}

// AllFacts returns the facts of the diagnosis, with the Update before them and the other
// verdicts of the incident after them.
func (f *Finding) AllFacts() []Fact {
	var facts []Fact
	var when string
	if update := f.Update(); update != "" {
		facts, when = append(facts, Fact{"Now: " + update, cluster.Inferred}), "Earlier: "
	}
	for _, fact := range f.Facts {
		facts = append(facts, Fact{when + fact.Text, fact.Evidence})
	}
	for _, s := range f.Seen {
		if s.Verdict != f.Verdict && s.Summary != f.Latest.Summary {
			facts = append(facts, Fact{"Also seen in this incident: " + s.Summary, cluster.Inferred})
		}
	}
	return facts
}

// Override is what the operator has set for a group's severity.
type Override struct {
	// MaxBehind, if set, is the backlog age above which the group is critical.
	MaxBehind time.Duration
	// Severity, unless None, replaces that of any trouble that needs attention.
	Severity Severity
}
