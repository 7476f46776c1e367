package verdict

import (
	"fmt"
	"math"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/membership"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// losingData reports records that were deleted before the group read them.
func losingData(c *Case) *insight.Diagnosis {
	loss := c.Backlog.Loss
	if loss.At.IsZero() || c.Now.Sub(loss.At) > afterglow {
		return nil
	}
	d := diagnose(insight.LosingData, insight.Critical, time.Time{},
		"Kafka deleted %s before the group read them, most in %s.", records(loss.Records), loss.Partition.Label())
	d.Partition = cluster.Some(loss.Partition)
	d.Facts = append(d.Facts, fact(cluster.Measured, "Its commit lay before the start of the log."))
	if !c.Active {
		d.Severity = insight.Notice
		d.Facts = append(d.Facts, fact(cluster.Measured, "It has had no member and no progress since Rackpulse first saw it, so it may be abandoned."))
	}
	var m *membership.Member
	if len(c.Membership.Members) > 0 {
		m = &c.Membership.Members[0]
	}
	d.Advice = append(advice("Raise retention.ms or retention.bytes on "+loss.Partition.Topic+" until the group has caught up."), resetAdvice(m))
	return d
}

// resetWhileStopped lets a reset explain a backlog before the consumers are back.
func resetWhileStopped(c *Case) *insight.Diagnosis {
	if len(c.Membership.Members) > 0 || c.Now.Sub(c.Backlog.Rewind.At) > urgentAge {
		return nil
	}
	return rewound(c)
}

// rewound reports commits that moved backwards, until they are back where they were.
func rewound(c *Case) *insight.Diagnosis {
	rewind := c.Backlog.Rewind
	if rewind.At.IsZero() || rewind.Remaining == 0 && c.Now.Sub(rewind.At) > worryingAge {
		return nil
	}
	d := diagnose(insight.Rewound, insight.Notice, rewind.At, "The group's offsets were moved back by %s; %s still to read again.",
		records(rewind.Records), human.Int(rewind.Remaining))
	if rewind.Remaining > 0 && c.Backlog.Behind.Value >= worryingAge {
		d.Severity = insight.Warning
	}
	d.Advice = advice("If nobody reset the offsets on purpose, look for a seek() in the application, or an offset out of range with auto.offset.reset=earliest. " +
		"The records will be handled twice.")
	return d
}

// fallingBehind reports a group that reads, but slower than its topics grow.
func fallingBehind(c *Case) *insight.Diagnosis {
	b := &c.Backlog
	if !b.Outpaced || b.ConsumeRate.Value == 0 {
		return nil
	}
	// A commit that has only just stopped is a stall in the making. It is no reason
	// to call a group healthy that was already falling behind.
	if spot, ok := c.Group.Hotspot.Get(); ok && c.Previous != insight.FallingBehind && c.stopping(spot) {
		return nil
	}
	d := diagnose(insight.FallingBehind, min(c.byAge(), insight.Warning), c.Now.Add(-b.Behind.Value),
		"Records arrive at %s a second and are read at %s, so the group is %s behind and losing ground.",
		human.Number(b.ProduceRate.Value), human.Number(b.ConsumeRate.Value), spell(b.Behind, human.Duration))
	if b.ConsumeRate.Value >= b.ProduceRate.Value {
		d.Summary = "The group has fallen " + spell(b.Behind, human.Duration) + " behind. It has stopped losing ground, but is not clearly catching up yet."
	}

	spot, partitions := c.Group.Hotspot.Value, len(b.Partitions)
	const most = 0.6
	switch m := c.member(spot.Member); {
	case partitions > 2 && spot.PartitionShare >= most && m != nil && m.Partitions == 1:
		blame(d, m)
		d.Partition = cluster.Some(spot.Partition)
		d.Facts = append(d.Facts, fact(cluster.Measured, "%s alone holds %s of the backlog.", spot.Partition.Label(), human.Percent(spot.PartitionShare)))
		d.Advice = advice("More consumers will not help, as one member reads each partition. Look for a hot key in " + spot.Partition.Label() + ", or a slow host under " + m.Name + ".")
	case len(c.Membership.Members) > 2 && spot.MemberShare >= most && m != nil:
		blame(d, m)
		d.Facts = append(d.Facts, fact(cluster.Measured, "%s holds %s of the backlog.", m.Name, human.Percent(spot.MemberShare)))
		d.Advice = advice("The others keep up, so compare " + m.Name + " with them: its host, and the traffic on its partitions.")
	default:
		d.Advice = advice(c.scalingAdvice())
	}
	return d
}

// aboutToLose reports a running group whose oldest unread record is nearer to its
// deletion than to its writing, whatever the trend.
func aboutToLose(c *Case) *insight.Diagnosis {
	left, limited := c.Backlog.UntilLoss.Get()
	behind := c.Backlog.Behind.Value
	if !limited || left >= min(ImminentLoss, behind) || behind < worryingAge || c.recoversWithin(left) || c.Backlog.ConsumeRate.Value == 0 {
		return nil
	}
	if c.Backlog.Incomplete && c.Backlog.ConsumeRate.Value > c.Backlog.ProduceRate.Value {
		return nil // it gains on what can be read, though when it will catch up is unknown
	}
	d := diagnose(insight.FallingBehind, insight.Critical, time.Time{},
		"The group is %s behind, and retention may delete unread records in %s.", human.Duration(behind), human.Duration(left))
	d.Advice = append(advice("Raise the topic's retention now, to buy time."), advice(c.scalingAdvice())...)
	return d
}

// stopping reports whether the backlog grows because its owner's commits have
// ceased, rather than because they are slow.
func (c *Case) stopping(spot insight.Hotspot) bool {
	for i := range c.Backlog.Partitions {
		if p := &c.Backlog.Partitions[i]; p.TopicPartition == spot.Partition {
			return p.Waiting >= c.Backlog.Patience/3 && !c.activities()[p.Owner].busy
		}
	}
	return false
}

func (c *Case) scalingAdvice() string {
	members, spare := len(c.Membership.Members), c.Group.SpareConsumers.Value
	const headroom = 1.1 // to catch up, and not only keep pace
	shortfall := max(c.Backlog.ProduceRate.Value/c.Backlog.ConsumeRate.Value, headroom)
	needed := max(int(math.Ceil(float64(members)*shortfall))-members, 1)
	switch {
	case members == 0:
		return fmt.Sprintf("The job must read %s times as fast to keep up: raise its parallelism or speed up its work.", human.Number(shortfall))
	case needed <= spare:
		return fmt.Sprintf("Add at least %s; up to %d more would each get a partition.", human.Count(needed, "consumer"), spare)
	case spare > 0:
		return fmt.Sprintf("Keeping up takes %s more, but only %d would get a partition. Add those, and add partitions or speed up the handler.",
			human.Count(needed, "consumer"), spare)
	}
	return fmt.Sprintf("More consumers would get no partition. Make the handler %s times as fast, or add partitions and then consumers.", human.Number(shortfall))
}
