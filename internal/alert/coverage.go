package alert

import (
	"slices"

	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Coverage is what a silence would cover now.
type Coverage struct {
	WholeCluster bool
	Groups       []string
	Unmatched    []string // its patterns that match none of Groups
	OpenAlerts   int
}

// Coverage previews a silence of groups, a team or the whole cluster.
func (t *Tracker) Coverage(c *insight.Cluster, s Silence) Coverage {
	coverage := Coverage{WholeCluster: s.Groups == "" && s.Team == ""}
	for i := range c.Groups {
		if name := c.Groups[i].Name; s.covers(alertOfGroup(c, name)) {
			coverage.Groups = append(coverage.Groups, name)
		}
	}
	for i := range t.Alerts {
		if a := &t.Alerts[i]; a.Open() && a.Ended.IsZero() && s.covers(a) {
			coverage.OpenAlerts++
		}
	}
	matchesNone := func(pattern string) bool {
		return !slices.ContainsFunc(coverage.Groups, func(g string) bool { return attribution.MatchesAny([]string{pattern}, shortName(g)) })
	}
	if s.Groups != "" && matchesNone(s.Groups) {
		for _, pattern := range s.patterns() {
			if matchesNone(pattern) {
				coverage.Unmatched = append(coverage.Unmatched, pattern)
			}
		}
	}
	return coverage
}
