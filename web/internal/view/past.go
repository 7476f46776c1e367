package view

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/a-h/templ"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/table"
	"github.com/rackpulse/rackpulse/web/internal/ui"
)

// PastGroup is the data of a group's page for a past range.
type PastGroup struct {
	*summary.PastGroup
	End      *summary.PastGroup // has only the last samples of the range, in the finest steps that are kept
	History  History
	Findings []insight.Finding
	Events   *table.List[insight.Event]

	timers      PastTimers
	members     []history.Membership
	membersNote string
}

// SetMembers takes the members of the range: the latest of total that have left, and those of
// now that had joined by its end. now may be nil.
func (g *PastGroup) SetMembers(now *insight.Group, left []history.Membership, total int) {
	if now != nil {
		members := now.Members
		if len(members) == 0 {
			members = now.LastMembers
		}
		for i := range members {
			if m := &members[i]; !m.Since.After(g.Range.To) {
				g.members = append(g.members, history.Membership{Name: m.Name, MemberID: m.ID, ClientID: m.ClientID, Host: m.Host, Labels: m.Labels, Since: m.Since})
			}
		}
	}
	g.members, g.membersNote = append(g.members, left...), "Members that were in the group at some time in this range."
	if total > len(left) {
		g.membersNote = tooManyPastMembers(total)
	}
	g.History.NameMembers(now, left)
}

// SetTimers takes the worst readings of the range, whose limits the charts then show.
func (g *PastGroup) SetTimers(t PastTimers) {
	g.timers = t
	g.History.SetLimits(&insight.Group{Poll: t.poll(g.PastGroup), Heartbeat: t.heartbeat(g.PastGroup)})
}

// PastPart is the data of the page of a cluster, a team or a service for a past range.
type PastPart struct {
	summary.PastPart
	History History // keyed by group
	Timers  PastTimers
}

// Add adds a group, if anything of it is stored in the range.
func (p *PastPart) Add(name string, series []history.Series) {
	g := summary.NewPastGroup(name, p.Range, series)
	if !g.Stored() {
		return
	}
	p.Groups = append(p.Groups, g)
	for _, s := range series {
		s.Key = name
		p.History.Series = append(p.History.Series, s)
	}
}

func (p *PastPart) groupsNote() string {
	if len(p.Unread) > 0 {
		return "This list leaves out " + human.Count(len(p.Unread), "group") + ", which you can open from Groups. It has the groups with the worst findings, and then others in name order."
	}
	return "Each group's worst figures in this range. A group that has since been deleted is listed only if it had a finding."
}

func (p *PastPart) groupTable(s *ui.Scope) *table.Table {
	type group = summary.PastGroup
	status := func(g *group) format.Status { status, _ := g.Badge(); return status }
	return table.Spec[group]{
		ID:   "past-groups",
		Noun: "group",
		Columns: []table.Column[group]{
			nameColumn("Group", func(g *group) string { return g.Name }, s.StoredGroupLink),
			badgeColumn("Worst verdict", (*group).Badge),
			figureColumn("Highest lag", func(g *group) cluster.Figure[float64] { return g.Highest(history.GroupLag) }, wholeNumber),
			durationColumn("Furthest behind", func(g *group) cluster.Figure[time.Duration] { return asDuration(g.Highest(history.GroupBehind)) }),
			figureColumn("Fewest members", func(g *group) cluster.Figure[float64] { return g.Lowest(history.GroupMembers) }, wholeNumber),
			timerColumn("Longest poll gap", p.Timers.poll),
			timerColumn("Oldest heartbeat", p.Timers.heartbeat),
		},
		Order:    func(a, b *group) int { return cmp.Compare(status(b), status(a)) },
		Foldable: func(g *group) bool { return status(g) <= format.Good },
		FoldedAs: "with nothing wrong",
	}.ApplyTo(s.URL, slices.Clone(p.Groups))
}

// periodTable lists a group's verdicts in time order.
func periodTable(s *ui.Scope, periods []summary.Period) *table.Table {
	type period = summary.Period
	timeColumn := func(title string, at func(*period) time.Time) table.Column[period] {
		column := agoColumn(title, s.Now, at)
		column.Right, column.Cell = false, func(p *period) templ.Component { return ui.Text(format.Timestamp(at(p), s.Zone())) }
		return column
	}
	return table.Spec[period]{
		ID:   "verdicts",
		Noun: "verdict",
		Columns: []table.Column[period]{
			withFields(badgeColumn("Verdict", (*period).Badge), table.TextField("Severity", func(p *period) string { return p.Severity.String() })),
			timeColumn("From", func(p *period) time.Time { return p.From }),
			timeColumn("To", func(p *period) time.Time { return p.To }),
			numberColumn("Lasted", func(p *period) string { return human.Duration(p.Length()) }, func(p *period) (float64, bool) { return p.Length().Seconds(), true }),
		},
		Foldable: func(p *period) bool { return !p.Severity.NeedsAttention() },
		FoldedAs: "that needed no attention",
	}.Apply(s.URL, periods)
}

func wholeNumber(v float64) string { return human.Int(int64(math.Round(v))) }

func asDuration(seconds cluster.Figure[float64]) cluster.Figure[time.Duration] {
	return cluster.Figure[time.Duration]{Value: format.ToDuration(seconds.Value), Evidence: seconds.Evidence, Bound: seconds.Bound, Basis: seconds.Basis}
}

// findingsThatAre returns the findings that are still open, or those that have ended.
func findingsThatAre(open bool, findings []insight.Finding) []insight.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f insight.Finding) bool { return f.End.IsZero() != open })
}
