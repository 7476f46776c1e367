package verdict

import (
	"cmp"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/lag"
	"github.com/rackpulse/rackpulse/internal/analysis/membership"
	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/clientlib"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// ownerActivity is what one member's partitions are doing.
type ownerActivity struct {
	moving bool // some commit has moved recently
	busy   bool // and that partition still has old records
}

// stall is a partition whose commit has been unchanged for longer than its stall timeout.
type stall struct {
	*insight.Partition
	owner *membership.Member // nil if it has none
	ownerActivity
	poisoned bool
	internal bool // of a Streams application, which stops reading it whenever it stops on an input
	early    bool // its owner has missed a commit, but its stall timeout has not passed
}

func (s *Signals) ownerActivities() map[string]ownerActivity {
	owners, recent := map[string]ownerActivity{}, timeseries.Scale(s.Backlog.StallTimeout.Usual, thresholds.MovingShare)
	for i := range s.Backlog.Partitions {
		p := &s.Backlog.Partitions[i]
		if p.SlowCommits {
			owners[p.Owner] = ownerActivity{moving: true, busy: true}
		}
		if !p.Commit.Known || p.Unsubscribed || p.Waiting >= recent {
			continue
		}
		a, m := owners[p.Owner], s.member(p.Owner)
		a.moving = a.moving || m == nil || m.LastCommit.Known() && m.LastCommit.Value < recent
		// Unread records that were written well before the last commit mean that it is still catching up.
		a.busy = a.busy || a.moving && (p.Behind.Value-p.Waiting > s.Interval+clientlib.AutoCommitInterval || s.FellBehind > insight.None && !p.AgeIsExact())
		owners[p.Owner] = a
	}
	return owners
}

func (s *Signals) findStalls() []stall {
	var stalls []stall
	rebalancing := !s.Membership.Rebalances.Underway.IsZero()
	for i := range s.Backlog.Partitions {
		p := &s.Backlog.Partitions[i]
		if p.Waiting == 0 {
			continue
		}
		candidate := stall{Partition: p, owner: s.member(p.Owner), ownerActivity: s.owners[p.Owner], poisoned: s.poisoned(p), internal: s.internal(p)}
		if candidate.poisoned {
			stalls = append(stalls, candidate)
			continue
		}
		unowned := p.Owner == "" && (rebalancing || !p.Commit.Known)
		if unowned || !s.hasMembers && !s.selfAssigned() || !s.Backlog.Records.Known() {
			continue
		}
		waited, timeout := p.Waiting, s.Backlog.StallTimeout
		if m := candidate.owner; m != nil {
			timeout = timeout.WithOwner(m.CommitInterval)
			// The time before it joined does not count, unless it keeps leaving or reads elsewhere.
			if !m.Since.After(s.Now) && p.OwnersLeft < thresholds.PoisonDepartures && (p.OwnersLeft == 0 || !candidate.moving) {
				waited = min(waited, s.since(m.Since))
			}
		}
		candidate.early = waited < timeout.For(s.stallCase(&candidate))
		if !candidate.early || s.missedCommit(&candidate, waited) {
			stalls = append(stalls, candidate)
		}
	}
	slices.SortStableFunc(stalls, likeliestCauseFirst)
	return stalls
}

func (s *Signals) internal(p *insight.Partition) bool {
	return s.InternalTopic != nil && s.InternalTopic(p.Topic)
}

// missedCommit reports whether an owner that was keeping up, and commits at a steady
// interval, has let a backlog grow old since its commit was due.
func (s *Signals) missedCommit(p *stall, waited time.Duration) bool {
	m := p.owner
	return m != nil && m.CommitInterval > 0 && s.Backlog.StallTimeout.Learned && !p.busy && !p.CommittedLate && s.FellBehind == insight.None &&
		p.Behind.Value > s.normalAge && waited >= max(thresholds.MinStallTimeout, timeseries.Scale(m.CommitInterval, thresholds.MissedCommitFactor))
}

// mayBeOneShort reports whether the only unread record may have been read by a group
// that commits the offset of its last record.
func (s *Signals) mayBeOneShort(p *stall) bool { return p.Lag.Value == 1 && s.Backlog.MayBeOneShort }

func (s *Signals) stallCase(p *stall) lag.StallCase {
	switch {
	case p.OpenTransaction:
		return lag.CommitExpected
	case p.busy:
		return lag.OwnerBusy
	case p.owner != nil && p.owner.RepeatsCommits && p.owner.Polling:
		return lag.CommitExpected
	case s.selfAssigned():
		return lag.SelfAssigned
	}
	return lag.WithMembers
}

// likeliestCauseFirst puts the consumer's own stalls before those behind a transaction,
// and then the longest first, since the other partitions may only be waiting for it.
func likeliestCauseFirst(a, b stall) int {
	rank := func(p stall) int {
		switch {
		case p.poisoned:
			return 0
		case p.OpenTransaction:
			return 4
		case p.internal:
			return 3
		case p.early:
			return 2
		}
		return 1
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(b.Waiting, a.Waiting), cmp.Compare(b.Behind.Value, a.Behind.Value))
}

// selfAssignedStopped reports whether no commit of a self-assigned group has moved
// within its stall timeout, though there are records to read.
func (s *Signals) selfAssignedStopped() bool {
	timeout := s.Backlog.StallTimeout.For(lag.SelfAssigned)
	return s.since(s.Backlog.AdvancedAt) >= timeout && slices.ContainsFunc(s.Backlog.Partitions, func(p insight.Partition) bool {
		return p.Commit.Known && p.Waiting >= timeout && !p.OpenTransaction && !s.owners[p.Owner].busy
	})
}

// readsOnlyOtherTopics reports whether the group's commits move, but in no partition of topic.
func (s *Signals) readsOnlyOtherTopics(topic string) bool {
	timeout := s.Backlog.StallTimeout.Usual
	return s.since(s.Backlog.AdvancedAt) < timeout && !slices.ContainsFunc(s.Backlog.Partitions, func(p insight.Partition) bool {
		return p.Topic == topic && p.Commit.Known && p.Waiting < timeout
	})
}

// stallBeginning reports whether the largest backlog grows because its commits have
// just stopped, and not because they are slow.
func (s *Signals) stallBeginning() bool {
	if !s.Group.Hotspot.Known {
		return false
	}
	p := s.partition(s.Group.Hotspot.Value.Partition)
	return p.Waiting >= timeseries.Scale(s.Backlog.StallTimeout.Usual, thresholds.StallBeginsShare) && !s.owners[p.Owner].busy
}
