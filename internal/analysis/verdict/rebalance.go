package verdict

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/membership"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

const (
	// An ordinary rebalance takes a heartbeat or two.
	ordinaryRebalance = 10 * time.Second
	longRebalance     = 30 * time.Second
)

// heldRebalance reports a rebalance that is waiting for a member.
func heldRebalance(c *Case) *insight.Diagnosis {
	churn := &c.Membership.Churn
	running := c.Now.Sub(churn.Underway)
	if churn.Underway.IsZero() || running < ordinaryRebalance {
		return nil
	}
	d := diagnose(insight.Rebalancing, insight.Notice, churn.Underway, "The group has been rebalancing for %s.", c.ago(churn.Underway))
	if running >= longRebalance {
		d.Severity = max(insight.Warning, c.byAge())
	}

	m := c.member(churn.HeldUpBy)
	if m == nil {
		d.Advice = advice("Look for a member that is not polling: a rebalance waits for each one, up to its poll limit. Client metrics would name it.")
		return d
	}
	d.Summary = "The group has been rebalancing for " + c.ago(churn.Underway) + ", held up by " + m.Name + "."
	blame(d, m)
	if m.Revoking {
		d.Facts = append(d.Facts, fact(cluster.Measured, "It has not given up the partitions that the coordinator asked for."))
	} else {
		d.Facts = append(d.Facts, fact(cluster.Inferred, "Of the members that were there before, it has gone longest without a sign of polling."))
	}
	d.Advice = advice("Take a thread dump of " + m.Name + ", or restart it. The rebalance ends when it polls again or times out.")
	return d
}

// rebalanceStorm reports many rebalances in a row as one incident.
func rebalanceStorm(c *Case) *insight.Diagnosis {
	churn := &c.Membership.Churn
	if !churn.Storm() || c.Job.Known {
		return nil
	}
	d := diagnose(insight.Rebalancing, insight.Notice, churn.Began, "%s in %s: %d joined and %d left.",
		human.Count(max(churn.Rounds, 1), "rebalance"), c.ago(churn.Began), churn.Joins, churn.Leaves)
	if c.eager() {
		const costly = 5 // more than one process's restart
		if max(churn.Rounds, churn.Leaves) >= costly {
			d.Severity = insight.Warning
		}
		d.Facts = append(d.Facts, fact(cluster.Measured, "Its rebalances are eager: every member stops reading in each one."))
	}
	if churn.TimeLost > 0 {
		d.Facts = append(d.Facts, fact(cluster.Inferred, "At least %s was spent rebalancing.", human.Duration(churn.TimeLost)))
	}

	var sample *membership.Member
	if len(c.Membership.Members) > 0 {
		sample = &c.Membership.Members[0]
	}
	for i := range c.Membership.Exits {
		if exit := &c.Membership.Exits[i]; !exit.At.Before(churn.Began) {
			sample = &exit.Last
			if exit.Flapping {
				d.Severity = insight.Warning
				blame(d, sample)
			}
		}
	}
	if d.Member != "" {
		d.Facts = append(d.Facts, fact(cluster.Measured, "%s keeps leaving and coming back.", d.Member))
		d.Advice = advice("Find out why " + d.Member + " keeps restarting: its logs, and its supervisor's.")
	}
	if sample != nil && !c.streams() { // Streams picks its own assignor and protocol
		d.Advice = append(d.Advice, churnAdvice(sample, c.eager())...)
	}
	return d
}

func briefRebalance(c *Case) *insight.Diagnosis {
	if underway := c.Membership.Churn.Underway; !underway.IsZero() {
		return diagnose(insight.Rebalancing, insight.Notice, underway, "The group is rebalancing, which should take a few seconds.")
	}
	return nil
}

// eager reports whether members give up all their partitions at each rebalance.
func (c *Case) eager() bool {
	return c.Group.Type == cluster.ClassicGroup && c.Group.Assignor != "cooperative-sticky" && !c.streams()
}

func (c *Case) streams() bool { return c.Group.Assignor == "stream" }
