// Package findings turns verdicts into findings, one for each incident. A group is in
// at most one finding: its own, or that of a cause which it shares with other groups. It
// leaves that finding only by being seen to recover, by passing to another finding, or by
// being deleted.
package findings

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// subject is what makes two findings the same incident.
type subject struct {
	Cause insight.Cause
	Title string
}

func subjectOf(f *insight.Finding) subject { return subject{f.Cause, f.Title} }

// endedFinding must be a type of its own. Released checkpoints hold fewer fields of it than
// of a Finding, and gob cannot decode two layouts into one type.
type endedFinding insight.Finding

// Tracker holds the open findings, and those that may yet open again. Its exported
// fields may be restored from a checkpoint that is older than the open findings.
type Tracker struct {
	// open is not encoded with the rest, as the store holds the open findings.
	open map[subject]insight.Finding
	// Worst holds each open finding as it will be remembered once it has ended.
	Worst map[subject]insight.Finding
	// Recent holds the findings that ended within thresholds.ReopenWindow.
	Recent map[subject]endedFinding
	// Groups has an entry for each group of an open finding.
	Groups map[string]groupState
}

// Input is what the tracker needs besides the verdicts.
type Input struct {
	Tick timeseries.Tick
	// DownSince lists the brokers that are down.
	DownSince map[int32]time.Time
	// FormerCoordinators lists the groups whose coordinator has lately failed or moved.
	FormerCoordinators map[string]int32
	// GroupsComplete is set if every broker listed its groups.
	GroupsComplete bool
	// Override may be nil.
	Override func(group string) insight.Override
}

// Resume takes over findings that were open before a restart. Of two on one subject, which
// an earlier release could leave, the worse goes on.
func (t *Tracker) Resume(open []insight.Finding) {
	t.open = make(map[subject]insight.Finding, len(open))
	for _, f := range slices.Backward(slices.SortedFunc(slices.Values(open), worstFirst)) {
		t.open[subjectOf(&f)] = f
	}
}

// cycle holds the inputs and the working state of one Observe.
type cycle struct {
	*insight.Cluster
	Input
	previous map[subject]insight.Finding
	// holders has the finding that each group was in after the previous cycle.
	holders map[string]*insight.Finding
	// before and after are Tracker.Groups on either side of this cycle.
	before, after map[string]groupState
}

// Observe fills in c's open and ended findings. It gives each group its FindingID, and
// the severity of its own finding while it needs attention.
func (t *Tracker) Observe(c *insight.Cluster, in Input) {
	cy := &cycle{Cluster: c, Input: in, previous: t.open, holders: holders(t.open), before: t.Groups, after: map[string]groupState{}}
	maps.DeleteFunc(t.Recent, func(_ subject, f endedFinding) bool { return c.At.Sub(f.End) > thresholds.ReopenWindow })

	found := cy.collect()
	t.open = make(map[subject]insight.Finding, len(found))
	for i := range found {
		f := &found[i]
		key := subjectOf(f)
		was, ok := cy.previous[key]
		if !ok {
			was = insight.Finding(t.Recent[key])
		}
		cy.complete(f, &was)
		t.open[key] = *f
	}
	t.Groups = cy.after

	t.end(cy)
	t.rememberWorst()
	c.Findings = slices.SortedFunc(maps.Values(t.open), worstFirst)
	slices.SortFunc(c.Ended, worstFirst)
}

// holders prefers a group's own finding, as an earlier release could list it in two.
func holders(open map[subject]insight.Finding) map[string]*insight.Finding {
	byGroup := map[string]*insight.Finding{}
	for _, f := range slices.SortedFunc(maps.Values(open), worstFirst) {
		for _, name := range f.Groups {
			if byGroup[name] == nil || f.Cause == insight.GroupCause {
				byGroup[name] = &f
			}
		}
	}
	return byGroup
}

// complete joins what this cycle found to the finding as it was, which is zero for a new one.
func (cy *cycle) complete(f, was *insight.Finding) {
	if was.ID == "" {
		f.ID, f.Opened = timeseries.ID(cy.At, cy.Name, string(f.Cause), f.Title), cy.At
	} else {
		f.ID, f.Opened, f.Continues = was.ID, was.Opened, was.Continues
	}
	if f.Cause == insight.GroupCause {
		cy.diagnoseGroup(f, was)
	} else {
		cy.diagnoseCause(f, was)
	}
	f.Since = cmp.Or(was.Since, f.Since)
	cy.measure(f)

	for _, name := range f.Groups {
		if g := cy.Group(name); g != nil {
			g.FindingID = f.ID
		}
		from := cy.holders[name]
		if from == nil || from.ID == f.ID || !cy.after[name].Troubled {
			continue
		}
		f.Continues = addIDs(f.Continues, f.ID, from.Continues...)
		if from.Cause != insight.GroupCause { // a group's own alert follows the group, and needs no id
			f.Continues = addIDs(f.Continues, f.ID, from.ID)
		}
	}
}

// addIDs returns ids with those of more that are neither among them nor own.
func addIDs(ids []string, own string, more ...string) []string {
	for _, id := range more {
		if id != own && !slices.Contains(ids, id) {
			ids = append(slices.Clip(ids), id)
		}
	}
	return ids
}

// end lists the findings that were open, and no longer are.
func (t *Tracker) end(cy *cycle) {
	for key, last := range cy.previous {
		if _, open := t.open[key]; open {
			continue
		}
		f := last
		if worst := t.Worst[key]; worst.ID == last.ID && tellsMore(&worst, &last) {
			f = worst
			f.Severity, f.Seen, f.Continues = last.Severity, last.Seen, last.Continues
		}
		f.Latest, f.CauseGone, f.Outcome = insight.Symptom{}, false, cy.outcome(&last)
		f.End = slices.MaxFunc([]time.Time{cy.At, f.Since, f.Opened}, time.Time.Compare) // the clock may have stepped back
		cy.Ended = append(cy.Ended, f)
		if t.Recent == nil {
			t.Recent = map[subject]endedFinding{}
		}
		t.Recent[key] = endedFinding(f)
	}
}

func (cy *cycle) outcome(f *insight.Finding) insight.Outcome {
	switch {
	case slices.ContainsFunc(f.Groups, func(name string) bool { return cy.after[name].Troubled }):
		return insight.Continued
	case f.Cause == insight.GroupCause && cy.Ignores(f.Title):
		return insight.GroupIgnored
	case f.Cause == insight.GroupCause && cy.Group(f.Title) == nil:
		return insight.GroupDeleted
	}
	return insight.Recovered
}

func (t *Tracker) rememberWorst() {
	worst := make(map[subject]insight.Finding, len(t.open))
	for key, f := range t.open {
		worst[key] = f
		for _, was := range []insight.Finding{t.Worst[key], insight.Finding(t.Recent[key])} {
			if best := worst[key]; was.ID == f.ID && tellsMore(&was, &best) {
				worst[key] = was
			}
		}
		delete(t.Recent, key)
	}
	t.Worst = worst
}

func worstFirst(a, b insight.Finding) int {
	return cmp.Or(
		cmp.Compare(b.Severity, a.Severity),
		cmp.Compare(len(b.Groups), len(a.Groups)),
		cmp.Compare(b.Behind.Value, a.Behind.Value),
		cmp.Compare(a.ID, b.ID),
	)
}
