package summary

import (
	"cmp"
	"slices"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/query"
)

// Team sums up one team.
type Team struct {
	Team                    string
	Groups, Topics          int
	Troubled, Unknown, Open int // groups that need attention, groups with no verdict, findings
	Severity                insight.Severity
	Lag                     cluster.Figure[int64]
}

// AllTeams sums up each team, worst first.
func AllTeams(c *insight.Cluster) []Team {
	var all []Team
	for _, name := range c.TeamNames() {
		all = append(all, OfTeam(name, query.View{Whole: c, Team: name}.Narrow()))
	}
	slices.SortStableFunc(all, func(a, b Team) int {
		return cmp.Or(cmp.Compare(b.Severity, a.Severity), cmp.Compare(b.Troubled, a.Troubled),
			cmp.Compare(b.Unknown, a.Unknown), cmp.Compare(b.Lag.Value, a.Lag.Value))
	})
	return all
}

// OfTeam sums up a cluster that has been narrowed to a team.
func OfTeam(name string, part *insight.Cluster) Team {
	s := Team{Team: name, Groups: len(part.Groups), Topics: len(part.Topics), Open: len(part.Findings), Lag: totalLag(part.Groups)}
	for i := range part.Groups {
		switch g := &part.Groups[i]; {
		case g.Severity.NeedsAttention():
			s.Troubled++
			s.Severity = max(s.Severity, g.Severity)
		case g.Kind.Has(cluster.Offsets) && g.Verdict == insight.Unknown:
			s.Unknown++
		}
	}
	for i := range part.Findings {
		s.Severity = max(s.Severity, part.Findings[i].Severity)
	}
	return s
}

func totalLag(groups []insight.Group) cluster.Figure[int64] {
	var sum cluster.Sum[int64]
	for i := range groups {
		if g := &groups[i]; g.Kind.Has(cluster.Offsets) {
			sum.Add(g.Records)
		}
	}
	return sum.Total("the sum over the team's groups", "the lag of some of the team's groups is unknown")
}
