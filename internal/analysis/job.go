package analysis

import (
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/verdict"
	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// Job declares that the groups which match a pattern read their topics once Every, and
// are stopped in between.
type Job struct {
	Group string // a pattern, as in attribution.Team
	Every time.Duration
}

// job returns the first job whose pattern matches the group.
func (s *Settings) job(group string) (Job, bool) {
	i := slices.IndexFunc(s.Jobs, func(j Job) bool { return attribution.MatchesAny([]string{j.Group}, group) })
	if i < 0 {
		return Job{}, false
	}
	return s.Jobs[i], true
}

// isJob reports whether the group is known to run on a schedule.
func (g *group) isJob(name string, c *cycle) bool {
	_, declared := c.settings.job(name)
	return declared
}

// followJob sets in.Job. Call it once in has the group's backlog, members and visibility.
func (g *group) followJob(in *verdict.Input, c *cycle) {
	if b := &in.Backlog; b.AdvancedAt.Equal(c.tick.Now) || b.Records.Known() && b.Records.Value == 0 {
		g.LastTurn = c.tick.Now
	}
	if job, declared := c.settings.job(in.Group.Name); declared {
		in.Job = cluster.Some(verdict.Job{Every: job.Every, LastRun: g.LastTurn})
	}
}
