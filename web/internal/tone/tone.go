// Package tone maps conditions to the few states that pages give a colour and a
// shape.
package tone

import "github.com/rackpulse/rackpulse/internal/insight"

// Tone is a state as it is shown. A tone that is more worth a look compares
// greater.
type Tone uint8

// The tones.
const (
	Plain Tone = iota // a statement that is neither good nor bad
	Good
	Unknown
	Notice
	Warning
	Critical
)

// String returns the tone's CSS class, which is also the name of its icon.
func (t Tone) String() string {
	return [...]string{"plain", "good", "unknown", "notice", "warning", "critical"}[t]
}

// OfSeverity returns the tone of a known condition.
func OfSeverity(s insight.Severity) Tone {
	return [...]Tone{Good, Notice, Warning, Critical}[min(s, insight.Critical)]
}

// Of returns the tone of a diagnosis. Only a healthy one is green.
func Of(d *insight.Diagnosis) Tone {
	switch {
	case d.Severity != insight.None:
		return OfSeverity(d.Severity)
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

// OfShare returns the tone of a timer that has used that share of its limit.
func OfShare(used float64) Tone {
	switch {
	case used >= CriticalShare:
		return Critical
	case used >= WarningShare:
		return Warning
	}
	return Plain
}

// OfTimer returns the tone of a timer's worst reading.
func OfTimer(t insight.Timer) Tone {
	if !t.Worst.Known() {
		return Unknown
	}
	used, _ := t.Used()
	return OfShare(used)
}

// OfTopic returns the tone of a topic's replicas.
func OfTopic(t *insight.Topic) Tone {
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
