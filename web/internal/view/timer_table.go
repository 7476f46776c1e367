package view

import (
	"cmp"
	"time"

	"github.com/a-h/templ"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/table"
	"github.com/rackpulse/rackpulse/web/internal/timermap"
	"github.com/rackpulse/rackpulse/web/internal/ui"
)

// timerDepartures lists the range's evictions, and the other departures that memory still has.
// group is nil for all groups.
func timerDepartures(s *ui.Scope, m *timermap.Map, group *timerRow) *table.Table {
	type key struct {
		group, member string
		at            int64
	}
	var all []history.GroupDeparture
	listed, during := map[key]bool{}, m.Range()
	from := earlier(m.Query.From, during.From)
	add := func(group string, d insight.Departure) {
		k := key{group, d.Member, d.At.UnixMilli()}
		if !listed[k] && !d.At.Before(from) && d.At.Before(during.To) {
			listed[k], all = true, append(all, history.GroupDeparture{Group: group, Departure: d})
		}
	}
	for i := range s.Whole.Groups {
		g := &s.Whole.Groups[i]
		if len(g.Departures) == 0 || group != nil && g.Name != group.Name || group == nil && s.Cluster.Group(g.Name) == nil {
			continue
		}
		for _, d := range g.Departures {
			add(g.Name, d)
		}
	}
	for _, d := range m.Evictions {
		add(d.Group, d.Departure)
	}
	return departureTable(s, group == nil, all)
}

// presentTable lists each group's worst member now.
func presentTable(s *ui.Scope, m *timermap.Map) *table.Table {
	k, groups := m.Query.Kind, make([]*insight.Group, len(m.Present))
	for i, g := range m.Present {
		groups[i] = g.Group
	}
	current, more := "Gap now", []groupColumn{figureColumn("Records a poll", recordsPerPoll, human.Number), groupLag}
	if k.TimerKind == insight.HeartbeatTimer {
		current, more = "Age now", []groupColumn{
			groupMembers, countColumn("Unsteady", summary.UnsteadyMembers), countColumn("Left in 1 h", func(g *insight.Group) int { return len(g.Departures) }),
		}
	}
	pod := func(g *insight.Group) string {
		if d := k.Evicted(g); d != nil {
			return d.Pod
		}
		return cmp.Or(g.MemberNamed(k.Of(g).Member), &insight.Member{}).Labels.PodName()
	}
	worst := withFields(withNote(timerColumn("Recent worst", k.Timer), func(g *insight.Group) string { return cmp.Or(podWithoutNamespace(pod(g)), k.Of(g).Member) }),
		table.TextField("Member", func(g *insight.Group) string { return k.Of(g).Member }), table.TextField("Pod", pod))

	// The cell shows the state that the headline counts. The group's verdict may be about something else.
	verdict := withExportedNote(groupVerdict, k.VerdictMember)
	note := func(g *insight.Group) string {
		if g.Severity.NeedsAttention() && format.Verdict(g) != k.State(g).Label {
			return "The group: " + format.Verdict(g)
		}
		return k.VerdictMember(g)
	}
	verdict.Cell = func(g *insight.Group) templ.Component { return stateCell(k.State(g), note(g)) }
	verdict.Number = func(g *insight.Group) (float64, bool) { return float64(k.State(g).Status), true }
	verdict = withFields(verdict, table.TextField("Status", func(g *insight.Group) string { return k.State(g).Label }))
	return table.Spec[insight.Group]{
		Noun: "group",
		Columns: withTeam(s, groupTeam(s), append([]groupColumn{
			groupName(s), verdict, worst,
			durationColumn(current, func(g *insight.Group) cluster.Figure[time.Duration] { return k.Of(g).Current }),
		}, more...)),
		SearchText: func(g *insight.Group) []string { return append(groupSearchText(g), note(g)) },
		Foldable:   func(g *insight.Group) bool { return !k.State(g).InTrouble() },
		FoldedAs:   "with no sign of trouble",
	}.ApplyTo(s.URL, groups)
}
