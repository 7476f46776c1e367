package membership

import (
	"iter"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// round is one commit request of one member.
type round struct {
	at              time.Time
	advance         int64
	moved, repeated bool // whether any of its offsets changed, and any did not
}

// attribute gives each commit to the member that held its partition, as commits
// carry no member id. former holds the partitions of the members that just left.
func (r *Tracker) attribute(l *observation, former map[cluster.TopicPartition]*member) {
	rounds := map[*member][]round{}
	for commit := range r.commitsSince(l) {
		h := r.Holdings.of(commit.TopicPartition)
		if h == nil {
			continue
		}
		before := h.Offset
		h.Offset = cluster.Some(commit.Offset)

		m := r.Members[h.Claim.Owner]
		if gone := former[commit.TopicPartition]; gone != nil && gone.heldUntil(l).After(commit.At) {
			m = gone
		}
		// After a rebalance that the group's description does not show yet, the
		// owner is not known.
		if m == nil || l.lastRound.After(l.Now) && commit.At.After(l.lastRound) {
			continue
		}
		rounds[m] = addTo(rounds[m], commit, before)
	}
	for m, its := range rounds {
		for _, round := range its {
			m.hear(round, l)
		}
	}

	for _, m := range r.Members {
		// To finish a classic rebalance every member must have polled.
		if l.stopsTheWorld() && !l.paused() && !l.lastRound.After(l.Now) && (l.rounds > 0 || r.Churn.underway()) {
			m.Pulse.interrupt(l.lastRound)
		}
		if m.Pulse.gained {
			m.Pulse.interrupt(l.lastRound)
			m.Pulse.gained = false
		}
	}
	for _, commit := range l.Commits {
		if h := r.Holdings.of(commit.TopicPartition); h != nil && !h.Offset.Known {
			h.Offset = cluster.Some(commit.Offset)
		}
	}
}

// heldUntil returns the latest time at which a member that has left could still
// commit. Of several rebalances it is taken to have caused the first, unless that
// came too soon after its last sign for any timeout.
func (m *member) heldUntil(l *observation) time.Time {
	if l.firstRound.Sub(m.Pulse.Sign) < m.shortestExpiry() {
		return l.lastRound
	}
	return l.firstRound
}

// commitsSince returns the commits since the previous look. Without the offsets
// topic it sees only those that moved an offset, and only to the nearest cycle.
func (r *Tracker) commitsSince(l *observation) iter.Seq[cluster.CommitEvent] {
	if l.Log != nil {
		return slices.Values(l.Log.Commits)
	}
	return func(yield func(cluster.CommitEvent) bool) {
		for i := range l.Commits {
			commit := &l.Commits[i]
			h := r.Holdings.of(commit.TopicPartition)
			moved := h != nil && h.Offset.Known && h.Offset.Value != commit.Offset
			if moved && !yield(cluster.CommitEvent{TopicPartition: commit.TopicPartition, Offset: commit.Offset, At: l.Now}) {
				return
			}
		}
	}
}

// addTo adds a commit to its round. The offsets of one request share a timestamp.
func addTo(rounds []round, commit cluster.CommitEvent, before cluster.Maybe[int64]) []round {
	if len(rounds) == 0 || commit.At.After(rounds[len(rounds)-1].at) {
		rounds = append(rounds, round{at: commit.At})
	}
	last := &rounds[len(rounds)-1]
	if before == cluster.Some(commit.Offset) {
		last.repeated = true
		return rounds
	}
	last.moved = true
	if before.Known {
		last.advance += max(commit.Offset-before.Value, 0)
	}
	return rounds
}
