package membership

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/commits"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// commitRequest is the offsets that one member committed together.
type commitRequest struct {
	at              time.Time
	advance         int64
	moved, repeated bool // whether any of its offsets changed, and any did not
}

// creditCommits gives each commit since the previous observation to the member that
// held its partition, as commits carry no member id. former holds the partitions of
// the members that just left.
func (t *Tracker) creditCommits(o *observation, table *commits.Table, former map[cluster.TopicPartition]*member) {
	var credited []*member
	var owner *commits.Owner
	var holder *member
	// After a rebalance that the group's description does not show yet, the owner is not known.
	rebalancedSince := o.lastRebalance.After(o.Now)
	credit := func(row *commits.Row, commit cluster.CommitEvent) {
		before := row.CreditedOffset
		row.CreditedOffset = cluster.Some(commit.Offset)
		if row.Owner != owner {
			owner, holder = row.Owner, t.Members[row.Owner.Key]
		}
		m := holder
		if len(former) > 0 && former[row.Partition] != nil && former[row.Partition].heldUntil(o).After(commit.At) {
			m = former[row.Partition]
		}
		if ownerUnknown := rebalancedSince && commit.At.After(o.lastRebalance); m != nil && !ownerUnknown {
			if len(m.requests) == 0 {
				credited = append(credited, m)
			}
			m.requests = addToRequest(m.requests, commit, before)
			if commit.Offset < before.Value && o.rebalances == 0 && m.IDSince.Before(o.Previous) && !m.gainedPartition {
				t.Return.note(commit, before.Value)
			}
		}
	}

	if o.Log != nil {
		for _, commit := range o.Log.Commits {
			if row := table.Find(commit.TopicPartition); row != nil && row.Owner != nil {
				credit(row, commit)
			}
		}
	}
	offsets := o.Commits
	if o.SamePartitions && (o.Log != nil || !t.seen.hadLog) { // all of them have been credited
		offsets = nil
	} else {
		table.Unpack()
	}
	for i := range offsets {
		commit := &offsets[i]
		switch row := table.Find(commit.TopicPartition); {
		case row == nil || row.Owner == nil:
		case !row.CreditedOffset.Known:
			row.CreditedOffset = cluster.Some(commit.Offset)
		case row.Progress.Move == commits.LocksExpired:
			row.CreditedOffset = cluster.Some(commit.Offset)
			if m := t.Members[row.Owner.Key]; m != nil { // it may also have acknowledged a record
				m.Timing.MaybeActive = o.Now
			}
		// Without the offsets topic, a commit shows only if it moved, and only to the nearest cycle.
		case o.Log == nil && row.CreditedOffset.Value != commit.Offset:
			credit(row, cluster.CommitEvent{TopicPartition: commit.TopicPartition, Offset: commit.Offset, At: o.Now})
		}
	}
	for _, m := range credited {
		for _, request := range m.requests {
			m.recordCommit(request, o)
		}
		m.requests = nil
	}

	// To finish a classic rebalance, every member must have polled.
	allPolled := o.classic() && !o.inClassicRebalance() && !o.lastRebalance.After(o.Now) && (o.rebalances > 0 || t.Rebalances.underway())
	for _, m := range t.Members {
		if allPolled || m.gainedPartition {
			m.Timing.markActive(o.lastRebalance)
		}
		m.gainedPartition = false
	}
}

// heldUntil returns the latest time at which a member that has left could still
// commit. Of several rebalances it is taken to have caused the first, unless that
// came too soon after its last activity for any timeout.
func (m *member) heldUntil(o *observation) time.Time {
	if o.firstRebalance.Sub(m.Timing.LastActive) < m.shortestExpiry() {
		return o.lastRebalance
	}
	return o.firstRebalance
}

// addToRequest adds a commit to its request. The offsets of one request share a timestamp.
func addToRequest(requests []commitRequest, commit cluster.CommitEvent, before cluster.Maybe[int64]) []commitRequest {
	if len(requests) == 0 || commit.At.After(requests[len(requests)-1].at) {
		requests = append(requests, commitRequest{at: commit.At})
	}
	last := &requests[len(requests)-1]
	if before == cluster.Some(commit.Offset) {
		last.repeated = true
		return requests
	}
	last.moved = true
	if before.Known {
		last.advance += max(commit.Offset-before.Value, 0)
	}
	return requests
}
