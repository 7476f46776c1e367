package lag

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
)

// StallTimeout is how long a group's commit may stay unchanged, with records to
// read, before that is a stall.
type StallTimeout struct {
	// Usual comes from the group's own commits. Until Learned it is only a lower bound,
	// and until Confirmed it may still be too short.
	Usual              time.Duration
	Learned, Confirmed bool
}

// StallCase says what else is known about a commit that stays unchanged.
type StallCase uint8

// The cases.
const (
	// CommitExpected needs no history: the owner commits every few seconds, or an open
	// transaction explains the wait.
	CommitExpected StallCase = iota
	WithMembers
	SelfAssigned
	OwnerBusy // with old records of another partition
)

// WithOwner returns the timeout for a partition whose owner commits at that interval.
func (t StallTimeout) WithOwner(commitInterval time.Duration) StallTimeout {
	t.Usual = max(t.Usual, thresholds.StallCommitIntervals*commitInterval)
	return t
}

// For returns the timeout in one case.
func (t StallTimeout) For(c StallCase) time.Duration {
	switch {
	case c == OwnerBusy:
		return max(t.Usual, thresholds.BusyOwnerStallTimeout)
	case c == WithMembers && !t.Learned:
		return max(t.Usual, thresholds.UnlearnedStallTimeout)
	case c == SelfAssigned && !t.Learned:
		return max(t.Usual, thresholds.SelfAssignedStallTimeout)
	}
	return t.Usual
}

// commitStats records how often a group commits.
type commitStats struct {
	Advances   int                    // cycles in which a commit advanced without a stall
	EveryCycle bool                   // it has committed in two consecutive cycles
	Wait       timeseries.DecayingMax // how long a commit stays unchanged with records to read
	// Interval is the time between commits while the group keeps up. It is zero for a
	// group that commits in every cycle.
	Interval timeseries.DecayingMax
	// Regular is the longest Interval that came twice in a row, and so is a timer's and
	// not the time that one large batch took. Last is the latest.
	Regular timeseries.DecayingMax
	Last    time.Duration
	LateAt  time.Time // when a commit last left old records unread
}

func (c *commitStats) stallTimeout(tick timeseries.Tick) StallTimeout {
	learned := c.Advances >= thresholds.AdvancesToLearn
	return StallTimeout{
		Usual:   max(thresholds.MinStallTimeout, thresholds.StallIntervals*tick.Interval, thresholds.StallWaitFactor*c.Wait.Value(tick.Now)),
		Learned: learned, Confirmed: learned && (c.EveryCycle || c.Advances == thresholds.AdvancesToConfirm),
	}
}

// interval returns the time between commits, or between collections if that is longer.
func (c *commitStats) interval(tick timeseries.Tick) time.Duration {
	return max(c.Interval.Value(tick.Now), tick.Interval)
}

func (c *commitStats) learnRegular(interval time.Duration, tick timeseries.Tick) {
	if interval == 0 {
		return
	}
	if (interval - c.Last).Abs() <= timeseries.Scale(tick.Interval, thresholds.SlowCommitFactor) {
		c.Regular.Add(interval, tick.Now)
	}
	c.Last = interval
}

// NormalAge returns how old a backlog may be in a group that commits at that interval.
func NormalAge(commitInterval, collectionInterval time.Duration) time.Duration {
	return max(thresholds.YoungBacklog, timeseries.Scale(max(commitInterval, collectionInterval), thresholds.SlowCommitFactor)+collectionInterval)
}

// learn records a cycle in which commits advanced.
func (c *commitStats) learn(s *partitionScan) {
	c.Wait.Add(s.longestWait, s.tick.Now)
	if s.committedLate {
		c.LateAt = s.tick.Now
	}
	// While the group was behind, a partition may have waited for its owner to finish another.
	if s.tick.Now.Sub(c.LateAt).Abs() > s.longestInterval {
		c.Interval.Add(s.longestInterval, s.tick.Now)
		c.learnRegular(s.longestInterval, s.tick)
	}
	if s.advancedNormally {
		c.Advances = min(c.Advances+1, thresholds.AdvancesToConfirm)
	}
	if s.advancedAgain {
		c.Interval, c.Regular, c.EveryCycle = timeseries.DecayingMax{}, timeseries.DecayingMax{}, true
	}
}
