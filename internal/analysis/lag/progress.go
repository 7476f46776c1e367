package lag

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/commits"
	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// follow compares a commit with its saved progress, and updates that.
func (s *partitionScan) follow(at *position, p *insight.Partition, saved *commits.Progress) {
	was, now := *saved, saved
	was.Next(now, at.partition, p.Commit.Value)
	now.HasLag, now.Behind, now.BeforeStart, now.Markers = p.HasBacklog(), p.Behind.Value, p.Expired > 0, p.Markers
	now.EndAtCommit, now.MovedAt = now.End, s.nowMillis
	now.Advance = was.Advance
	s.changed, s.beganToExpire = s.changed || now.Move != commits.Unchanged, s.beganToExpire || now.BeforeStart != was.BeforeStart
	if !was.Known {
		s.atRest = false
		s.noteEnd(p, &was, now)
		return
	}
	s.moved.Produced += now.Written
	p.BeyondEnd = now.Offset > now.End && was.Offset > was.End

	var waited time.Duration
	if was.HasLag {
		waited = was.Waiting + s.observed
	}
	if now.Move == commits.Advanced && at.onlyLocksExpired(&was, now) {
		now.Move = commits.LocksExpired
	}
	switch {
	case now.Move == commits.Unchanged, now.Move == commits.LocksExpired:
		now.Markers = max(now.Markers, was.Markers)
		if now.HasLag {
			now.Waiting, p.Waiting = waited, waited
			now.EndAtCommit, now.MovedAt = was.EndAtCommit, was.MovedAt
			now.Slow, now.CommittedLate, now.OwnersLeft = was.Slow, was.CommittedLate, was.OwnersLeft
		}
	case now.Move == commits.Advanced:
		s.followAdvance(p, &was, now, waited)
	// With no member to commit out of order, even a small step back is a reset.
	case now.Move == commits.Rewound, now.Move == commits.SteppedBack && !s.hadMembers:
		s.rewound += was.Offset - now.Offset
		now.RewoundFrom = max(was.RewoundFrom, was.Offset)
	}
	p.CommittedLate, s.committedLate = now.CommittedLate, s.committedLate || now.CommittedLate
	s.noteEnd(p, &was, now)
	s.noteSlowCommit(p, now)
	s.toReplay += max(now.RewoundFrom-now.Offset, 0)
	if s.atRest {
		was.MovedAt = now.MovedAt
		s.atRest = was == *now
	}
}

// followAdvance learns from a commit that moved forward after that long a wait.
func (s *partitionScan) followAdvance(p *insight.Partition, was, now *commits.Progress, waited time.Duration) {
	s.moved.Consumed += max(min(now.Offset, now.End)-was.Offset, 0)
	s.advancedAgain = s.advancedAgain || was.Move == commits.Advanced

	records := now.Offset - was.Offset
	caughtUp := p.AgeIsExact() && p.Behind.Value <= max(timeseries.Scale(waited, thresholds.CaughtUpShare), s.tick.Interval) &&
		(!now.HasLag || p.Lag.Value < records)
	now.CommittedLate = p.Behind.Value > max(thresholds.YoungBacklog, timeseries.Scale(s.commitInterval, thresholds.CaughtUpShare)+s.tick.Interval)
	// One small commit that came on time does not show a pace: the reader may have stopped partway.
	showsPace := was.Waiting > 0 && (records >= was.Advance || was.CommittedLate && now.CommittedLate) ||
		waited > timeseries.Scale(s.commitInterval, thresholds.SlowCommitFactor)
	now.Advance = records
	if !caughtUp && showsPace {
		now.Slow = commits.SlowCommit{Took: waited, Records: records, Written: now.End - was.EndAtCommit}
		if was.MovedAt > 0 { // gaps in observation count too
			now.Slow.Took = max(waited, time.Duration(now.MovedAt-was.MovedAt)*time.Millisecond)
		}
	}
	if s.observed == 0 { // it may have moved at the very start of the gap
		now.EndAtCommit, now.MovedAt = max(was.End, now.Offset), s.tick.Previous.UnixMilli()
	}

	// Do not learn the commit interval from an isolated stall. Two in a row, with no
	// ordinary commit between them, are the commit interval.
	now.LastWaitStalled = was.Waiting >= s.stallTimeout
	if !now.LastWaitStalled || was.LastWaitStalled {
		s.advancedNormally, s.longestWait = true, max(s.longestWait, was.Waiting)
		if caughtUp {
			s.longestInterval = max(s.longestInterval, waited)
		}
	}
}

// awaitFirstCommit times a partition that has grown since it was first seen with
// no commit, while the group had members. Older records may have been skipped on purpose.
func (s *partitionScan) awaitFirstCommit(p *insight.Partition, saved *commits.Progress) {
	switch {
	case !saved.EndWithoutCommit.Known, !s.hadMembers:
		first := commits.Progress{LogCreated: saved.LogCreated, EndWithoutCommit: p.End}
		s.atRest, *saved = s.atRest && *saved == first, first
	case p.End.Value > saved.EndWithoutCommit.Value+thresholds.PossibleMarkers:
		saved.Waiting += s.observed
		p.Waiting, s.atRest = saved.Waiting, false
	}
}

// countLoss decides whether a commit before the start of its log means lost
// records. It takes the progress of the previous cycle.
func (s *partitionScan) countLoss(at *position, p *insight.Partition, was *commits.Progress) {
	// Nobody would have read transaction markers, or records that are acknowledged already.
	if p.Expired <= max(was.Markers, thresholds.PossibleMarkers) || p.Lag.Basis == insight.MayBeAcknowledged && p.Expired <= thresholds.ShareRecordLocks {
		return
	}
	// Kafka Streams commits and then deletes records, and both can happen between our
	// reads of the commit and of the start offset. So a loss must be seen in two cycles,
	// unless the backlog was already near the retention time.
	retention := at.topic.Config.Value.Retention
	if was.BeforeStart || retention > 0 && was.Behind >= timeseries.Scale(retention, thresholds.NearRetentionShare) {
		s.lost.all += p.Expired
		if p.Expired > s.lost.most {
			s.lost.most, s.lost.mostIn = p.Expired, p.TopicPartition
		}
	}
}
