package answer

import (
	"slices"

	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/team"
	"github.com/rackpulse/rackpulse/web/internal/owner"
	"github.com/rackpulse/rackpulse/web/internal/spell"
	"github.com/rackpulse/rackpulse/web/internal/tone"
)

// TeamTone is green only for a team that has groups, and a verdict on each.
func TeamTone(s *owner.Standing) tone.Tone {
	switch {
	case s.Severity.NeedsAttention():
		return tone.OfSeverity(s.Severity)
	case s.Unknown > 0:
		return tone.Unknown
	case s.Groups == 0:
		return tone.Plain
	}
	return tone.Good
}

// Teams says how many teams need attention.
func Teams(standings []owner.Standing) Answer {
	if len(standings) == 0 {
		return Answer{tone.Plain, "No team is configured", "List teams in the config file, with the groups, topics and clients of each. Every page can then show one team's part."}
	}
	var troubled int
	var a Answer
	var strays bool
	for i := range standings {
		s := &standings[i]
		a.Tone = max(a.Tone, TeamTone(s))
		switch {
		case s.Team == team.Unattributed:
			strays = s.Troubled > 0
			if s.Groups > 0 {
				a.Detail = spell.Int(s.Groups) + spell.Verb(s.Groups, " group belongs", " groups belong") + " to no team."
			}
		case s.Severity.NeedsAttention():
			troubled++
		}
	}
	switch {
	case troubled > 0:
		a.Text = spell.Part(troubled, len(standings)-1, "team", "needs", "need") + " attention"
	case strays:
		a.Text = "Only groups that belong to no team need attention"
	default:
		a.Text = "No team is known to need attention"
	}
	return a
}

// NoneOfTeam stands in for the answer of a list that is empty for the chosen team.
func NoneOfTeam(name, noun string) Answer {
	if name == team.Unattributed {
		return Answer{tone.Plain, "No " + noun + " is unattributed", ""}
	}
	return Answer{tone.Plain, name + " has no " + noun + "s", "None matches the team's patterns in the config."}
}

// TeamBatching is Batching for a cluster that may be narrowed to a team, which
// may well write to no topic.
func TeamBatching(c *insight.Cluster, name string) Headline {
	if name != "" && !slices.ContainsFunc(c.Topics, func(t insight.Topic) bool { return !t.Internal }) {
		return Headline{NoneOfTeam(name, "topic"), "No topics"}
	}
	return Batching(c)
}
