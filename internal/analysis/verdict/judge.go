// Package verdict gives a group its one verdict. Each rule is a pure function of
// a Case, and there is no threshold to tune: a group is held to its own limits
// and its own rhythm.
package verdict

import (
	"cmp"
	"fmt"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/lag"
	"github.com/rackpulse/rackpulse/internal/analysis/membership"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

const (
	// afterglow is how long something that happened once, such as an eviction,
	// stays the verdict.
	afterglow = 2 * time.Minute
	// A backlog needs attention from the first age, and is urgent from the second.
	worryingAge = time.Minute
	urgentAge   = 5 * time.Minute
	// ImminentLoss is how soon records must expire to make any trouble critical.
	ImminentLoss = 30 * time.Minute
)

// Case is all that is known of one group in one cycle.
type Case struct {
	Now        time.Time
	Interval   time.Duration   // between collections
	Group      *insight.Group  // its figures, without a diagnosis
	Previous   insight.Verdict // of the cycle before
	Backlog    lag.Report
	Membership membership.Report
	// Active is set once the group has been seen with a member or making progress.
	Active bool
	Job    cluster.Maybe[Job]
}

// Job is the schedule of a group that is declared to run in turns.
type Job struct {
	Every time.Duration
	// LastTurn is when it last made progress or had nothing to read.
	LastTurn time.Time
}

// A rule returns nil where it does not apply.
type rule func(*Case) *insight.Diagnosis

// rules runs from cause to symptom. The first that applies is the verdict, except
// that a notice gives way to a later rule that needs attention.
var rules = []rule{
	losingData,
	missingHeartbeat,
	evicted,
	heldRebalance,
	rebalanceStorm,
	slowPoll,
	jobBetweenTurns,
	resetWhileStopped,
	noMembers,
	stalled,
	rewound,
	fallingBehind,
	aboutToLose,
	stillHung,
	briefRebalance,
	cannotTell,
	idle,
}

// Judge returns the diagnosis. Its Since is zero where the rule knows no onset.
func Judge(c *Case) insight.Diagnosis {
	d := firstMatch(c)
	if left, ok := c.Backlog.UntilLoss.Get(); ok && left < ImminentLoss && d.Severity.NeedsAttention() && !c.recoversWithin(left) {
		d.Severity = insight.Critical
	}
	if d.Severity > insight.None {
		d.Facts = append(d.Facts, c.backlogFacts()...)
	}
	d.Facts = append(d.Facts, c.asides()...)
	d.Advice = append(d.Advice, c.tuning()...)
	return *d
}

func firstMatch(c *Case) *insight.Diagnosis {
	var notice *insight.Diagnosis
	for _, rule := range rules {
		switch d := rule(c); {
		case d == nil:
		case d.Severity.NeedsAttention():
			return d
		case d.Severity == insight.None:
			return cmp.Or(notice, d)
		case notice == nil:
			notice = d
		}
	}
	return cmp.Or(notice, healthy(c))
}

func (c *Case) recoversWithin(limit time.Duration) bool {
	return c.Backlog.CatchUp.Known() && c.Backlog.CatchUp.Value < limit
}

func (c *Case) ago(t time.Time) string {
	return human.Duration(max(c.Now.Sub(t), 0).Round(time.Second))
}

func (c *Case) member(name string) *membership.Member {
	return cluster.Find(c.Membership.Members, name, func(m *membership.Member) string { return m.Name })
}

// byAge grades trouble by how long records have been waiting.
func (c *Case) byAge() insight.Severity {
	switch age := c.Backlog.Behind.Value; {
	case age >= urgentAge:
		return insight.Critical
	case age >= worryingAge:
		return insight.Warning
	}
	return insight.Notice
}

func diagnose(v insight.Verdict, s insight.Severity, since time.Time, format string, args ...any) *insight.Diagnosis {
	return &insight.Diagnosis{Verdict: v, Severity: s, Since: since, Summary: fmt.Sprintf(format, args...)}
}

func fact(e cluster.Evidence, format string, args ...any) insight.Fact {
	return insight.Fact{Text: fmt.Sprintf(format, args...), Evidence: e}
}

func blame(d *insight.Diagnosis, m *membership.Member) {
	if m != nil {
		d.Member, d.Host = m.Name, m.Host
	}
}
