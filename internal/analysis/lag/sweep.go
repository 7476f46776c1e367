package lag

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// partitionScan gathers one pass over a group's partitions.
type partitionScan struct {
	tick     timeseries.Tick
	patience time.Duration

	partitions []insight.Partition
	lag        insight.Lag
	// counted partitions are in the sums; unreadable ones should have been.
	counted, unreadable int
	empty               bool
	lost                int64
	mostLost            insight.Partition
	configMissing       bool

	moved             totals
	rewound, toReplay int64
	// longestWait is the longest standstill that ended in this cycle, and
	// longestCatchUp the longest of those that left little unread.
	longestWait, longestCatchUp time.Duration
	// nimble is set when some commit advanced in this cycle and the last.
	nimble bool
	// ordinary is set when some commit advanced after a wait that can be a habit.
	ordinary bool
}

func (s *partitionScan) visit(at position, c *cursor, subscribed bool) {
	s.partitions = append(s.partitions, insight.Partition{})
	row := &s.partitions[len(s.partitions)-1]
	at.measure(row, s.tick.Now)
	row.Unsubscribed = !subscribed
	switch {
	case !subscribed:
		*c = cursor{}
	case row.Lag.Known():
		s.countLoss(at, row, c)
		s.follow(row, c)
		if row.Lag.Value == 1 && !at.commit.Unread.Known && row.Waiting >= s.patience {
			row.Lag = cluster.Infer[int64](1, cluster.AtMost, "may be a transaction marker: Read on the topic would tell")
		}
		s.count(at, row)
	case row.Commit.Known:
		s.unreadable++
	case row.End.Known:
		s.awaitFirstCommit(row, c)
	}
	if p := at.partition; subscribed && (!p.End.Known || p.End != p.Start) {
		s.empty = false
	}
}

func (s *partitionScan) count(at position, row *insight.Partition) {
	sum := &s.lag
	if s.counted++; s.counted == 1 {
		sum.Records, sum.Behind = cluster.Measure[int64](0, fromOffsets), row.Behind
	}
	sum.Records.Value += row.Lag.Value
	if row.Lag.Bound != cluster.Exact {
		sum.Records = cluster.Infer(sum.Records.Value, row.Lag.Bound, row.Lag.Basis)
	}
	sum.Markers += row.Markers
	sum.Expired.Value += row.Expired
	if sum.Behind.Known() && (!row.Behind.Known() || row.Behind.Value > sum.Behind.Value) {
		sum.Behind = row.Behind
	}

	if row.Lag.Value == 0 {
		return
	}
	s.configMissing = s.configMissing || !at.topic.Config.Known
	if left, limited := at.untilLoss(row); limited && (!sum.UntilLoss.Known() || left < sum.UntilLoss.Value) {
		sum.UntilLoss = cluster.Infer(left, cluster.AtLeast, "the topic's retention, less what the oldest unread record has used of it")
		if row.Behind.Bound == cluster.AtLeast {
			sum.UntilLoss = cluster.Infer(left, cluster.AtMost, "the topic's retention, less the time that the backlog has been watched")
		}
	}
}

const partlyUnread = "some partitions could not be read"

// sum returns the group's figures that need no history.
func (s *partitionScan) sum() insight.Lag {
	if s.counted == 0 && s.unreadable > 0 {
		return Unknown("the end offsets could not be read")
	}
	if s.counted == 0 {
		return Unknown("the group has no commit")
	}

	sum := s.lag
	sum.Expired = cluster.Measure(sum.Expired.Value, "start offset less commit")
	if s.unreadable > 0 {
		sum.Records = cluster.Infer(sum.Records.Value, cluster.AtLeast, partlyUnread)
		if sum.Behind.Known() {
			sum.Behind = cluster.Infer(sum.Behind.Value, cluster.AtLeast, partlyUnread)
		}
	}
	switch {
	case sum.UntilLoss.Known():
	case s.unreadable > 0:
		sum.UntilLoss.Basis = partlyUnread
	case sum.Records.Value == 0:
		sum.UntilLoss.Basis = "nothing is unread"
	case s.configMissing:
		sum.UntilLoss.Basis = "needs DescribeConfigs on the topic"
	case !sum.Behind.Known():
		sum.UntilLoss = sum.Behind
	default:
		sum.UntilLoss.Basis = "never: retention deletes nothing from these topics"
	}
	return sum
}

// Unknown returns a backlog of which nothing is known, for that reason.
func Unknown(why string) insight.Lag {
	records, rate, span := cluster.Missing[int64](why), cluster.Missing[float64](why), cluster.Missing[time.Duration](why)
	return insight.Lag{
		Records: records, Expired: records, ProduceRate: rate, ConsumeRate: rate,
		Behind: span, CatchUp: span, UntilLoss: span,
	}
}
