// Package findings turns verdicts into findings with a start and an end. A common
// cause replaces the findings of the groups that it affects: a dead broker is one finding.
package findings

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// subject is what makes two findings the same trouble.
type subject struct {
	Cause   insight.Cause
	Title   string
	Verdict insight.Verdict
}

func subjectOf(f *insight.Finding) subject { return subject{f.Cause, f.Title, f.Verdict} }

// endedFinding holds what a finding keeps if it opens again.
type endedFinding struct {
	ID                 string
	Since, Opened, End time.Time
}

// Tracker holds the open findings, and those that may yet open again.
type Tracker struct {
	Recent map[subject]endedFinding
	// open is not encoded with the rest, as the store holds the open findings.
	open map[subject]insight.Finding
	// Worst holds each open finding as it was at its worst, which is how it is
	// remembered once it has ended.
	Worst map[subject]insight.Finding
}

// Resume takes over findings that were open before a restart.
func (t *Tracker) Resume(open []insight.Finding) {
	t.open = make(map[subject]insight.Finding, len(open))
	for i := range open {
		t.open[subjectOf(&open[i])] = open[i]
	}
}

// Observe fills in c's open and ended findings, and each group's FindingID.
// downSince lists the brokers that are down.
func (t *Tracker) Observe(c *insight.Cluster, downSince map[int32]time.Time) {
	previous := t.open
	t.open = map[subject]insight.Finding{}
	if t.Worst == nil {
		t.Worst = map[subject]insight.Finding{}
	}
	for _, f := range collect(c, downSince, previous) {
		t.identify(&f, previous, c.Name, c.At)
		measure(&f, c)
		key := subjectOf(&f)
		t.open[key] = f
		if was, ok := t.Worst[key]; !ok || worstFirst(f, was) <= 0 {
			t.Worst[key] = f
		}
	}

	maps.DeleteFunc(t.Recent, func(_ subject, s endedFinding) bool { return c.At.Sub(s.End) > thresholds.ReopenWindow })
	for key, f := range previous {
		if _, stillOpen := t.open[key]; stillOpen {
			continue
		}
		if hasUnobservedGroup(&f, c) {
			t.open[key] = f
			continue
		}
		if worst, ok := t.Worst[key]; ok {
			f = worst
			delete(t.Worst, key)
		}
		f.End = slices.MaxFunc([]time.Time{c.At, f.Since, f.Opened}, time.Time.Compare) // the clock may have stepped back
		c.Ended = append(c.Ended, f)
		if t.Recent == nil {
			t.Recent = map[subject]endedFinding{}
		}
		t.Recent[key] = endedFinding{f.ID, f.Since, f.Opened, f.End}
	}

	c.Findings = slices.SortedFunc(maps.Values(t.open), worstFirst)
	slices.SortFunc(c.Ended, worstFirst)
	for i := range c.Findings {
		for _, name := range c.Findings[i].Groups {
			if g := c.Group(name); g != nil && g.FindingID == "" {
				g.FindingID = c.Findings[i].ID
			}
		}
	}
}

func (t *Tracker) identify(f *insight.Finding, previous map[subject]insight.Finding, clusterName string, now time.Time) {
	key := subjectOf(f)
	if was, ok := previous[key]; ok {
		f.ID, f.Since, f.Opened = was.ID, was.Since, was.Opened
	} else if was, ok := t.Recent[key]; ok && now.Sub(was.End) <= thresholds.ReopenWindow {
		f.ID, f.Since, f.Opened = was.ID, was.Since, was.Opened
	} else {
		f.ID, f.Opened = timeseries.ID(now, clusterName, string(f.Cause), f.Title, string(f.Verdict)), now
	}
}

// hasUnobservedGroup reports whether some group of a finding cannot be judged. The
// finding then stays open, as nothing shows that the trouble is over.
func hasUnobservedGroup(f *insight.Finding, c *insight.Cluster) bool {
	return f.Cause != insight.BrokerDown && slices.ContainsFunc(f.Groups, func(name string) bool {
		g := c.Group(name)
		return g != nil && unobserved(g)
	})
}

// unobserved leaves out the kinds of group that are never judged.
func unobserved(g *insight.Group) bool {
	return g.Visibility == insight.Unobserved && g.Kind.Has(cluster.Offsets)
}

// measure sums a finding's size over its groups, taking the worst of each time.
func measure(f *insight.Finding, c *insight.Cluster) {
	if len(f.Groups) == 0 {
		const none = "no group is affected"
		f.Lag.Basis, f.Behind.Basis, f.CatchUp.Basis, f.UntilLoss.Basis = none, none, none, none
		return
	}
	first := c.Group(f.Groups[0])
	f.Lag, f.Behind, f.CatchUp, f.UntilLoss = first.Records, first.Behind, first.CatchUp, first.UntilLoss
	if len(f.Groups) == 1 {
		return
	}
	var lag cluster.Sum[int64]
	for _, name := range f.Groups {
		g := c.Group(name)
		lag.Add(g.Records)
		if g.Behind.Value > f.Behind.Value {
			f.Behind = g.Behind
		}
		if f.CatchUp.Known() && (!g.CatchUp.Known() || g.CatchUp.Value > f.CatchUp.Value) {
			f.CatchUp = g.CatchUp
		}
		if g.UntilLoss.Known() && (!f.UntilLoss.Known() || g.UntilLoss.Value < f.UntilLoss.Value) {
			f.UntilLoss = g.UntilLoss
		}
	}
	f.Lag = lag.Total("the sum over the groups", "the lag of some groups is unknown")
}

func worstFirst(a, b insight.Finding) int {
	return cmp.Or(
		cmp.Compare(b.Severity, a.Severity),
		cmp.Compare(len(b.Groups), len(a.Groups)),
		cmp.Compare(b.Behind.Value, a.Behind.Value),
		cmp.Compare(a.ID, b.ID),
	)
}
