package summary

import (
	"cmp"
	"slices"

	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/format"
)

// Team sums up one team.
type Team struct {
	Name string
	Totals
}

// Totals sums up a part of a cluster.
type Totals struct {
	Groups, Topics    int
	Troubled, Unknown int // groups that need attention, and groups with no verdict
	OpenFindings      int
	Severity          insight.Severity
	Lag               cluster.Figure[int64]
}

// AllTeams sums up each team, worst first.
func AllTeams(c *insight.Cluster) []Team {
	names := c.TeamNames()
	tallies := make(map[string]*tally, len(names))
	for _, name := range names {
		tallies[name] = new(tally)
	}
	var other tally
	of := func(team string) *tally { return cmp.Or(tallies[team], &other) }
	for i := range c.Groups {
		of(c.TeamOfGroup(c.Groups[i].Name)).addGroup(&c.Groups[i])
	}
	for i := range c.Topics {
		of(c.TeamOfTopic(c.Topics[i].Name)).Topics++
	}
	for i := range c.Findings {
		affected := names
		if len(c.Findings[i].Groups) > 0 {
			affected = c.TeamsOfFinding(&c.Findings[i])
		}
		for _, name := range affected {
			of(name).addFinding(&c.Findings[i])
		}
	}

	var all []Team
	for _, name := range names {
		all = append(all, Team{name, tallies[name].totals()})
	}
	slices.SortStableFunc(all, func(a, b Team) int {
		return cmp.Or(cmp.Compare(b.Severity, a.Severity), cmp.Compare(b.Troubled, a.Troubled),
			cmp.Compare(b.Unknown, a.Unknown), cmp.Compare(b.Lag.Value, a.Lag.Value))
	})
	return all
}

func totalsOf(part *insight.Cluster) Totals {
	t := tally{Totals: Totals{Topics: len(part.Topics)}}
	for i := range part.Groups {
		t.addGroup(&part.Groups[i])
	}
	for i := range part.Findings {
		t.addFinding(&part.Findings[i])
	}
	return t.totals()
}

// tally adds up Totals.
type tally struct {
	Totals
	lag cluster.Sum[int64]
}

func (t *tally) addGroup(g *insight.Group) {
	t.Groups++
	switch {
	case g.Severity.NeedsAttention():
		t.Troubled++
		t.Severity = max(t.Severity, g.Severity)
	case g.Kind.Has(cluster.Offsets) && g.Verdict == insight.Unknown:
		t.Unknown++
	}
	if g.Kind.Has(cluster.Offsets) {
		t.lag.Add(g.Records)
	}
}

func (t *tally) addFinding(f *insight.Finding) {
	t.OpenFindings++
	t.Severity = max(t.Severity, f.Severity)
}

func (t *tally) totals() Totals {
	t.Lag = t.lag.Total("the sum over its groups", "the lag of some of its groups is unknown")
	return t.Totals
}

// Status is Good only where there are groups, each with a verdict.
func (s *Totals) Status() format.Status {
	switch {
	case s.Severity.NeedsAttention():
		return format.SeverityStatus(s.Severity)
	case s.Unknown > 0:
		return format.Unknown
	case s.Groups == 0:
		return format.Plain
	}
	return format.Good
}

// Teams says how many teams need attention.
func Teams(teams []Team) Answer {
	if len(teams) == 0 {
		return Answer{format.Plain, "No team is configured", "Connect Kubernetes, whose labels and namespaces name the teams, or list them in the config file. You can then filter every page by team."}
	}
	var troubled int
	var a Answer
	var unattributedTrouble bool
	for i := range teams {
		s := &teams[i]
		a.Status = max(a.Status, s.Status())
		switch {
		case s.Name == attribution.Unattributed:
			unattributedTrouble = s.Troubled > 0
			if s.Groups > 0 {
				a.Detail = format.Int(s.Groups) + format.Verb(s.Groups, " group belongs", " groups belong") + " to no team."
			}
		case s.Severity.NeedsAttention():
			troubled++
		}
	}
	switch {
	case troubled > 0:
		a.Text = format.Part(troubled, len(teams)-1, "team", "needs", "need") + " attention"
	case unattributedTrouble:
		a.Text = "Only groups that belong to no team need attention"
	default:
		a.Text = "No team is known to need attention"
	}
	return a
}

// NoneOfTeam is the answer for a list that is empty for the chosen team.
func NoneOfTeam(name, noun string) Answer {
	if name == attribution.Unattributed {
		return Answer{format.Plain, "No " + noun + " is unattributed", ""}
	}
	return Answer{format.Plain, name + " has no " + noun + "s", "Nothing matches the team's patterns in the config, or belongs to its pods."}
}
