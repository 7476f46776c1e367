package verdict

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Unseen is the diagnosis of a group that cannot be judged, for that reason.
func Unseen(reason string) insight.Diagnosis {
	return insight.Diagnosis{Verdict: insight.Unknown, Summary: reason}
}

// cannotTell keeps a group from being called healthy without evidence.
func cannotTell(c *Case) *insight.Diagnosis {
	b := &c.Backlog
	for i := range b.Partitions {
		p := &b.Partitions[i]
		if !p.Commit.Known && p.Owner != "" && b.Records.Known() && p.Waiting >= max(b.Patience, urgentAge) {
			d := diagnose(insight.Unknown, insight.Notice, c.Now.Add(-p.Waiting),
				"%s has been growing for %s with no commit, though the group commits elsewhere.", p.Label(), human.Duration(p.Waiting))
			d.Partition = cluster.Some(p.TopicPartition)
			blame(d, c.member(p.Owner))
			d.Advice = advice("Check that " + p.Owner + " has not paused it, and is not stuck on its first record.")
			return d
		}
		if p.BeyondEnd {
			d := diagnose(insight.Unknown, insight.Notice, time.Time{},
				"The commit for %s is offset %d, past the end of the log at %d.", p.Label(), p.Commit.Value, p.End.Value)
			d.Partition, d.Offset = cluster.Some(p.TopicPartition), p.Commit
			d.Advice = advice("Stop the group and reset that offset. Left alone, it falls back on auto.offset.reset, or skips records once the log has grown that far.")
			return d
		}
	}

	switch {
	case b.Incomplete:
		return diagnose(insight.Unknown, insight.None, time.Time{}, "Some of the group's partitions cannot be read, so its lag is not known.")
	case !b.Records.Known() && (!b.Empty || len(b.Partitions) == 0):
		return diagnose(insight.Unknown, insight.Notice, time.Time{}, "The group has committed nothing, so its progress cannot be seen.")
	case b.Records.Value > 0 && b.AdvancedAt.IsZero() && (!b.Behind.Known() || b.Behind.Bound == cluster.AtLeast || b.Behind.Value >= b.Patience):
		return diagnose(insight.Unknown, insight.None, time.Time{}, "The group has a backlog of %s, and has not been seen to move yet.", spell(b.Records, records))
	}
	return nil
}

func idle(c *Case) *insight.Diagnosis {
	b := &c.Backlog
	if b.Records.Value > 0 || b.Records.Known() && (!b.ProduceRate.Known() || b.ProduceRate.Value > 0 || b.ConsumeRate.Value > 0) {
		return nil
	}
	return diagnose(insight.Idle, insight.None, time.Time{}, "The group has nothing to read.")
}

func healthy(c *Case) *insight.Diagnosis {
	b := &c.Backlog
	d := diagnose(insight.Healthy, insight.None, time.Time{}, "The group is caught up.")
	switch {
	case b.Records.Value == 0:
	case b.CatchUp.Value > 0:
		d.Summary = "The group is " + spell(b.Records, records) + " behind, and should catch up in " + human.Duration(b.CatchUp.Value) + "."
	case b.CatchUp.Known():
		d.Summary = "The group is keeping up, " + spell(b.Records, records) + " behind."
	case b.ConsumeRate.Value == 0:
		d.Summary = "The group is " + spell(b.Records, records) + " behind, and its next commit is not overdue."
	default:
		d.Summary = "The group is reading, " + spell(b.Records, records) + " behind."
	}
	return d
}
