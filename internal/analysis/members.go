package analysis

import (
	"cmp"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/membership"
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
	for _, exit := range slices.Backward(report.Exits) {
		g.Departures = append(g.Departures, exit.Departure)
	}
}

// compareTimers orders by nearness to the limit, then by what is known at all.
func compareTimers(a, b insight.Timer) int {
	usedA, _ := a.Used()
	usedB, _ := b.Used()
	return cmp.Or(cmp.Compare(usedA, usedB), cmp.Compare(a.Worst.Evidence, b.Worst.Evidence), cmp.Compare(a.Worst.Value, b.Worst.Value))
}

func noTimer(why string) insight.Timer {
	none := cluster.Missing[time.Duration](why)
	return insight.Timer{Current: none, Worst: none, Limit: none}
}
