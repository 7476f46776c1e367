package insight

// Verdict is the one word for a group's condition.
type Verdict string

// The verdicts.
const (
	Healthy       Verdict = "healthy"
	Idle          Verdict = "idle"
	FallingBehind Verdict = "falling-behind"
	Stalled       Verdict = "stalled"
	SlowPoll      Verdict = "slow-poll"
	HeartbeatLost Verdict = "heartbeat-lost"
	Rebalancing   Verdict = "rebalancing"
	NoMembers     Verdict = "no-members"
	Rewound       Verdict = "rewound"
	LosingData    Verdict = "losing-data"
	Unknown       Verdict = "unknown"
)

// Verdicts lists every verdict. History stores a verdict as its index here, so
// new ones go at the end.
var Verdicts = []Verdict{
	Unknown, Healthy, Idle, FallingBehind, Stalled, SlowPoll,
	HeartbeatLost, Rebalancing, NoMembers, Rewound, LosingData,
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
