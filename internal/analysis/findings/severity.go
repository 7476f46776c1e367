package findings

import (
	"fmt"
	"slices"

	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

func (cy *cycle) override(g *insight.Group) insight.Override {
	if cy.Override == nil {
		return insight.Override{}
	}
	return cy.Override(g.Name)
}

// ownSeverity is a group's severity before overrides. A finding's severity never falls, so
// restarting the consumers of a group that is far behind must not make it critical.
func (cy *cycle) ownSeverity(g *insight.Group) insight.Severity {
	lossIsNear := g.UntilLoss.Known() && g.UntilLoss.Value < thresholds.ImminentLoss
	mayBeADeploy := g.Verdict.Traits().ResemblesDeployUpTo == insight.Critical && cy.At.Sub(g.Since).Abs()+cy.Interval < thresholds.BacklogCriticalAge
	if mayBeADeploy && !lossIsNear {
		return min(g.Severity, insight.Warning)
	}
	return g.Severity
}

// overLimit reports whether a group is further behind than the operator allows.
func (cy *cycle) overLimit(g *insight.Group) bool {
	if g.Behind.Value == 0 || g.Behind.Bound == cluster.AtMost || !expectedToRead(g) {
		return false
	}
	limit := cy.override(g).MaxBehind
	return limit > 0 && g.Behind.Value > limit
}

// expectedToRead is false for a group that was already abandoned when first seen, and for a
// job between runs.
func expectedToRead(g *insight.Group) bool {
	switch g.Verdict {
	case insight.Idle:
		return false
	case insight.Healthy, insight.Lagging, insight.FallingBehind: // it reads, even if it has no members
		return true
	}
	return g.MemberCount.Value > 0 || g.Severity.NeedsAttention()
}

// applyLimit makes a group that is over its limit critical. That becomes its verdict if
// nothing else needs attention.
func (cy *cycle) applyLimit(g *insight.Group) {
	if !cy.overLimit(g) {
		return
	}
	over := fmt.Sprintf("The group is %s behind, over its limit of %s.", human.Duration(g.Behind.Value), human.Duration(cy.override(g).MaxBehind))
	others := g.Symptoms
	if g.Severity.NeedsAttention() {
		g.Summary, others = g.Summary+" "+over, others[1:]
	} else {
		g.Facts = slices.Concat([]insight.Fact{{Text: g.Summary, Evidence: cluster.Inferred}}, g.Facts)
		g.Verdict, g.Summary, g.Since = insight.OverLimit, over, cy.At
		if f := cy.holders[g.Name]; f != nil {
			g.Since = f.Since
		}
	}
	g.Severity = insight.Critical
	g.Symptoms = slices.Concat([]insight.Symptom{symptomOf(&g.Diagnosis)}, others)
}

// setSeverity changes the severity of a group that needs attention, and of its primary symptom.
func setSeverity(g *insight.Group, severity insight.Severity) {
	if !g.Severity.NeedsAttention() || g.Severity == severity {
		return
	}
	g.Severity = severity
	g.Symptoms = slices.Concat([]insight.Symptom{symptomOf(&g.Diagnosis)}, g.Symptoms[1:]) // the group's memory shares the old slice
}
