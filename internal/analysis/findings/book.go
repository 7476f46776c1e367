// Package findings turns verdicts into spells of trouble with a start and an
// end. A cause hides its consequences: a dead broker is one finding.
package findings

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// relapse is how soon the same trouble must return to be the same finding.
const relapse = 5 * time.Minute

// subject is what makes two findings the same trouble.
type subject struct {
	Cause   insight.Cause
	Title   string
	Verdict insight.Verdict
}

func subjectOf(f *insight.Finding) subject { return subject{f.Cause, f.Title, f.Verdict} }

// endedFinding is the identity of a finding that has ended.
type endedFinding struct {
	ID                 string
	Since, Opened, End time.Time
}

// Tracker holds the open findings, and those that may yet open again.
type Tracker struct {
	Recent map[subject]endedFinding
	// open is not encoded with the rest, as the store is its record.
	open map[subject]insight.Finding
	// Worst holds each open finding as it was at its worst, which is how it is
	// remembered once it has ended.
	Worst map[subject]insight.Finding
}

// Resume takes over findings that were open before a restart.
func (b *Tracker) Resume(open []insight.Finding) {
	b.open = make(map[subject]insight.Finding, len(open))
	for i := range open {
		b.open[subjectOf(&open[i])] = open[i]
	}
}

// Observe fills in c's open and ended findings, and each group's FindingID.
// downSince lists the brokers that are down.
func (b *Tracker) Observe(c *insight.Cluster, downSince map[int32]time.Time) {
	previous := b.open
	b.open = map[subject]insight.Finding{}
	if b.Worst == nil {
		b.Worst = map[subject]insight.Finding{}
	}
	for _, f := range gather(c, downSince, previous) {
		b.identify(&f, previous, c.Name, c.At)
		measure(&f, c)
		key := subjectOf(&f)
		b.open[key] = f
		if was, ok := b.Worst[key]; !ok || worstFirst(f, was) <= 0 {
			b.Worst[key] = f
		}
	}

	maps.DeleteFunc(b.Recent, func(_ subject, s endedFinding) bool { return c.At.Sub(s.End) > relapse })
	for key, f := range previous {
		if _, goesOn := b.open[key]; goesOn {
			continue
		}
		if outOfSight(&f, c) {
			b.open[key] = f
			continue
		}
		if worst, ok := b.Worst[key]; ok {
			f = worst
			delete(b.Worst, key)
		}
		f.End = slices.MaxFunc([]time.Time{c.At, f.Since, f.Opened}, time.Time.Compare) // the clock may have stepped back
		c.Ended = append(c.Ended, f)
		if b.Recent == nil {
			b.Recent = map[subject]endedFinding{}
		}
		b.Recent[key] = endedFinding{f.ID, f.Since, f.Opened, f.End}
	}

	c.Findings = slices.SortedFunc(maps.Values(b.open), worstFirst)
	slices.SortFunc(c.Ended, worstFirst)
	for i := range c.Findings {
		for _, name := range c.Findings[i].Groups {
			if g := c.Group(name); g != nil && g.FindingID == "" {
				g.FindingID = c.Findings[i].ID
			}
		}
	}
}

func (b *Tracker) identify(f *insight.Finding, previous map[subject]insight.Finding, clusterName string, now time.Time) {
	key := subjectOf(f)
	if was, ok := previous[key]; ok {
		f.ID, f.Since, f.Opened = was.ID, was.Since, was.Opened
	} else if was, ok := b.Recent[key]; ok && now.Sub(was.End) <= relapse {
		f.ID, f.Since, f.Opened = was.ID, was.Since, was.Opened
	} else {
		f.ID, f.Opened = timeseries.ID(now, clusterName, string(f.Cause), f.Title, string(f.Verdict)), now
	}
}

// outOfSight reports whether a finding's groups can no longer be judged. Losing
// sight of trouble does not end it.
func outOfSight(f *insight.Finding, c *insight.Cluster) bool {
	return f.Cause != insight.BrokerDown && slices.ContainsFunc(f.Groups, func(name string) bool {
		g := c.Group(name)
		return g != nil && unseen(g)
	})
}

func unseen(g *insight.Group) bool {
	return g.Kind.Has(cluster.Offsets) && g.Verdict == insight.Unknown && g.Severity == insight.None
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
	for _, name := range f.Groups[1:] {
		g := c.Group(name)
		sum := f.Lag.Value + g.Records.Value
		switch {
		case f.Lag.Known() != g.Records.Known():
			f.Lag = cluster.Infer(sum, cluster.AtLeast, "the lag of some groups is unknown")
		case g.Records.Bound != cluster.Exact:
			f.Lag = g.Records
		}
		f.Lag.Value = sum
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
}

func worstFirst(a, b insight.Finding) int {
	return cmp.Or(
		cmp.Compare(b.Severity, a.Severity),
		cmp.Compare(len(b.Groups), len(a.Groups)),
		cmp.Compare(b.Behind.Value, a.Behind.Value),
		cmp.Compare(a.ID, b.ID),
	)
}
