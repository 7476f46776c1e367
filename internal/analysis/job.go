package analysis

import (
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/jobs"
	"github.com/rackpulse/rackpulse/internal/analysis/verdict"
	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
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

// period returns the group's declared period, or else its learned one.
func (g *group) period(name string, c *cycle) cluster.Figure[time.Duration] {
	if job, declared := c.settings.job(name); declared {
		return cluster.Measure(job.Every, "declared under jobs in the config")
	}
	if every, learned := g.Runs.Period(); learned {
		return cluster.Infer(every, cluster.Exact, "learned from three runs in a row, evenly spaced, that each caught up")
	}
	return cluster.Figure[time.Duration]{}
}

// isJob reports whether the group is known to run on a schedule.
func (g *group) isJob(name string, c *cycle) bool { return g.period(name, c).Known() }

// followJob sets the group's Job. Call it once in has its backlog, members and visibility.
func (g *group) followJob(in *verdict.Input, c *cycle) {
	b := &in.Backlog
	nothingToRead := !b.HasBacklog || b.MayBeOneShort && b.Records.Value <= int64(len(b.Partitions))
	if b.AdvancedAt.Equal(c.tick.Now) || b.Records.Known() && nothingToRead {
		g.LastTurn = c.tick.Now
	}
	// In a group that has never had a member, each commit would look like a run.
	joins := g.ProtocolType != "" && !in.Group.FromMetrics.Members
	if joins && in.Visibility != insight.Unobserved {
		g.Runs.Observe(jobs.Input{
			Now: c.tick.Now, Interval: c.tick.Interval, Backlog: &in.Backlog, Membership: &in.Membership, TimedCommits: in.Group.Resolution == 0,
		})
	}
	if every := g.period(in.Group.Name, c); every.Known() {
		in.Group.Job = cluster.Some(insight.Job{Every: every, LastRun: g.LastTurn})
	}
}
