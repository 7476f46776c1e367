// Package verdict diagnoses one group in one cycle, in four pure stages:
//
//  1. Signals (signals.go, stalls.go) are facts about the group, its members and its partitions.
//  2. Rules (rules.go) turn signals into symptoms, which have no text and no severity.
//  3. Grading (grade.go) gives each symptom its severity, and picks the primary one.
//  4. Wording (wording.go, advice.go) describes the result, and decides nothing.
//
// Every number that they compare with is in package thresholds.
package verdict

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/membership"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Result is the diagnosis of a group. A Since is zero where the rule knows no onset.
type Result struct {
	// Diagnosis describes the primary symptom.
	insight.Diagnosis
	// Symptoms has one entry for each verdict that is at least a notice, the primary one first.
	Symptoms []insight.Symptom
	// Visibility is the input's, or Unobserved if too little was seen for a verdict.
	Visibility insight.Visibility
	// NeedsAttention is set if the group does, or would but for the grace after an outage.
	NeedsAttention bool
}

// Judge diagnoses one group after another, in the same memory. Its zero value is ready to use.
type Judge struct {
	signals Signals
	found   []symptom
	rule    insight.Verdict // the one that is running
	report  func(symptom)
	latest  *Kept // made for an abandoned group
}

// Diagnose runs the four stages.
func (j *Judge) Diagnose(in *Input) Result {
	s := &j.signals
	s.derive(in)
	graded := grade(s, s.withoutSinkEffects(j.detect()))
	primary := &graded[0]

	r := Result{Diagnosis: s.describe(primary), Visibility: in.Visibility, NeedsAttention: primary.severity.NeedsAttention() || primary.inGrace}
	if primary.verdict == insight.Unknown && primary.severity == insight.None {
		r.Visibility = insight.Unobserved
	}
	for i := range graded {
		sym, summary := &graded[i], r.Summary
		if sym.severity == insight.None {
			continue
		}
		if sym != primary {
			summary = s.word(sym).summary
		}
		r.Symptoms = append(r.Symptoms, insight.Symptom{Verdict: sym.verdict, Severity: sym.severity, Since: sym.onset, Summary: summary})
	}
	return r
}

// symptom is one thing that a rule found. The fields that do not apply are zero.
type symptom struct {
	verdict insight.Verdict
	reason  reason
	onset   time.Time

	member    *membership.Member // the one at fault; for an exit, as it was last seen
	exit      *membership.Exit
	stall     *stall
	stoppedAt []stall // the longest waiting first
	partition cluster.Maybe[cluster.TopicPartition]
	offset    cluster.Maybe[int64]

	// Grading sets these.
	priority int
	severity insight.Severity
	inGrace  bool // it is a notice only because an outage may explain it
}

// reason says which of its verdict's conditions a symptom meets.
type reason string
