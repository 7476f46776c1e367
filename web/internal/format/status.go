package format

import "github.com/rackpulse/rackpulse/internal/insight"

// Status is a state as it is shown. A tone that is more worth a look compares
// greater.
type Status uint8

// The tones.
const (
	Plain Status = iota // a statement that is neither good nor bad
	Good
	Unknown
	Notice
	Warning
	Critical
)

// String returns the tone's CSS class, which is also the name of its icon.
func (t Status) String() string {
	return [...]string{"plain", "good", "unknown", "notice", "warning", "critical"}[t]
}

// SeverityStatus returns the tone of a known condition.
func SeverityStatus(s insight.Severity) Status {
	return [...]Status{Good, Notice, Warning, Critical}[min(s, insight.Critical)]
}

// StatusOf returns the tone of a diagnosis. Only a healthy one is green.
func StatusOf(d *insight.Diagnosis) Status {
	switch {
	case d.Severity != insight.None:
		return SeverityStatus(d.Severity)
	case d.Verdict == insight.Healthy:
		return Good
	case d.Verdict == insight.Unknown || d.Verdict == "":
		return Unknown
	}
	return Plain
}

// The shares of a limit from which a timer stands out. The first is where the
// slow-poll verdict begins.
const (
	WarningShare  = 2.0 / 3
	CriticalShare = 1.0
)

// ShareStatus returns the tone of a timer that has used that share of its limit.
func ShareStatus(used float64) Status {
	switch {
	case used >= CriticalShare:
		return Critical
	case used >= WarningShare:
		return Warning
	}
	return Plain
}

// TimerStatus returns the tone of a timer's worst reading.
func TimerStatus(t insight.Timer) Status {
	if !t.Worst.Known() {
		return Unknown
	}
	used, _ := t.Used()
	return ShareStatus(used)
}

// TopicStatus returns the tone of a topic's replicas.
func TopicStatus(t *insight.Topic) Status {
	switch {
	case len(t.Partitions) == 0:
		return Unknown
	case t.Offline > 0:
		return Critical
	case t.UnderReplicated > 0:
		return Warning
	}
	return Good
}
