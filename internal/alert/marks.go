package alert

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/insight"
)

// Mark says who has acknowledged or silenced a finding or a group.
type Mark struct {
	State State // Acknowledged or Silenced
	Note
}

// Marks is a copy of the acknowledgements and silences that are in force in one cluster.
type Marks struct {
	Silences []Silence
	acks     map[string]Note // by subject
}

// Marks returns what is in force at now.
func (t *Tracker) Marks(now time.Time) *Marks {
	m := &Marks{Silences: t.activeSilences(now), acks: map[string]Note{}}
	for i := range t.Alerts {
		if a := &t.Alerts[i]; a.Open() && a.Ack != nil && a.Ack.Active(now) {
			m.acks[a.Subject] = *a.Ack
		}
	}
	return m
}

func (m *Marks) empty() bool { return len(m.Silences)+len(m.acks) == 0 }

// OfFinding returns the mark of an open finding, or nil.
func (m *Marks) OfFinding(c *insight.Cluster, f *insight.Finding) *Mark {
	if m.empty() || !f.End.IsZero() {
		return nil
	}
	return m.of(&Alert{Subject: subjectOf(f.Cause, f.Title), Content: findingContent(c, f)})
}

// OfGroup returns the mark of a group's open finding. For a group without one, it returns the mark
// that an alert of the group would have. It may be nil.
func (m *Marks) OfGroup(c *insight.Cluster, g *insight.Group) *Mark {
	if m.empty() {
		return nil
	}
	if f := c.Finding(g.FindingID); f != nil {
		return m.OfFinding(c, f)
	}
	return m.of(alertOfGroup(c, g.Name))
}

func (m *Marks) of(a *Alert) *Mark {
	if s := longestCovering(m.Silences, a, time.Time{}); s != nil {
		return &Mark{Silenced, s.Note}
	}
	if note, ok := m.acks[a.Subject]; ok {
		return &Mark{Acknowledged, note}
	}
	return nil
}

// alertOfGroup returns as much of a group's own alert as a silence looks at.
func alertOfGroup(c *insight.Cluster, name string) *Alert {
	return &Alert{
		Subject: subjectOf(insight.GroupCause, name),
		Content: Content{Cause: insight.GroupCause, Groups: []string{shortName(name)}, Teams: []string{c.TeamOfGroup(name)}},
	}
}
