package analysis

import (
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/jobs"
	"github.com/rackpulse/rackpulse/internal/analysis/pods"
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

// schedule is when a job runs, and how that is known.
type schedule struct {
	jobs.Schedule
	every cluster.Figure[time.Duration]
	// These are set if a CronJob declares it.
	cronJob pods.Workload
	text    string
}

func periodic(every cluster.Figure[time.Duration]) schedule {
	return schedule{Schedule: jobs.Period(every.Value), every: every}
}

// parsedCron saves reading a CronJob's schedule and time zone in every cycle.
type parsedCron struct {
	spec cluster.Workload
	schedule
}

// schedule returns the one in the config, or else its CronJob's, or else the learned one. It
// is zero for a group that is no job, or whose CronJob is suspended or deleted.
func (g *group) schedule(name string, c *cycle) schedule {
	if job, declared := c.settings.job(name); declared {
		return periodic(cluster.Measure(job.Every, "declared under jobs in the config"))
	}
	if len(g.Workloads) == 1 {
		if spec := g.Pods.Spec(g.Workloads[0]); spec.Schedule != "" {
			if g.cron == nil || spec != g.cron.spec {
				g.cron = &parsedCron{spec, cronSchedule(g.Workloads[0], &spec, c.tick.Now)}
			}
			return g.cron.schedule
		}
	}
	if every, learned := g.Runs.Period(); learned {
		return periodic(cluster.Infer(every, cluster.Exact, "learned from three evenly spaced runs in a row, each of which caught up"))
	}
	return schedule{}
}

// cronSchedule returns zero for a CronJob that will not run.
func cronSchedule(cronJob pods.Workload, spec *cluster.Workload, now time.Time) schedule {
	parsed, err := jobs.ParseCron(spec.Schedule, spec.TimeZone)
	if err != nil || spec.Suspended || !spec.Deleted.IsZero() || parsed.Next(now).IsZero() {
		return schedule{}
	}
	text := spec.Schedule
	if spec.TimeZone != "" {
		text += " (" + spec.TimeZone + ")"
	}
	return schedule{parsed, cluster.Measure(jobs.ShortestGap(parsed, now), "the schedule of "+cronJob.String()), cronJob, text}
}

// isJob reports whether the group is known to run on a schedule.
func (g *group) isJob(name string, c *cycle) bool { return g.schedule(name, c).every.Known() }

// followJob sets the group's Job. Call it once in has its backlog, members and visibility.
func (g *group) followJob(in *verdict.Input, c *cycle) {
	b := &in.Backlog
	nothingToRead := !b.HasBacklog || b.MayBeOneShort && b.Records.Value <= int64(b.PartitionCount)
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
	s := g.schedule(in.Group.Name, c)
	if s.every.Known() {
		in.Schedule, in.CronJob = s.Schedule, s.cronJob
		in.Group.Job = cluster.Some(insight.Job{Every: s.every, LastRun: g.LastTurn, Due: s.Next(g.LastTurn), Schedule: s.text})
	}
}
