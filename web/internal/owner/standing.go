package owner

import (
	"cmp"
	"slices"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Standing sums up one team.
type Standing struct {
	Team                    string
	Groups, Topics          int
	Troubled, Unknown, Open int // groups that need attention, groups with no verdict, findings
	Severity                insight.Severity
	Lag                     cluster.Figure[int64]
}

// Standings sums up each of Teams, worst first.
func Standings(c *insight.Cluster) []Standing {
	var all []Standing
	for _, name := range Teams(c) {
		all = append(all, StandingOf(name, View{c, name}.Narrow()))
	}
	slices.SortStableFunc(all, func(a, b Standing) int {
		return cmp.Or(cmp.Compare(b.Severity, a.Severity), cmp.Compare(b.Troubled, a.Troubled),
			cmp.Compare(b.Unknown, a.Unknown), cmp.Compare(b.Lag.Value, a.Lag.Value))
	})
	return all
}

// StandingOf sums up a cluster that has been narrowed to a team.
func StandingOf(name string, part *insight.Cluster) Standing {
	s := Standing{Team: name, Groups: len(part.Groups), Topics: len(part.Topics), Open: len(part.Findings), Lag: totalLag(part.Groups)}
	for i := range part.Groups {
		switch g := &part.Groups[i]; {
		case g.Severity.NeedsAttention():
			s.Troubled++
			s.Severity = max(s.Severity, g.Severity)
		case g.Consumes && g.Verdict == insight.Unknown:
			s.Unknown++
		}
	}
	for i := range part.Findings {
		s.Severity = max(s.Severity, part.Findings[i].Severity)
	}
	return s
}

// totalLag is a lower bound while some group's lag is unknown.
func totalLag(groups []insight.Group) cluster.Figure[int64] {
	sum := cluster.Measure[int64](0, "the sum over the team's groups")
	var known, over, under bool
	for i := range groups {
		switch lag := groups[i].Records; {
		case lag.Known():
			sum.Value, sum.Evidence, known = sum.Value+lag.Value, min(sum.Evidence, lag.Evidence), true
			over, under = over || lag.Bound == cluster.AtMost, under || lag.Bound == cluster.AtLeast
		case groups[i].Consumes:
			under = true
		}
	}
	switch {
	case !known:
		return cluster.Missing[int64]("the team has no group with a known lag")
	case over && under:
		return cluster.Infer(sum.Value, cluster.Exact, "a rough sum: some groups' lag is an upper bound, and some is not known in full")
	case over:
		sum.Bound = cluster.AtMost
	case under:
		sum.Bound, sum.Basis = cluster.AtLeast, "the sum over the team's groups, as far as their lag is known"
	}
	return sum
}
