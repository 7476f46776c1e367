package alert

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/insight"
)

// Urgency decides which of a channel's notices are sent and listed first.
type Urgency int

const (
	Routine       Urgency = iota // a warning, an acknowledgement or a resolution
	CriticalGroup                // a critical alert about one group
	CriticalCause                // a critical alert about a shared cause or the cluster
)

// Urgency returns the notice's urgency.
func (n *Notice) Urgency() Urgency {
	switch {
	case n.State != Firing || n.Severity < insight.Critical:
		return Routine
	case n.Cause == insight.GroupCause:
		return CriticalGroup
	}
	return CriticalCause
}

// FiringOn returns, by id, the alerts that are firing now and were addressed to a channel.
func (t *Tracker) FiringOn(channel string, now time.Time) map[string]*Alert {
	firing := map[string]*Alert{}
	for i := range t.Alerts {
		a := &t.Alerts[i]
		if _, ok := a.openOn(channel); ok && t.State(a, now) == Firing {
			firing[a.ID] = a
		}
	}
	return firing
}

// Describe gives a notice its alert's latest content.
func (n *Notice) Describe(a *Alert) {
	const listed = 20
	n.Content, n.GroupCount = a.Content, len(a.Groups)
	n.Groups = a.Groups[:min(len(a.Groups), listed)]
}
