package analysis

import (
	"cmp"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/membership"
	"github.com/rackpulse/rackpulse/internal/analysis/pods"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// describeMembers lists a group's members, and gives it the timers of the worst.
func describeMembers(g *insight.Group, report membership.Report) {
	g.Heartbeat = noTimer("the group has no members")
	g.Poll = g.Heartbeat
	g.Members = make([]insight.Member, len(report.Members))
	for i := range report.Members {
		m := &report.Members[i].Member
		g.Members[i] = *m
		if i == 0 || compareTimers(m.Heartbeat, g.Heartbeat) > 0 {
			g.Heartbeat = m.Heartbeat
		}
		if i == 0 || compareTimers(m.Poll, g.Poll) > 0 {
			g.Poll = m.Poll
		}
	}
	// History keeps the longest gap of all, not that of the member nearest its limit.
	for i := range g.Members {
		gap, longest := g.Members[i].Poll.Cycle, g.Poll.Cycle
		if reached(gap) && !reached(longest) || reached(gap) == reached(longest) && gap.Value > longest.Value {
			g.Poll.Cycle = gap
		}
	}
	for _, exit := range slices.Backward(report.Exits) {
		g.Departures = append(g.Departures, exit.Departure)
	}
}

// podMembers returns what package pods needs to know of the members.
func podMembers(members []membership.Member) []pods.Member {
	located := make([]pods.Member, len(members))
	for i := range members {
		m := &members[i]
		located[i] = pods.Member{Location: &m.Location, Since: m.Since, Stopped: m.Stop != nil}
	}
	return located
}

// compareTimers orders by the share of the limit, then by evidence, then by value.
func compareTimers(a, b insight.Timer) int {
	usedA, _ := a.Used()
	usedB, _ := b.Used()
	return cmp.Or(cmp.Compare(usedA, usedB), cmp.Compare(a.Worst.Evidence, b.Worst.Evidence), cmp.Compare(a.Worst.Value, b.Worst.Value))
}

// reached reports whether a timer really got to that value.
func reached(f cluster.Figure[time.Duration]) bool { return f.Known() && f.Bound != cluster.AtMost }

func noTimer(why string) insight.Timer {
	none := cluster.Missing[time.Duration](why)
	return insight.Timer{Current: none, Cycle: none, Worst: none, Limit: none}
}
