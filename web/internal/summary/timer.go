package summary

import (
	"cmp"
	"slices"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/format"
)

// Watch is one of the two timers that can get a member evicted.
type Watch struct {
	Timer   func(*insight.Group) insight.Timer
	verdict insight.Verdict
	// unsteady reports trouble that the timer itself does not show.
	unsteady func(*insight.Group) bool

	trouble, calm, blind string
	adjective            string // for a group in trouble
}

// Heartbeats watches heartbeat age against the session timeout.
var Heartbeats = Watch{
	Timer:     func(g *insight.Group) insight.Timer { return g.Heartbeat },
	verdict:   insight.HeartbeatLost,
	unsteady:  hasUnsteadyMember,
	trouble:   "late or unsteady members",
	adjective: "unsteady",
	calm:      "No member is known to miss heartbeats",
	blind:     "No heartbeats can be seen",
}

// Polls watches the poll gap against max.poll.interval.ms.
var Polls = Watch{
	Timer:     func(g *insight.Group) insight.Timer { return g.Poll },
	verdict:   insight.SlowPoll,
	unsteady:  func(*insight.Group) bool { return false },
	trouble:   "a slow poller",
	adjective: "slow",
	calm:      "No known poll gap is near its limit",
	blind:     "No poll gaps can be seen",
}

func hasUnsteadyMember(g *insight.Group) bool {
	for i := range g.Members {
		if m := &g.Members[i]; m.Gone || m.Flapping {
			return true
		}
	}
	return false
}

// Blamed names the member that a group's verdict is about, if the verdict is this
// timer's and the timer shown is another member's, as when the first has left.
func (w Watch) Blamed(g *insight.Group) string {
	if g.Verdict != w.verdict || g.Member == w.Timer(g).Member {
		return ""
	}
	return g.Member
}

// Status is a group's state as far as this timer goes.
func (w Watch) Status(g *insight.Group) format.Status {
	t := format.TimerStatus(w.Timer(g))
	if g.Verdict == w.verdict {
		t = max(t, format.Warning, format.StatusOf(&g.Diagnosis))
	}
	if w.unsteady(g) {
		t = max(t, format.Warning)
	}
	return t
}

// Groups returns the groups that the timer applies to, worst first.
func (w Watch) Groups(c *insight.Cluster) []*insight.Group {
	type ranked struct {
		group int
		tone  format.Status // Plain for all that are not in trouble
		used  float64
	}
	all := make([]ranked, 0, len(c.Groups))
	for i := range c.Groups {
		g := &c.Groups[i]
		empty := g.MemberCount.Known && g.MemberCount.Value == 0
		if !g.Kind.Has(cluster.Offsets) || empty && g.Verdict != w.verdict {
			continue
		}
		r := ranked{group: i, used: -2}
		if t := w.Status(g); t >= format.Warning {
			r.tone = t
		}
		if used, ok := w.Timer(g).Used(); ok {
			r.used = used
		} else if w.Timer(g).Worst.Known() {
			r.used = -1
		}
		all = append(all, r)
	}
	slices.SortFunc(all, func(a, b ranked) int {
		return cmp.Or(cmp.Compare(b.tone, a.tone), cmp.Compare(b.used, a.used), a.group-b.group)
	})
	groups := make([]*insight.Group, len(all))
	for i, r := range all {
		groups[i] = &c.Groups[r.group]
	}
	return groups
}

// Headline sums up what Groups returned.
func (w Watch) Headline(groups []*insight.Group) Headline {
	var troubled, bounded int
	var byEvidence [cluster.Measured + 1]int
	for _, g := range groups {
		if w.Status(g) >= format.Warning {
			troubled++
		}
		if worst := w.Timer(g).Worst; worst.Known() && worst.Bound == cluster.AtMost {
			bounded++
		} else {
			byEvidence[worst.Evidence]++
		}
	}
	unknown := byEvidence[cluster.Unknown]
	detail := human.Count(len(groups), "active group") + ": " + tally(
		part{byEvidence[cluster.Measured], "measured"}, part{byEvidence[cluster.Inferred], "inferred"},
		part{bounded, "with only an upper bound"}, part{unknown, "unknown"})
	switch {
	case len(groups) == 0:
		return Headline{Answer{format.Plain, "No group has members", ""}, "No members"}
	case troubled > 0:
		text := format.Part(troubled, len(groups), "active group", "has ", "have ") + w.trouble
		return Headline{Answer{w.Status(groups[0]), text, detail}, human.Count(troubled, w.adjective+" group")}
	case unknown == len(groups):
		return Headline{Answer{format.Unknown, w.blind, format.Sentence(w.Timer(groups[0]).Worst.Basis)}, "Unknown"}
	case unknown > 0:
		return Headline{Answer{format.Plain, w.calm, detail}, "None seen late"}
	}
	return Headline{Answer{format.Good, w.calm, detail}, "Within limits"}
}
