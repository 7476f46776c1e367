package findings

import (
	"fmt"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// unexplained lists the groups that are in trouble or unobserved and in no finding yet, by name.
type unexplained []*insight.Group

// take removes the groups that belong, and returns their names.
func (groups *unexplained) take(belongs func(*insight.Group) bool) []string {
	var names []string
	*groups = slices.DeleteFunc(*groups, func(g *insight.Group) bool {
		taken := belongs(g)
		if taken {
			names = append(names, g.Name)
		}
		return taken
	})
	return names
}

// commonCauses returns a finding for each common cause that can be seen in this cycle.
func (cy *cycle) commonCauses() []insight.Finding {
	var troubled unexplained
	for i := range cy.Groups {
		g := &cy.Groups[i]
		if g.Sink.Failed() && !unobserved(g) { // it stays FAILED when any common cause is over
			continue
		}
		if cy.inTrouble(g) || unobserved(g) || disturbed(g) {
			troubled = append(troubled, g)
		}
	}

	var found []insight.Finding
	for i := range cy.Brokers {
		b := &cy.Brokers[i]
		if since, down := cy.DownSince[b.ID]; down {
			affected := troubled.take(func(g *insight.Group) bool { return cy.affectedBy(b.ID, since, g) })
			found = append(found, brokerDown(b, since, affected, cy.Cluster))
		}
	}
	troubled.take(func(g *insight.Group) bool { return !cy.inTrouble(g) })
	found = append(found, cy.failedNodes(&troubled)...)
	found = append(found, openTransactions(&troubled)...)
	return append(found, cy.sharedCoordinators(&troubled)...)
}

// affectedBy reports whether a broker that went down at since explains a group's trouble.
func (cy *cycle) affectedBy(broker int32, since time.Time, g *insight.Group) bool {
	f := cy.holders[g.Name]
	troubleCameFirst := f != nil && f.Cause != insight.BrokerDown && f.Opened.Before(since)
	if troubleCameFirst || podFailed(g) || !g.Verdict.Traits().ClearsAfterOutage {
		return false
	}
	if former, failedOver := cy.FormerCoordinators[g.Name]; g.Coordinator == cluster.Some(broker) || failedOver && former == broker {
		return true
	}
	coincides := g.Since.Sub(since).Abs() <= thresholds.RelatedOnsets && cy.At.Sub(since) <= thresholds.Failover
	return slices.ContainsFunc(g.AllPartitions(), func(p insight.Partition) bool {
		topic := cy.Topic(p.Topic)
		return !p.Unsubscribed && (coincides || !p.End.Known) && slices.Contains(topic.Partitions[p.Partition].Replicas, broker)
	})
}

// podFailed reports whether Kubernetes says that a group's trouble comes from a pod's memory or
// node. Any other exit may be the application's answer to an outage of Kafka.
func podFailed(g *insight.Group) bool {
	return g.Stop != nil && !g.Stop.Reason.Planned() && g.Stop.Reason != insight.Exited
}

func brokerDown(b *insight.Broker, since time.Time, affected []string, c *insight.Cluster) insight.Finding {
	title := fmt.Sprintf("Broker %d", b.ID)
	d := insight.Diagnosis{
		Severity: insight.Warning, Since: since, Host: b.Address,
		Summary: fmt.Sprintf("%s is down, and %s affected.", title, countIs(len(affected), "group")),
		Facts: []insight.Fact{
			{Text: title + ": " + b.Failure, Evidence: cluster.Measured},
			{Text: fmt.Sprintf("It holds %s.", human.Count(b.Replicas, "replica")), Evidence: cluster.Measured},
		},
		Advice: []insight.Advice{{Text: "Bring the broker back, or move its replicas if it is gone for good. Groups recover by themselves once their partitions have leaders."}},
	}
	if len(affected) == 0 {
		d.Summary = title + " is down. No group is affected."
	}

	for _, name := range affected {
		d.Severity = max(d.Severity, c.Group(name).Severity)
	}

	var offline int
	for i := range c.Topics {
		for j := range c.Topics[i].Partitions {
			if p := &c.Topics[i].Partitions[j]; !p.Leader.Known && slices.Contains(p.Replicas, b.ID) {
				offline++
			}
		}
	}
	if offline > 0 {
		d.Severity = insight.Critical
		d.Facts = append(d.Facts, insight.Fact{Text: countIs(offline, "partition") + " offline without it.", Evidence: cluster.Measured})
	}
	return insight.Finding{Cause: insight.BrokerDown, Title: title, Diagnosis: d, Groups: affected, Broker: cluster.Some(b.ID)}
}

// openTransactions makes one finding of all groups that wait on one topic's
// transactions.
func openTransactions(troubled *unexplained) []insight.Finding {
	var found []insight.Finding
	for {
		i := slices.IndexFunc(*troubled, func(g *insight.Group) bool { return blockedOn(g) != "" })
		if i < 0 {
			return found
		}
		first := (*troubled)[i]
		topic := blockedOn(first)
		f := insight.Finding{Cause: insight.OpenTransaction, Title: "Open transaction on " + topic, Diagnosis: first.Diagnosis}
		f.Verdict, f.Severity = "", max(f.Severity, insight.Warning)
		f.Groups = troubled.take(func(g *insight.Group) bool { return blockedOn(g) == topic })
		found = append(found, f)
	}
}

// blockedOn returns the topic whose open transaction is a group's trouble, if one is.
func blockedOn(g *insight.Group) string {
	at := g.Partition
	if g.Verdict == insight.Stalled && slices.ContainsFunc(g.AllPartitions(), func(p insight.Partition) bool {
		return p.OpenTransaction && at == cluster.Some(p.TopicPartition)
	}) {
		return at.Value.Topic
	}
	return ""
}

// sharedCoordinators blames a broker when most of the groups that it coordinates get
// into trouble at once, and few others do.
func (cy *cycle) sharedCoordinators(troubled *unexplained) []insight.Finding {
	c := cy.Cluster
	running := map[int32]int{}
	for i := range c.Groups {
		if g := &c.Groups[i]; g.MemberCount.Value > 0 || g.Severity.NeedsAttention() {
			running[g.Coordinator.Value]++
		}
	}

	severalCoordinators := len(running) > 1
	var found []insight.Finding
	for i := range c.Brokers {
		id := c.Brokers[i].ID
		shares := func(g *insight.Group) bool {
			return g.Verdict.Traits().CoordinatorCanCause && g.Coordinator == cluster.Some(id) && !cy.hasOtherCause(g)
		}
		var onsets []time.Time
		var elsewhere int
		for _, g := range *troubled {
			if shares(g) {
				onsets = append(onsets, g.Since)
			} else if g.Verdict.Traits().CoordinatorCanCause {
				elsewhere++
			}
		}
		n := len(onsets)
		if n < thresholds.CoordinatorGroups || float64(n) <= thresholds.CoordinatorShare*float64(running[id]) ||
			n <= thresholds.CoordinatorMargin*elsewhere || !severalCoordinators {
			continue
		}
		since := slices.MinFunc(onsets, time.Time.Compare)
		if slices.MaxFunc(onsets, time.Time.Compare).Sub(since) > thresholds.RelatedOnsets {
			continue
		}
		found = append(found, insight.Finding{
			Cause: insight.SharedCoordinator, Title: fmt.Sprintf("Coordinator on broker %d", id),
			Broker: cluster.Some(id), Groups: troubled.take(shares),
			Diagnosis: insight.Diagnosis{
				Severity: insight.Critical, Since: since, Host: c.Brokers[i].Address,
				Summary: fmt.Sprintf("%d of the %d running groups that broker %d coordinates got into trouble together.", n, running[id], id),
				Facts: []insight.Fact{{
					Text:     fmt.Sprintf("On the other brokers, %s in such trouble, so the coordinator is the likely cause.", countIs(elsewhere, "group")),
					Evidence: cluster.Inferred,
				}},
				Advice: []insight.Advice{{Text: fmt.Sprintf(
					"Check broker %d for long pauses, a full request queue or a slow disk. To move its groups to another coordinator, move the leadership of its __consumer_offsets partitions.", id)}},
			},
		})
	}
	return found
}

// hasOtherCause reports whether a group's trouble is known to come from somewhere other than
// its present coordinator.
func (cy *cycle) hasOtherCause(g *insight.Group) bool {
	if former, failedOver := cy.FormerCoordinators[g.Name]; failedOver && former != g.Coordinator.Value {
		return true
	}
	if podFailed(g) {
		return true
	}
	f := cy.holders[g.Name]
	if f != nil && f.Cause == insight.GroupCause { // the coordinator would have been named by now
		return cy.At.Sub(f.Opened) > thresholds.RelatedOnsets
	}
	return f != nil && f.Cause != insight.SharedCoordinator
}

func countIs(n int, noun string) string {
	if n == 1 {
		return "1 " + noun + " is"
	}
	return human.Count(n, noun) + " are"
}
