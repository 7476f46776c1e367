package findings

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// diagnoseGroup gives a group's own finding its diagnosis and severity.
func (cy *cycle) diagnoseGroup(f, was *insight.Finding) {
	g := cy.Group(f.Title)
	f.Diagnosis, f.Seen = was.Diagnosis, was.Seen
	if g == nil {
		f.Latest = insight.Symptom{Verdict: insight.Unknown, Summary: "No broker lists the group."}
		return
	}

	f.Latest = symptomOf(&g.Diagnosis)
	f.Latest.Severity = cy.ownSeverity(g)
	f.OverLimit = cy.overLimit(g)
	if cy.inTrouble(g) {
		cy.applyLimit(g)
		f.Latest.Summary = g.Summary
		f.Diagnosis, f.Seen = bestDiagnosis(was, g), withSymptom(was.Seen, symptomOf(&g.Diagnosis))
	}
	f.Severity = max(was.Severity, f.Latest.Severity)
	if f.OverLimit {
		f.Severity = insight.Critical
	}
	f.Severity = cmp.Or(cy.override(g).Severity, f.Severity)
	setSeverity(g, f.Severity)
}

func symptomOf(d *insight.Diagnosis) insight.Symptom {
	return insight.Symptom{Verdict: d.Verdict, Severity: d.Severity, Since: d.Since, Summary: d.Summary}
}

// withSymptom returns a copy of seen in which s replaces any symptom with its verdict.
func withSymptom(seen []insight.Symptom, s insight.Symptom) []insight.Symptom {
	return append(slices.DeleteFunc(slices.Clone(seen), func(old insight.Symptom) bool { return old.Verdict == s.Verdict }), s)
}

// bestDiagnosis returns the group's diagnosis, unless the finding's says more and still holds.
func bestDiagnosis(was *insight.Finding, g *insight.Group) insight.Diagnosis {
	kept, latest := was.Diagnosis, g.Diagnosis
	if !kept.Offset.Known {
		if precision(&kept) > effect && precision(&latest) == effect && g.MemberCount == cluster.Some(0) {
			return kept // it says why there are no members
		}
		return latest
	}

	stillThere := slices.ContainsFunc(g.AllPartitions(), func(p insight.Partition) bool {
		return kept.Partition.Value == p.TopicPartition && p.Commit == kept.Offset
	})
	switch {
	case !stillThere || latest.Partition.Known && precision(&latest) > effect:
	// A record that kills its consumer, or stops its heartbeats, looks like any other crash.
	case precision(&latest) == effect || latest.Verdict == insight.HeartbeatLost && latest.Stop == nil:
		return kept
	default:
		latest.Partition, latest.Offset = kept.Partition, kept.Offset
	}
	return latest
}

// How much a diagnosis says, from least to most.
const (
	effect = iota // any trouble can lead to it
	cause
	measuredCause // Kubernetes reports it
	position
	loss
)

func precision(d *insight.Diagnosis) int {
	switch {
	case d.Verdict == insight.LosingData:
		return loss
	case d.Offset.Known && d.Verdict != insight.OverLimit:
		return position
	case d.Verdict == "" || d.Verdict.Traits().IsEffect:
		return effect
	case d.Stop != nil || d.Verdict == insight.BadRollout:
		return measuredCause
	}
	return cause
}

// tellsMore reports whether a is the better record of an incident than b, which is from
// another time of the same incident.
func tellsMore(a, b *insight.Finding) bool {
	if a.CauseGone != b.CauseGone {
		return b.CauseGone
	}
	return cmp.Or(cmp.Compare(precision(&b.Diagnosis), precision(&a.Diagnosis)), worstFirst(*a, *b)) < 0
}

// diagnoseCause completes the finding of a common cause, and points its groups at that cause.
func (cy *cycle) diagnoseCause(f, was *insight.Finding) {
	if f.CauseGone {
		f.Diagnosis, f.Broker = was.Diagnosis, was.Broker
		f.Summary, f.Facts, f.Advice = goneSummary(f), nil, []insight.Advice{{
			Text: "Wait for the groups to recover. One that is still in trouble " + human.Duration(thresholds.OutageGrace) +
				" after the cause has gone gets a finding of its own.",
		}}
	}
	f.Latest = symptomOf(&f.Diagnosis)
	f.Severity = max(f.Severity, was.Severity)

	for _, name := range f.Groups {
		g := cy.Group(name)
		if g == nil {
			continue
		}
		// The diagnosis of a group that waits for a transaction names that cause itself.
		if g.Severity > insight.None && blockedOn(g) == "" {
			g.Facts = slices.Concat([]insight.Fact{{Text: "The consumers are probably not at fault. " + f.Summary, Evidence: cluster.Inferred}}, g.Facts)
			g.Advice = f.Advice
		}
		cy.applyLimit(g)
		setSeverity(g, cmp.Or(cy.override(g).Severity, g.Severity))
		f.Severity = max(f.Severity, g.Severity)
	}
}

func goneSummary(f *insight.Finding) string {
	waiting := fmt.Sprintf("Recovery has not been seen yet in %s.", human.Count(len(f.Groups), "group"))
	switch f.Cause {
	case insight.BrokerDown:
		return f.Title + " was down and is back. " + waiting
	case insight.NodeFailure:
		return f.Title + " failed. " + waiting
	case insight.OpenTransaction:
		return fmt.Sprintf("A transaction was left open in %s, and is no longer seen to block it. %s", f.Partition.Value.Label(), waiting)
	}
	return fmt.Sprintf("Groups that broker %d coordinates got into trouble together. %s", f.Broker.Value, waiting)
}
