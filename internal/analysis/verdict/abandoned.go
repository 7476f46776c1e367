package verdict

import (
	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Kept is the diagnosis of an abandoned group, with all that it depends on. It never changes.
type Kept struct {
	of     abandonedCase
	result Result
}

// abandonedCase is all that the rules and sentences can tell apart in groups that have
// never been active, and in which nothing happens but the growth of their logs.
type abandonedCase struct {
	kind             cluster.GroupKind
	visibility       insight.Visibility
	hasLag, lagKnown bool
	uncommitted      int
	lostRecords      int64
	lostIn           cluster.TopicPartition
}

// abandonedCaseOf returns false for a group of which more must be known.
func abandonedCaseOf(in *Input) (c abandonedCase, ok bool) {
	b, g := &in.Backlog, in.Group
	if b.List == nil || in.Active || g.Job.Known || g.Sink != nil || b.ConsumeRate.Value > 0 || !in.Membership.Rebalances.Began.IsZero() {
		return c, false
	}
	if !b.Rewind.At.IsZero() && in.Now.Sub(b.Rewind.At) <= thresholds.HoldAfterRewind {
		return c, false
	}
	c = abandonedCase{kind: g.Kind, visibility: in.Visibility, hasLag: b.Records.Value > 0, lagKnown: b.Records.Known(), uncommitted: b.Uncommitted}
	if in.lostRecently() {
		c.lostRecords, c.lostIn = b.Loss.Records, b.Loss.Partition
	}
	return c, true
}

// DiagnoseOrKeep is Diagnose, unless was, which may be nil, still holds. It returns what to pass
// for the same group next time. Groups may share the result's slices, so do not write to them.
func (j *Judge) DiagnoseOrKeep(in *Input, was *Kept) (Result, *Kept) {
	c, ok := abandonedCaseOf(in)
	switch {
	case !ok:
		return j.Diagnose(in), nil
	case was != nil && was.of == c:
		return was.result, was
	case j.latest == nil || j.latest.of != c:
		j.latest = &Kept{of: c, result: j.Diagnose(in)}
	}
	return j.latest.result, j.latest
}

// aboutAbandoned is true of the symptoms whose sentences must hold no figure that moves with
// the log or the time, because they are Kept.
func (s *Signals) aboutAbandoned(sym *symptom) bool {
	return sym.reason == abandoned || sym.reason == recordsDeleted && !s.Active
}
