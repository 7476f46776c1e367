package summary

import (
	"fmt"
	"time"

	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/format"
)

// Group gives a group's diagnosis.
func Group(g *insight.Group, now time.Time) Answer {
	a := Answer{Status: format.DiagnosisStatus(&g.Diagnosis), Text: format.Name(g.Name), Detail: g.Summary}
	if g.Severity > insight.None && !g.Since.IsZero() {
		a.Detail += " Since " + format.ShortTime(g.Since, now) + "."
	}
	return a
}

// Topic says whether a topic's partitions have leaders and all their replicas in sync.
func Topic(t *insight.Topic) Answer {
	a := Answer{Status: format.TopicStatus(t), Text: format.Name(t.Name)}
	switch total := len(t.Partitions); {
	case total == 0:
		a.Detail = "Its partitions are not known."
	case t.Offline > 0:
		a.Detail = format.Part(t.Offline, total, "partition", "has", "have") + " no leader, and cannot be read or written."
	case t.UnderReplicated > 0:
		a.Detail = format.Part(t.UnderReplicated, total, "partition", "has", "have") + " a replica out of sync."
	default:
		a.Detail = fmt.Sprintf("%s with every replica in sync, read by %s.", human.Count(total, "partition"), human.Count(len(t.Groups), "group"))
	}
	return a
}
