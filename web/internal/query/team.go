package query

import (
	"slices"
	"strings"

	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// ChooseTeam returns the team that a URL names, as the config spells it. Blank text
// chooses no team, which stands for all of them.
func ChooseTeam(c *insight.Cluster, text string) (name string, ok bool) {
	text = strings.TrimSpace(text)
	choices := append(c.TeamNames(), attribution.Unattributed, "")
	if slices.Contains(choices, text) {
		return text, true
	}
	if i := slices.IndexFunc(choices, func(name string) bool { return strings.EqualFold(name, text) }); i >= 0 {
		return choices[i], true
	}
	return "", false
}

// TeamChoices says what ChooseTeam accepts, to follow "must be".
func TeamChoices(c *insight.Cluster) string {
	if len(c.Teams) == 0 {
		return "left out, as no team is configured"
	}
	return "one of " + strings.Join(c.TeamNames(), ", ")
}
