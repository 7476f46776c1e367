package lag

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/growth"
	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

const fromOffsets = "end offset less commit"

// position is a group's commit in one partition, beside that partition's log.
type position struct {
	topic     *cluster.Topic
	partition *cluster.Partition
	log       *growth.Log
	commit    *cluster.Commit // nil for "no commit"
}

func (p position) name() cluster.TopicPartition {
	return cluster.TopicPartition{Topic: p.topic.Name, Partition: p.partition.ID}
}

// measure fills in all of an empty row that needs no memory.
func (p position) measure(row *insight.Partition, now time.Time) {
	row.TopicPartition, row.End = p.name(), p.partition.End
	unknown := func(why string) {
		row.Lag, row.Behind = cluster.Missing[int64](why), cluster.Missing[time.Duration](why)
	}
	if p.commit == nil {
		unknown("no commit")
		return
	}
	row.Commit = cluster.Some(p.commit.Offset)
	end, ok := p.partition.End.Get()
	if !ok {
		unknown("the partition's end offset could not be read")
		return
	}

	next := min(p.commit.Offset, end)
	if start := p.partition.Start; start.Known && start.Value > next {
		row.Expired = min(start.Value, end) - next
	} else {
		row.Markers = min(p.commit.Unread.Value.Markers, end-next)
	}
	next += row.Expired + row.Markers

	row.Lag = cluster.Measure(end-next, fromOffsets)
	if next == end {
		row.Behind = cluster.Measure[time.Duration](0, "nothing is unread")
		return
	}
	if p.topic.Config.Value.Compacted {
		row.Lag = cluster.Infer(end-next, cluster.AtMost, "compaction may have removed some of these offsets")
	}
	row.Behind = p.age(next, now)
	heldAt, open := p.log.OpenTransaction(p.partition.ID)
	row.OpenTransaction = open && heldAt == next
}

// age prefers our own sight of the log to record timestamps, which producers may
// set to anything.
func (p position) age(offset int64, now time.Time) cluster.Figure[time.Duration] {
	at, watched := p.log.WrittenAt(p.partition.ID, offset)
	written := p.commit.Unread.Value.Written
	switch {
	case watched:
		return cluster.Infer(now.Sub(at), cluster.Exact, "when the end offset passed the commit")
	case written.Unix() > 0 && !written.After(at):
		return cluster.Measure(now.Sub(written), "the timestamp of the first unread batch")
	case at.Before(now):
		return cluster.Infer(now.Sub(at), cluster.AtLeast, "written before Rackpulse began to watch")
	}
	return cluster.Missing[time.Duration]("needs a second collection")
}

// untilLoss returns the least time before retention may delete the oldest unread
// record. Kafka deletes whole segments, so it may well take longer.
func (p position) untilLoss(row *insight.Partition) (left time.Duration, limited bool) {
	config := p.topic.Config.Value
	if config.Retention > 0 && row.Behind.Known() {
		left, limited = config.Retention-row.Behind.Value, true
	}
	size, rate := p.partition.Size.Value, p.log.Rate(p.partition.ID).Value
	if config.RetentionBytes > 0 && size.Bytes > 0 && size.Offsets > 0 && rate > 0 {
		kept := float64(config.RetentionBytes) / float64(size.Bytes) * float64(size.Offsets)
		if bySize := timeseries.Seconds(max(kept-float64(row.Lag.Value), 0) / rate); !limited || bySize < left {
			left, limited = bySize, true
		}
	}
	return max(left, 0), limited
}
