package findings

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// groupState is what is remembered of a group while it is in a finding. Its durations are
// observed time.
type groupState struct {
	// Troubled is set once it has needed attention. A dead broker's finding also holds
	// groups that are merely unobserved.
	Troubled bool
	// Unexplained is how long ago its finding's common cause was last seen to affect it.
	Unexplained time.Duration
	// Unlisted is how long complete listings have lacked it.
	Unlisted time.Duration
	// Behind is the age of its backlog when it entered the finding.
	Behind time.Duration
}

// collect puts each group in its finding. The findings have no identity or size yet, and
// a diagnosis only if they are about a common cause that can be seen in this cycle.
func (cy *cycle) collect() []insight.Finding {
	found := cy.commonCauses()
	index := make(map[subject]int, len(found))
	for i := range found {
		index[subjectOf(&found[i])] = i
		for _, name := range found[i].Groups {
			cy.after[name] = groupState{Troubled: cy.wasTroubled(name) || cy.inTrouble(cy.Group(name)), Behind: cy.firstBehind(name)}
		}
	}
	add := func(key subject, group string, state groupState) {
		if _, ok := index[key]; !ok {
			index[key] = len(found)
			found = append(found, insight.Finding{Cause: key.Cause, Title: key.Title, CauseGone: key.Cause != insight.GroupCause})
		}
		f := &found[index[key]]
		f.Groups, cy.after[group] = append(f.Groups, group), state
	}

	for _, name := range slices.Sorted(maps.Keys(cy.holders)) {
		if _, placed := cy.after[name]; placed {
			continue
		}
		if state := cy.advance(name); cy.stays(name, state) {
			add(subjectOf(cy.holders[name]), name, state)
		}
	}
	for i := range cy.Groups {
		g := &cy.Groups[i]
		if !cy.inTrouble(g) {
			continue
		}
		if _, placed := cy.after[g.Name]; !placed {
			add(subject{insight.GroupCause, g.Name}, g.Name, groupState{Troubled: true, Behind: cy.firstBehind(g.Name)})
		}
	}
	for i := range found {
		slices.Sort(found[i].Groups)
	}
	return found
}

func (cy *cycle) inTrouble(g *insight.Group) bool {
	return g.Severity.NeedsAttention() || cy.overLimit(g)
}

func (cy *cycle) wasTroubled(group string) bool {
	f := cy.holders[group]
	return f != nil && (f.Cause != insight.BrokerDown || cy.before[group].Troubled)
}

func (cy *cycle) firstBehind(group string) time.Duration {
	return cmp.Or(cy.before[group].Behind, cy.lagOf(group).Behind.Value)
}

// advance returns the state of a group of a finding, which no common cause explains in this cycle.
func (cy *cycle) advance(group string) groupState {
	was, g := cy.before[group], cy.Group(group)
	state := groupState{Troubled: cy.wasTroubled(group) || g != nil && cy.inTrouble(g), Behind: cy.firstBehind(group)}
	state.Unexplained = was.Unexplained + cy.Tick.Observed()
	if g == nil && cy.GroupsComplete {
		state.Unlisted = was.Unlisted + cy.Tick.Observed()
	}
	return state
}

// stays reports whether a group remains in the finding that it was in.
func (cy *cycle) stays(group string, state groupState) bool {
	f, g := cy.holders[group], cy.Group(group)
	if g == nil {
		return state.Troubled && state.Unlisted < thresholds.DeletedAfter && !cy.Ignores(group)
	}
	// Consumers need time to recover once a common cause has gone.
	inGrace := state.Unexplained < thresholds.OutageGrace || g.Visibility == insight.Recovering
	switch {
	case cy.inTrouble(g):
		return f.Cause == insight.GroupCause || inGrace && (g.Verdict.Traits().ClearsAfterOutage || !g.Severity.NeedsAttention())
	case recovered(g, f, state):
		return false
	}
	return state.Troubled || inGrace && (unobserved(g) || disturbed(g))
}

// recovered reports whether a group that does not need attention is seen to be over the
// trouble of its finding.
func recovered(g *insight.Group, f *insight.Finding, state groupState) bool {
	if g.Severity == insight.None {
		return g.Verdict == insight.Idle || g.Verdict == insight.Healthy && !losesGround(g)
	}
	sameTrouble := slices.ContainsFunc(g.Symptoms, func(s insight.Symptom) bool { return s.Verdict == f.Verdict || hasVerdict(f.Seen, s.Verdict) })
	commits := slices.ContainsFunc(g.AllPartitions(), func(p insight.Partition) bool { return p.Commit.Known })
	caughtUp, reads := g.Records.Known() && g.Records.Value == 0 && g.CatchUp.Known(), g.ConsumeRate.Value > 0
	switch {
	case g.Visibility != insight.Observed || g.State.Rebalancing():
		return false
	case g.Verdict == insight.NoMembers: // it may have read everything and stopped, between two collections
		return caughtUp && reads
	case sameTrouble:
		return false
	case !commits: // its members are all that can ever be seen of it
		return g.MemberCount.Value > 0
	}
	// Some groups always read well after records are written.
	backAsBefore := g.Behind.Known() && g.Behind.Bound == cluster.Exact && g.Behind.Value < state.Behind && !losesGround(g) && !hasVerdict(f.Seen, insight.FallingBehind)
	return caughtUp || reads && (g.CatchUp.Known() && g.CatchUp.Value == 0 || backAsBefore)
}

// losesGround reports whether a group has an old backlog that its commits do not reduce.
func losesGround(g *insight.Group) bool {
	slower := g.ConsumeRate.Value == 0 || g.ConsumeRate.Value < g.ProduceRate.Value
	return slower && g.Behind.Value >= thresholds.BacklogWarningAge && !g.CatchUp.Known()
}

func hasVerdict(symptoms []insight.Symptom, v insight.Verdict) bool {
	return slices.ContainsFunc(symptoms, func(s insight.Symptom) bool { return s.Verdict == v })
}

// unobserved leaves out the kinds of group that are never judged.
func unobserved(g *insight.Group) bool {
	return g.Visibility == insight.Unobserved && g.Kind.Has(cluster.Offsets)
}

// disturbed reports whether a group that was running has a notice that may stand for worse:
// in the grace after an outage, or while its backlog's age is not known.
func disturbed(g *insight.Group) bool {
	ageUnknown := !g.Behind.Known() || g.Behind.Bound != cluster.Exact
	mayBeWorse := g.Visibility == insight.Recovering || ageUnknown && g.Verdict.Traits().OpensFinding
	return mayBeWorse && g.Severity == insight.Notice && (g.MemberCount.Value > 0 || len(g.Departures) > 0)
}
