package verdict

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// rareCommits is the longest that a group whose rhythm is not known yet is
// assumed to go between commits, as a checkpointing job or a sink connector may.
const rareCommits = 15 * time.Minute

// noMembers reports a group that nobody is running.
func noMembers(c *Case) *insight.Diagnosis {
	if len(c.Membership.Members) > 0 || c.Backlog.SelfAssigned && !c.selfAssignedStopped() {
		return nil
	}
	d := diagnose(insight.NoMembers, insight.Notice, time.Time{}, "The group has no members.")
	if n := c.Backlog.Records; n.Value > 0 {
		d.Summary = "The group has no members, and a backlog of " + spell(n, records) + "."
	}
	if !c.Active {
		d.Facts = append(d.Facts, fact(cluster.Measured, "It has had no member and no progress since Rackpulse first saw it."))
		d.Advice = advice("If it is abandoned, delete it with kafka-consumer-groups.sh --delete. If it runs on a schedule, declare it under jobs in the config.")
		return d
	}

	d.Severity = c.byAge()
	d.Advice = advice("Start its consumers, or find out why they stopped. If it runs on a schedule, declare it under jobs in the config.")
	if n := len(c.Membership.Exits); n > 0 {
		last := &c.Membership.Exits[n-1]
		d.Since, d.Member, d.Host = last.At, last.Member, last.Host
		d.Facts = append(d.Facts, fact(cluster.Inferred, "The last member, %s, is gone: %s.", last.Member, last.Basis))
	} else if c.Backlog.SelfAssigned {
		d.Since = c.Backlog.AdvancedAt
		d.Facts = append(d.Facts, fact(cluster.Measured, "Its commits last moved %s ago.", c.ago(c.Backlog.AdvancedAt)))
	}
	return d
}

// selfAssignedStopped reports whether every commit with records to read has
// stood still for too long.
func (c *Case) selfAssignedStopped() bool {
	patience := c.Backlog.Patience
	if !c.Backlog.Learned {
		patience = max(patience, rareCommits)
	}
	var waiting bool
	for i := range c.Backlog.Partitions {
		if p := &c.Backlog.Partitions[i]; p.Commit.Known && p.Waiting >= patience && !p.OpenTransaction {
			waiting = true
		}
	}
	return waiting && c.Now.Sub(c.Backlog.AdvancedAt) >= patience
}

// jobBetweenTurns holds a declared job to its schedule and to nothing else.
func jobBetweenTurns(c *Case) *insight.Diagnosis {
	job, declared := c.Job.Get()
	if !declared || !c.Backlog.Records.Known() {
		return nil
	}
	every, rested := human.Duration(job.Every), c.Now.Sub(job.LastTurn)
	switch {
	case rested > job.Every+job.Every/4:
		d := diagnose(insight.Stalled, insight.Warning, job.LastTurn.Add(job.Every),
			"The job has missed its turn: it runs every %s, and has read nothing for %s.", every, c.ago(job.LastTurn))
		if len(c.Membership.Members) == 0 {
			d.Verdict = insight.NoMembers
		}
		d.Advice = advice("Check the job's scheduler and its last run.")
		return d
	case c.Now.Sub(c.Backlog.AdvancedAt) < worryingAge:
		return diagnose(insight.Healthy, insight.None, time.Time{}, "The job, which runs every %s, is taking its turn.", every)
	}
	return diagnose(insight.Idle, insight.None, time.Time{}, "The job, which runs every %s, is between turns.", every)
}
