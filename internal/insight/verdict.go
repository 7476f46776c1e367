package insight

import "slices"

// Verdict names a group's condition.
type Verdict string

// The verdicts.
const (
	Healthy       Verdict = "healthy"
	Idle          Verdict = "idle"
	Lagging       Verdict = "lagging"
	FallingBehind Verdict = "falling-behind"
	Stalled       Verdict = "stalled"
	SlowPoll      Verdict = "slow-poll"
	HeartbeatLost Verdict = "heartbeat-lost"
	Rebalancing   Verdict = "rebalancing"
	NoMembers     Verdict = "no-members"
	Rewound       Verdict = "rewound"
	LosingData    Verdict = "losing-data"
	Paused        Verdict = "paused"
	BadRollout    Verdict = "bad-rollout"
	Unknown       Verdict = "unknown"
)

// OverLimit is the verdict of a group whose only trouble is that it is further behind than its
// Override allows. No rule reports it.
const OverLimit = Verdict("over-limit")

// Traits is what the rest of Rackpulse needs to know about a verdict.
type Traits struct {
	Verdict     Verdict
	Description string // one sentence for a finding's page
	// OpensFinding is set if the verdict can need attention.
	OpensFinding bool
	// ClearsAfterOutage is set if an outage of Kafka can cause it, and it ends by
	// itself once Kafka is back.
	ClearsAfterOutage bool
	// CoordinatorCanCause is set if a slow or failing coordinator can cause it.
	CoordinatorCanCause bool
	// IsEffect is set if it does not say why: it can follow from any other trouble.
	IsEffect bool
	// ResemblesDeployUpTo is the highest severity at which a deploy or a scale to zero
	// could be the cause. It is None if they never could.
	ResemblesDeployUpTo Severity
}

// traits has a row for each verdict, in the order in which filters list them. The
// store keeps a verdict's text, so the order may change.
var traits = []Traits{
	{Verdict: Unknown, Description: "Rackpulse cannot tell whether the group is healthy.", ClearsAfterOutage: true},
	{Verdict: Healthy, Description: "The group keeps up."},
	{Verdict: Idle, Description: "The group has nothing to read."},
	{Verdict: Lagging, Description: "Lagging: the group is further behind than is normal for how often it commits."},
	{
		Verdict: FallingBehind, Description: "Falling behind: the consumers read, but more slowly than records arrive.",
		OpensFinding: true, IsEffect: true, ClearsAfterOutage: true,
	},
	{
		Verdict: Stalled, Description: "Stalled: there are records to read, and the committed offset does not move; or a Connect task has failed.",
		OpensFinding: true, ClearsAfterOutage: true, CoordinatorCanCause: true,
	},
	{
		Verdict: SlowPoll, Description: "Slow poll: a member takes too long between polls.",
		OpensFinding: true, ClearsAfterOutage: true,
	},
	{
		// A deploy may kill a member, but does not make one flap, which is critical.
		Verdict: HeartbeatLost, Description: "Heartbeat lost: a member stopped sending heartbeats.",
		OpensFinding: true, ClearsAfterOutage: true, CoordinatorCanCause: true, ResemblesDeployUpTo: Warning,
	},
	{
		Verdict: Rebalancing, Description: "Rebalancing: partitions are not read while they are being reassigned.",
		OpensFinding: true, IsEffect: true, ClearsAfterOutage: true, CoordinatorCanCause: true, ResemblesDeployUpTo: Critical,
	},
	{
		Verdict: NoMembers, Description: "No members: no consumer of the group is running.",
		OpensFinding: true, IsEffect: true, ClearsAfterOutage: true, ResemblesDeployUpTo: Critical,
	},
	{Verdict: OverLimit, Description: "Over limit: the group is further behind than its max_behind.", OpensFinding: true, IsEffect: true},
	{Verdict: Rewound, Description: "Rewound: the committed offsets moved back, so records are read again.", OpensFinding: true},
	{Verdict: LosingData, Description: "Losing data: retention deletes records before the group reads them.", OpensFinding: true},
	{Verdict: Paused, Description: "Paused: someone has paused or stopped the Connect sink.", OpensFinding: true},
	{
		Verdict: BadRollout, Description: "Bad rollout: the new pods of the group's workload crash-loop, or never join.",
		OpensFinding: true, ClearsAfterOutage: true,
	},
}

// Verdicts lists every verdict.
var Verdicts = func() (all []Verdict) {
	for _, row := range traits {
		all = append(all, row.Verdict)
	}
	return all
}()

// Traits returns the verdict's row, or the zero Traits if it has none.
func (v Verdict) Traits() Traits {
	if i := slices.Index(Verdicts, v); i >= 0 {
		return traits[i]
	}
	return Traits{}
}

// Severity says how urgent a diagnosis is. Worse compares greater. The numbers
// are stored.
type Severity uint8

// The severities.
const (
	None     Severity = iota // healthy, idle or unknown
	Notice                   // worth knowing, such as an abandoned group; never a finding
	Warning                  // needs attention
	Critical                 // records are not being read, or are being lost
)

func (s Severity) String() string { return [...]string{"none", "notice", "warning", "critical"}[s] }

// NeedsAttention reports whether a person should look.
func (s Severity) NeedsAttention() bool { return s >= Warning }
