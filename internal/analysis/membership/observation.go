package membership

import (
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// observation is an Input with the rebalances that finished since the previous one.
type observation struct {
	Input
	// Log replaces the group's. It is nil unless the offsets topic has been read nearly to
	// its end, so that our own lag there is never taken for a member's.
	Log        *cluster.GroupLog
	rebalances int
	// When the first and last of them finished, or Now where the offsets topic does not say.
	firstRebalance, lastRebalance time.Time
	rebalanceTimed                bool // the offsets topic does say
	// underway is when the rebalance that ran at the previous observation was first seen, or zero.
	underway time.Time
	// sameMembers is what Unchanged reports, and moved is set once a member's placement has changed.
	sameMembers, moved bool
	hasMetrics         bool // some member has ever reported them
}

func (t *Tracker) newObservation(in Input) observation {
	o := observation{Input: in, Log: t.currentLog(in), rebalances: t.newRebalances(in.Group), firstRebalance: in.Now, lastRebalance: in.Now}
	o.underway, o.sameMembers = t.Rebalances.Series.Underway, t.Unchanged(in.Group)
	switch log := o.Log; {
	case log == nil:
	case len(log.Generations) > 0:
		o.firstRebalance, o.lastRebalance, o.rebalanceTimed = log.Generations[0].At, log.Generations[len(log.Generations)-1].At, true
		t.Rebalanced = o.lastRebalance
	// The offsets topic is read after the members, so it can show a rebalance a cycle before they do.
	case t.Rebalanced.After(o.Previous.Add(-thresholds.CommitSlack)) && t.Rebalanced.Before(o.Now) && !o.State.Rebalancing():
		o.firstRebalance, o.lastRebalance, o.rebalanceTimed = t.Rebalanced, t.Rebalanced, true
	}
	return o
}

// currentLog returns the part of the group's log that is both recent and not yet known
// from its committed offsets, or nil.
func (t *Tracker) currentLog(in Input) *cluster.GroupLog {
	if in.Log == nil || in.Now.Sub(in.Log.ReadTo) > max(in.Interval, thresholds.OffsetsTopicLag) {
		t.LogMissed = in.Now
		return nil
	}
	if t.LogMissed.Before(in.Log.Since) || t.LogMissed.After(in.Now) {
		return in.Log
	}
	log := *in.Log
	log.Since = t.LogMissed
	if known := func(c cluster.CommitEvent) bool { return !c.At.After(log.Since) }; slices.ContainsFunc(log.Commits, known) {
		log.Commits = slices.DeleteFunc(slices.Clone(log.Commits), known)
	}
	log.Generations = slices.DeleteFunc(slices.Clone(log.Generations), func(g cluster.Generation) bool { return !g.At.After(log.Since) })
	return &log
}

func (t *Tracker) newRebalances(g *cluster.Group) int {
	switch {
	case g.Epoch.Known && t.Epoch.Known:
		return int(max(g.Epoch.Value-t.Epoch.Value, 0))
	case g.Log != nil:
		return len(g.Log.Generations)
	}
	return 0
}

// classic reports whether the group uses the classic protocol, in whose rebalances
// members neither commit nor heartbeat.
func (o *observation) classic() bool { return o.Type == cluster.ClassicGroup }

func (o *observation) inClassicRebalance() bool { return o.classic() && o.State.Rebalancing() }

// commitsReadTo is the time up to which no commit can have been missed.
func (o *observation) commitsReadTo() time.Time {
	if o.Log != nil {
		return o.Log.ReadTo
	}
	return o.Now
}

// watchedSince is the end of the latest span in which commits may have been missed.
func (o *observation) watchedSince() time.Time {
	if o.Log != nil {
		return latest(o.ResumedAt, o.Log.Since)
	}
	return o.ResumedAt
}
