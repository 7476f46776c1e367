package lag

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/growth"
	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// position is a group's commit in one partition, with that partition's log.
type position struct {
	topic     *cluster.Topic
	partition *cluster.Partition
	log       *growth.Log
	commit    *cluster.Commit // nil for "no commit"
	// markers counts those after the commit.
	markers      int64
	acknowledges bool // it is a share group's
	oneShort     bool // the record at the commit has been read
}

func (at *position) name() cluster.TopicPartition {
	return cluster.TopicPartition{Topic: at.topic.Name, Partition: at.partition.ID}
}

// measure fills in the fields of an empty p that need no earlier cycle.
func (at *position) measure(p *insight.Partition, now time.Time) {
	p.TopicPartition, p.End = at.name(), at.partition.End
	if at.commit == nil {
		p.Lag.Basis, p.Behind.Basis = insight.NoCommit, insight.NoCommit
		return
	}
	p.Commit = cluster.Some(at.commit.Offset)
	end, ok := p.End.Get()
	if !ok {
		p.Lag.Basis, p.Behind.Basis = insight.EndUnreadable, insight.EndUnreadable
		return
	}

	next, basis := at.firstUnread(end)
	if start := at.partition.Start; start.Known && start.Value > next {
		p.Expired = min(start.Value, end) - next
	} else {
		p.Markers = min(at.markers, end-next)
	}
	next += p.Expired + p.Markers

	p.Lag.Value, p.Lag.Basis = end-next, basis
	if next == end {
		p.Behind.Basis = insight.NothingUnread
		return
	}
	if at.topic.Config.Value.Compacted && basis != insight.MayBeAcknowledged {
		p.Lag.Basis = insight.MayBeCompacted
	}
	if at.oneShort {
		next++
	}
	if next == end {
		p.Behind.Basis = insight.CommitsOneShort
		return
	}
	p.Behind.Value, p.Behind.Basis = at.age(next, now)
	openAt, open := at.log.OpenTransaction(at.partition.ID)
	p.OpenTransaction = open && openAt == next
}

// age prefers the time at which we saw the log grow to the records' timestamps,
// which producers may set to anything.
func (at *position) age(offset int64, now time.Time) (time.Duration, insight.Basis) {
	age, observed := at.log.Age(at.partition.ID, offset)
	switch timestamp := at.commit.Unread.Value.Written; {
	case observed:
		return age, insight.FromLogGrowth
	case timestamp.Unix() > 0 && now.Sub(timestamp) >= age:
		return now.Sub(timestamp), insight.FromTimestamp
	case age > 0:
		return age, insight.WrittenUnwatched
	}
	return 0, insight.NeedsSecondCollection
}

// sizeMissing reports whether the log grows towards retention.bytes at an unknown pace.
func (at *position) sizeMissing() bool {
	if at.topic.Config.Value.RetentionBytes <= 0 {
		return false
	}
	rate := at.log.Rate(at.partition.ID)
	return !rate.Known || rate.Value > 0 && at.partition.Size.Value.Offsets == 0
}

// untilLoss returns the least time before retention may delete the oldest unread
// record. Kafka deletes whole segments, so it may well take longer.
func (at *position) untilLoss(p *insight.Partition) (left time.Duration, limited bool) {
	config := &at.topic.Config.Value
	if config.Retention > 0 && p.Behind.Known() {
		left, limited = config.Retention-p.Behind.Value, true
	}
	size, rate := at.partition.Size.Value, at.log.Rate(at.partition.ID).Value
	if config.RetentionBytes > 0 && size.Bytes > 0 && size.Offsets > 0 && rate > 0 {
		kept := float64(config.RetentionBytes) / float64(size.Bytes) * float64(size.Offsets)
		if bySize := timeseries.Seconds(max(kept-float64(p.Lag.Value), 0) / rate); !limited || bySize < left {
			left, limited = bySize, true
		}
	}
	return max(left, 0), limited
}
