package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/membership"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

const (
	// unlearnedPatience applies until a group has been seen to commit a few times.
	unlearnedPatience = 2 * time.Minute
	// turnPatience applies while a member works through old records elsewhere: a
	// consumer drains what it fetched of one partition before the next.
	turnPatience = 30 * time.Minute
)

// activity is what one member's partitions are doing.
type activity struct {
	moving bool // some commit has moved of late
	busy   bool // and that partition still has old records
}

// stalled reports a commit that has stood still, with records to read, for much
// longer than is usual in its group.
func stalled(c *Case) *insight.Diagnosis {
	if len(c.Membership.Members) == 0 && !c.Backlog.SelfAssigned {
		return nil
	}
	if !slices.ContainsFunc(c.Backlog.Partitions, func(p insight.Partition) bool { return p.Waiting > 0 }) {
		return nil
	}
	owners, rebalancing := c.activities(), !c.Membership.Churn.Underway.IsZero()
	var stuck []*insight.Partition
	for i := range c.Backlog.Partitions {
		p := &c.Backlog.Partitions[i]
		if p.Waiting == 0 || !p.Commit.Known || rebalancing && p.Owner == "" {
			continue
		}
		if c.waited(p) >= c.patienceFor(p, owners[p.Owner]) {
			stuck = append(stuck, p)
		}
	}
	if len(stuck) == 0 {
		return nil
	}

	slices.SortStableFunc(stuck, likeliestCauseFirst)
	p := stuck[0]
	m := c.member(p.Owner)
	d := diagnose(insight.Stalled, c.stallSeverity(p, m, owners[p.Owner]), c.Now.Add(-p.Waiting),
		"%s has been stuck at offset %d for %s, with %s to read.", p.Label(), p.Commit.Value, human.Duration(p.Waiting), spell(p.Lag, records))
	d.Partition, d.Offset = cluster.Some(p.TopicPartition), p.Commit
	if len(stuck) > 1 {
		d.Facts = append(d.Facts, alsoStuck(stuck[1:]))
	}
	if p.OpenTransaction {
		explainTransaction(d, p)
		return d
	}
	blame(d, m)
	c.explainStall(d, p, m, owners[p.Owner])
	return d
}

// likeliestCauseFirst puts the consumer's own trouble before a transaction's, and
// then the oldest unread record, which is the one that the rest queue behind.
func likeliestCauseFirst(a, b *insight.Partition) int {
	if a.OpenTransaction != b.OpenTransaction {
		if a.OpenTransaction {
			return 1
		}
		return -1
	}
	return cmp.Or(cmp.Compare(b.Waiting, a.Waiting), cmp.Compare(b.Behind.Value, a.Behind.Value))
}

func alsoStuck(partitions []*insight.Partition) insight.Fact {
	const listed = 3
	var places []string
	for _, p := range partitions[:min(len(partitions), listed)] {
		places = append(places, fmt.Sprintf("%s at offset %d", p.Label(), p.Commit.Value))
	}
	if more := len(partitions) - listed; more > 0 {
		places = append(places, fmt.Sprintf("and %d more", more))
	}
	return fact(cluster.Measured, "Also stuck: %s.", strings.Join(places, ", "))
}

func (c *Case) activities() map[string]activity {
	owners, patience := map[string]activity{}, c.Backlog.Patience
	for i := range c.Backlog.Partitions {
		p := &c.Backlog.Partitions[i]
		if !p.Commit.Known || p.Unsubscribed || p.Waiting >= patience/2 {
			continue
		}
		a := owners[p.Owner]
		m := c.member(p.Owner)
		a.moving = m == nil || m.LastCommit.Known() && m.LastCommit.Value < patience/2
		// A commit that kept up left nothing unread but what came after it.
		a.busy = a.busy || a.moving && p.Behind.Value-p.Waiting > c.Interval+membership.AutoCommitInterval
		owners[p.Owner] = a
	}
	return owners
}

// waited does not hold a new member to the time before it came.
func (c *Case) waited(p *insight.Partition) time.Duration {
	if m := c.member(p.Owner); m != nil && !m.Since.After(c.Now) {
		return min(p.Waiting, c.Now.Sub(m.Since))
	}
	return p.Waiting
}

func (c *Case) patienceFor(p *insight.Partition, owner activity) time.Duration {
	m, patience := c.member(p.Owner), c.Backlog.Patience
	if m != nil { // the group's habit fades while its topics are quiet, but a timer stays
		patience = max(patience, 2*m.CommitTimer)
	}
	switch {
	case owner.busy && !p.OpenTransaction:
		return max(patience, turnPatience)
	case c.Backlog.Learned, p.OpenTransaction, m != nil && m.RepeatsCommits && m.Polling:
		return patience
	case c.Backlog.SelfAssigned:
		return max(patience, rareCommits)
	}
	return max(patience, unlearnedPatience)
}

func (c *Case) stallSeverity(p *insight.Partition, m *membership.Member, owner activity) insight.Severity {
	certain := c.Backlog.Sure || c.Backlog.Learned && p.Waiting >= unlearnedPatience ||
		p.OpenTransaction || m != nil && m.RepeatsCommits || p.Behind.Value >= rareCommits
	// A member that is silent everywhere may be in one long poll, which is its
	// right, or dead, which its session timeout is about to show.
	mayBeWorking := m != nil && !owner.moving && !m.Polling && !p.OpenTransaction &&
		p.Waiting < min(max(m.Poll.Limit.Value/2, m.Heartbeat.Limit.Value), urgentAge)
	mayBeMarker := p.Lag.Value == 1 && p.Lag.Bound == cluster.AtMost
	if !certain || mayBeWorking || mayBeMarker {
		return insight.Notice
	}
	return max(insight.Warning, c.byAge())
}

// readsOnlyElsewhere reports whether the group moves, but in no partition of topic.
func (c *Case) readsOnlyElsewhere(topic string) bool {
	return c.Now.Sub(c.Backlog.AdvancedAt) < c.Backlog.Patience &&
		!slices.ContainsFunc(c.Backlog.Partitions, func(p insight.Partition) bool {
			return p.Topic == topic && p.Commit.Known && p.Waiting < c.Backlog.Patience
		})
}

func explainTransaction(d *insight.Diagnosis, p *insight.Partition) {
	d.Summary = fmt.Sprintf("A transaction left open at offset %d of %s has held the group back for %s.",
		p.Commit.Value+p.Markers, p.Label(), human.Duration(p.Waiting))
	d.Facts = append(d.Facts, fact(cluster.Measured,
		"The commit stands at the partition's last stable offset, past which read_committed consumers are given nothing. The consumer is not at fault."))
	d.Advice = advice(fmt.Sprintf("Find the producer with kafka-transactions.sh describe-producers --topic %s --partition %d, and have it commit or abort. "+
		"The broker aborts it by itself after the producer's transaction.timeout.ms.", p.Topic, p.Partition))
}

func (c *Case) explainStall(d *insight.Diagnosis, p *insight.Partition, m *membership.Member, owner activity) {
	if c.Backlog.Learned {
		d.Facts = append(d.Facts, fact(cluster.Inferred, "This group's commits normally move well within %s.", human.Duration(c.Backlog.Patience)))
	} else {
		d.Facts = append(d.Facts, fact(cluster.Unknown, "How often this group normally commits is not known yet."))
	}
	record := fmt.Sprintf("a record at or just after offset %d of %s", p.Commit.Value, p.Label())
	switch {
	case m == nil && c.Backlog.SelfAssigned && c.readsOnlyElsewhere(p.Topic):
		d.Severity = insight.Notice
		d.Advice = advice("It commits for other topics but not for " + p.Topic + ". If it has dropped that topic, remove the old commits with kafka-consumer-groups.sh --delete-offsets.")
	case m == nil && c.Backlog.SelfAssigned:
		d.Advice = advice("Look in the job's logs for " + record + " that it keeps retrying.")
	case m == nil:
		d.Facts = append(d.Facts, fact(cluster.Measured, "The partition is assigned to no member."))
		d.Advice = advice("Check that every member subscribes to the same topics, then restart one to force a rebalance.")
	case m.Flapping:
		d.Facts = append(d.Facts, fact(cluster.Measured, "Its owner, %s, keeps restarting.", m.Name))
		d.Advice = advice("Look in the logs of " + m.Name + " for " + record + " that kills it.")
	case owner.moving || m.Polling:
		d.Facts = append(d.Facts, fact(cluster.Inferred, "Its owner, %s, is still at work, so it has paused the partition or keeps retrying a record.", m.Name))
		d.Advice = advice("Look in the logs of " + m.Name + " for " + record + " that keeps failing, and send it to a dead-letter topic; or for a pause() with no resume().")
	default:
		d.Facts = append(d.Facts, fact(cluster.Inferred, "Its owner, %s, is still a member but commits nothing: its handler hangs, or keeps retrying a record.", m.Name))
		d.Advice = advice("Take a thread dump of " + m.Name + " to see what it waits for, and look in its logs for " + record + ".")
	}
}
