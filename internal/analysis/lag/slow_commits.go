package lag

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/commits"
	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// slowCommits sums up the partitions whose last commit was slow. A reader that is outpaced
// takes ever larger batches, so its commits become too rare for any fixed window of time.
// It is judged from one commit to the next instead.
type slowCommits struct {
	// span is the longest time since the commit before a slow one.
	span time.Duration
	// lagGrew is set if a slow commit left more to read than the one before it.
	lagGrew bool
	// outpaced is set if, since such a commit, records have kept coming faster than it read them.
	outpaced bool
}

func (s *partitionScan) noteSlowCommit(p *insight.Partition, now *commits.Progress) {
	slow := now.Slow
	if slow.Took == 0 {
		return
	}
	perRecord := slow.Took.Seconds() / float64(slow.Records)
	wholeBacklog := timeseries.Seconds(perRecord * float64(now.EndAtCommit-now.Offset))
	p.SlowCommits = now.Waiting < min(thresholds.StallWaitFactor*max(slow.Took, wholeBacklog), thresholds.BusyOwnerStallTimeout)
	if !p.SlowCommits {
		return
	}
	s.slow.span = max(s.slow.span, slow.Took+now.Waiting)
	if slow.Written > slow.Records {
		s.slow.lagGrew = true
		written, span := now.End-now.EndAtCommit, now.Waiting
		// In a group that commits all the time, a member may only have turned to this partition just now.
		if span == 0 && !s.advancedLastCycle {
			written, span = now.Written, s.observed
		}
		s.slow.outpaced = s.slow.outpaced || span > 0 && written >= thresholds.RecordsForRate && perRecord*float64(written) > span.Seconds()
	}
}
