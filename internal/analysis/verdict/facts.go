package verdict

import (
	"slices"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

var boundWords = [...]string{cluster.Exact: "", cluster.AtMost: "at most ", cluster.AtLeast: "at least "}

// spell writes a known figure with its bound.
func spell[T any](f cluster.Figure[T], unit func(T) string) string {
	return boundWords[f.Bound] + unit(f.Value)
}

func records(n int64) string { return human.Count(n, "record") }

// backlogFacts say how bad it is, and whether it will mend in time.
func (c *Case) backlogFacts() []insight.Fact {
	b := &c.Backlog
	if b.Records.Value == 0 {
		return nil
	}
	facts := []insight.Fact{fact(b.Records.Evidence, "The backlog is %s.", spell(b.Records, records))}
	if b.Behind.Known() {
		facts[0] = fact(min(b.Records.Evidence, b.Behind.Evidence), "The backlog is %s, the oldest written %s ago.",
			spell(b.Records, records), spell(b.Behind, human.Duration))
	}
	if b.CatchUp.Value > 0 {
		facts = append(facts, fact(cluster.Inferred, "At this pace it catches up in %s.", human.Duration(b.CatchUp.Value)))
	}
	if b.UntilLoss.Known() && b.Expired.Value == 0 && !c.recoversWithin(b.UntilLoss.Value) {
		facts = append(facts, fact(cluster.Inferred, "Retention leaves %s before unread records are deleted.", spell(b.UntilLoss, human.Duration)))
	}
	return facts
}

// asides are things that explain the figures, whatever the verdict.
func (c *Case) asides() []insight.Fact {
	var uncommitted int
	var unsubscribed []string
	for i := range c.Backlog.Partitions {
		switch p := &c.Backlog.Partitions[i]; {
		case p.Unsubscribed:
			unsubscribed = append(unsubscribed, p.Topic)
		case !p.Commit.Known:
			uncommitted++
		}
	}

	var facts []insight.Fact
	if c.Backlog.SelfAssigned {
		facts = append(facts, fact(cluster.Inferred, "It commits without members, as Flink, Spark and other users of assign() do."))
	}
	if uncommitted > 0 && c.Backlog.Records.Known() {
		facts = append(facts, fact(cluster.Measured, "The sums leave out %s with no commit.", human.Count(uncommitted, "partition")))
	}
	for _, topic := range slices.Compact(unsubscribed) {
		facts = append(facts, fact(cluster.Measured, "It has commits for %s but no longer subscribes to it, so that lag is not counted.", topic))
	}
	return facts
}
