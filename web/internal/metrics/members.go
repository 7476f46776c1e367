package metrics

import (
	"cmp"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/format"
)

// seriesPerMember is how many families writeMembers writes.
const seriesPerMember = 4

// groupMember is a member that gets series.
type groupMember struct {
	group *insight.Group
	*insight.Member
}

// chooseMembers takes, in order of name, the groups that read a wanted topic. It takes a group
// only if the series of all its members fit.
func (v *view) chooseMembers(wanted topicPatterns, limit int) {
	reads := func(p insight.Partition) bool { return wanted.match(p.Topic) }
	for _, g := range v.groups {
		switch series := len(g.Members) * seriesPerMember; {
		case len(wanted) > 0 && !slices.ContainsFunc(g.AllPartitions(), reads):
		case series > limit:
			v.groupsOverLimit++
		default:
			v.members, limit = append(v.members, distinctMembers(g)...), limit-series
		}
	}
}

// distinctMembers leaves out a member whose name repeats, as Prometheus refuses a repeated series.
func distinctMembers(g *insight.Group) (members []groupMember) {
	seen := make(map[string]bool, len(g.Members))
	for i := range g.Members {
		if m := &g.Members[i]; !seen[m.Name] {
			seen[m.Name], members = true, append(members, groupMember{g, m})
		}
	}
	return members
}

func writeMembers(w *textWriter) {
	for v := range w.family("rackpulse_member_info", "1, for where the member runs and whose it is.") {
		for _, m := range v.members {
			owner := v.OwnerOfMember(m.group, m.Member)
			w.sample(1, "group", m.group.Name, "member", m.Name, "client_id", m.ClientID, "host", m.Host,
				"pod", m.Labels.Pod, "namespace", m.Labels.Namespace, "node", m.Labels.Node,
				"service", owner.Service.Name, "team", owner.Team, "zone", cmp.Or(m.Zone.Value, m.Labels.Zone))
		}
	}
	writeMemberFigure(w, "rackpulse_member_lag_records", "Records that the member has yet to read.",
		func(m *insight.Member) cluster.Figure[int64] { return m.Lag }, 1)
	writeMemberFigure(w, "rackpulse_member_poll_gap_seconds", "The member's longest recent poll gap.",
		func(m *insight.Member) cluster.Figure[time.Duration] { return m.Poll.Worst }, time.Second)
	writeMemberFigure(w, "rackpulse_member_heartbeat_age_seconds", "The member's greatest recent heartbeat age.",
		func(m *insight.Member) cluster.Figure[time.Duration] { return m.Heartbeat.Worst }, time.Second)
}

func writeMemberFigure[T ~int64](w *textWriter, name, help string, figure func(*insight.Member) cluster.Figure[T], unit T) {
	for v := range w.family(name, help) {
		for _, m := range v.members {
			if f := figure(m.Member); f.Known() {
				w.floatSample(float64(f.Value)/float64(unit),
					"group", m.group.Name, "member", m.Name, "evidence", f.Evidence.String(), "bound", format.Bound(f.Bound))
			}
		}
	}
}
