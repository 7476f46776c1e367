package summary

import (
	"slices"

	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/format"
)

// TeamTone is green only for a team that has groups, and a verdict on each.
func TeamTone(s *Team) format.Status {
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
func Teams(standings []Team) Answer {
	if len(standings) == 0 {
		return Answer{format.Plain, "No team is configured", "List teams in the config file, with the groups, topics and clients of each. Every page can then show one team's part."}
	}
	var troubled int
	var a Answer
	var strays bool
	for i := range standings {
		s := &standings[i]
		a.Status = max(a.Status, TeamTone(s))
		switch {
		case s.Team == attribution.Unattributed:
			strays = s.Troubled > 0
			if s.Groups > 0 {
				a.Detail = format.Int(s.Groups) + format.Verb(s.Groups, " group belongs", " groups belong") + " to no team."
			}
		case s.Severity.NeedsAttention():
			troubled++
		}
	}
	switch {
	case troubled > 0:
		a.Text = format.Part(troubled, len(standings)-1, "team", "needs", "need") + " attention"
	case strays:
		a.Text = "Only groups that belong to no team need attention"
	default:
		a.Text = "No team is known to need attention"
	}
	return a
}

// NoneOfTeam stands in for the answer of a list that is empty for the chosen team.
func NoneOfTeam(name, noun string) Answer {
	if name == attribution.Unattributed {
		return Answer{format.Plain, "No " + noun + " is unattributed", ""}
	}
	return Answer{format.Plain, name + " has no " + noun + "s", "None matches the team's patterns in the config."}
}

// TeamBatching is Batching for a cluster that may be narrowed to a team, which
// may well write to no topic.
func TeamBatching(c *insight.Cluster, name string) Headline {
	if name != "" && !slices.ContainsFunc(c.Topics, func(t insight.Topic) bool { return !t.Internal }) {
		return Headline{NoneOfTeam(name, "topic"), "No topics"}
	}
	return Batching(c)
}
