package summary

import (
	"cmp"
	"slices"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/format"
)

// TimerKind is one of the two timers that can get a member evicted.
type TimerKind struct {
	Timer                            func(*insight.Group) insight.Timer
	verdict                          insight.Verdict
	troubleText, okText, unknownText string
	adjective                        string // for a group in trouble
}

// Heartbeats is heartbeat age against the session timeout.
var Heartbeats = TimerKind{
	Timer:       func(g *insight.Group) insight.Timer { return g.Heartbeat },
	verdict:     insight.HeartbeatLost,
	troubleText: "late or unsteady members",
	adjective:   "unsteady",
	okText:      "No member is known to miss heartbeats",
	unknownText: "No heartbeats can be seen",
}

// Polls is the poll gap against the poll limit.
var Polls = TimerKind{
	Timer:       func(g *insight.Group) insight.Timer { return g.Poll },
	verdict:     insight.SlowPoll,
	troubleText: "a slow poller",
	adjective:   "slow",
	okText:      "No known poll gap is near its limit",
	unknownText: "No poll gaps can be seen",
}

// UnsteadyMembers counts the members that keep leaving, or are gone but still hold partitions.
func UnsteadyMembers(g *insight.Group) (n int) {
	for i := range g.Members {
		if g.Members[i].Flapping || g.Members[i].Gone {
			n++
		}
	}
	return n
}

// VerdictMember names the member that caused this timer's verdict, if the group's timer
// now shows another member. That happens after the member has left the group.
func (k TimerKind) VerdictMember(g *insight.Group) string {
	if g.Verdict != k.verdict || g.Member == k.Timer(g).Member {
		return ""
	}
	return g.Member
}

// Status is a group's status as far as this timer is concerned.
func (k TimerKind) Status(g *insight.Group) format.Status {
	status := format.TimerStatus(k.Timer(g))
	if g.Verdict == k.verdict {
		status = max(status, format.Warning, format.DiagnosisStatus(&g.Diagnosis))
	}
	if k.verdict == insight.HeartbeatLost && UnsteadyMembers(g) > 0 { // heartbeat age does not show these
		status = max(status, format.Warning)
	}
	return status
}

// Groups returns the groups that the timer applies to, worst first.
func (k TimerKind) Groups(c *insight.Cluster) []*insight.Group {
	type ranked struct {
		group  int
		status format.Status // Plain for all that are not in trouble
		used   float64       // share of the limit; -1 if the limit is unknown, -2 if the reading is
	}
	all := make([]ranked, 0, len(c.Groups))
	for i := range c.Groups {
		g := &c.Groups[i]
		empty := g.MemberCount.Known && g.MemberCount.Value == 0
		noHeartbeats := k.verdict == insight.HeartbeatLost && g.FromMetrics.Members
		if !g.Kind.Has(cluster.Offsets) || noHeartbeats || empty && g.Verdict != k.verdict {
			continue
		}
		r := ranked{group: i, used: -2}
		if status := k.Status(g); status >= format.Warning {
			r.status = status
		}
		if used, ok := k.Timer(g).Used(); ok {
			r.used = used
		} else if k.Timer(g).Worst.Known() {
			r.used = -1
		}
		all = append(all, r)
	}
	slices.SortFunc(all, func(a, b ranked) int {
		return cmp.Or(cmp.Compare(b.status, a.status), cmp.Compare(b.used, a.used), a.group-b.group)
	})
	groups := make([]*insight.Group, len(all))
	for i, r := range all {
		groups[i] = &c.Groups[r.group]
	}
	return groups
}

// Headline sums up what Groups returned.
func (k TimerKind) Headline(groups []*insight.Group) Headline {
	var troubled, bounded int
	var byEvidence [cluster.Measured + 1]int
	for _, g := range groups {
		if k.Status(g) >= format.Warning {
			troubled++
		}
		if worst := k.Timer(g).Worst; worst.Known() && worst.Bound == cluster.AtMost {
			bounded++
		} else {
			byEvidence[worst.Evidence]++
		}
	}
	unknown := byEvidence[cluster.Unknown]
	detail := human.Count(len(groups), "active group") + ": " + joinCounts(
		labelledCount{byEvidence[cluster.Measured], "measured"}, labelledCount{byEvidence[cluster.Inferred], "inferred"},
		labelledCount{bounded, "with only an upper bound"}, labelledCount{unknown, "unknown"})
	switch {
	case len(groups) == 0:
		return Headline{Answer{format.Plain, "No group has members", ""}, "No members"}
	case troubled > 0:
		text := format.Part(troubled, len(groups), "active group", "has ", "have ") + k.troubleText
		return Headline{Answer{k.Status(groups[0]), text, detail}, human.Count(troubled, k.adjective+" group")}
	case unknown == len(groups):
		return Headline{Answer{format.Unknown, k.unknownText, format.Sentence(k.Timer(groups[0]).Worst.Basis)}, "Unknown"}
	case unknown > 0:
		return Headline{Answer{format.Plain, k.okText, detail}, "None seen late"}
	}
	return Headline{Answer{format.Good, k.okText, detail}, "Within limits"}
}
