package cost

import (
	"maps"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/batching"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Reading is what is known of how one group reads.
type Reading struct {
	Group *cluster.Group
	Team  string
	// Holder returns who last held a partition, or the zero Holder.
	Holder func(cluster.TopicPartition) Holder
	// Metered may be false only if no holder has metrics.
	Metered bool
	// Skipped is set when the commits moved without anyone reading.
	Skipped bool
}

func (r *Reading) route(kind insight.TrafficKind, topic string) insight.Route {
	return insight.Route{Kind: kind, Group: r.Group.Name, Topic: topic, Team: r.Team}
}

// Holder is the member that reads a partition.
type Holder struct {
	Reader
	MemberID string          // empty once it has left
	Metrics  *cluster.Client // the latest that it reported, however old; or nil
}

// account is one group's part of the ledger.
type account struct {
	At     time.Time // when its commits were last read
	Topics map[string]*cursors
	Meters map[string]*meter // by member id
	// Prepaid is bytes that a meter counted and no commit had covered when it
	// stopped. They come off the estimates that follow, soon after PrepaidAt.
	Prepaid   float64
	PrepaidAt time.Time
}

// estimate is a read that no meter answers for.
type estimate struct {
	stretch
	reader Reader
}

// count adds a group's traffic. Each read is counted by its member's meter or
// else estimated, never both.
func (a *account) count(c *count, r *Reading) {
	overdue := !a.At.IsZero() && c.tooLong(c.At.Sub(a.At))
	estimates := c.estimates[:0]
	for _, read := range a.followCommits(c, r) {
		holder := r.Holder(read.TopicPartition)
		if m := a.Meters[holder.MemberID]; m != nil && m.Live {
			m.hold(read)
		} else {
			estimates = append(estimates, estimate{read, holder.Reader})
		}
	}
	estimates = append(estimates, a.followMeters(c, r)...)
	c.estimates = estimates

	unpaid := a.redeem(c, estimates)
	for _, e := range estimates {
		p := c.partitionOf(e.stretch)
		if p == nil {
			continue
		}
		size, _ := c.sizeOf(e.TopicPartition)
		if overdue { // the bytes belong to hours that are past, so only the records are told
			size = batching.Size{}
		}
		c.addOffsets(r.route(e.Kind, e.Topic), c.Placement.fetch(p, e.reader), e.Offsets*unpaid, size)
	}
}

func (a *account) followCommits(c *count, r *Reading) []stretch {
	if !r.Group.CommitsKnown {
		return nil
	}
	previous := a.Topics
	a.At, a.Topics = c.At, make(map[string]*cursors, len(previous))
	reads := c.reads[:0]
	var followed *cluster.Topic
	var positions *cursors
	for i := range r.Group.Commits {
		commit := &r.Group.Commits[i]
		topic := c.Topic(commit.Topic)
		partition := topic.Partition(commit.Partition)
		if partition == nil {
			continue
		}
		if topic != followed { // commits are sorted
			followed, positions = topic, previous[topic.Name].carry(topic)
			a.Topics[topic.Name] = positions
		}
		fetched, replayed := positions.advance(partition, commit.Offset)
		if fetched+replayed == 0 || r.Skipped {
			continue
		}
		log, firstNew := c.logs[topic.Name], commit.Offset-fetched
		reads = log.cut(reads, stretch{TopicPartition: commit.TopicPartition, Kind: insight.Replay}, firstNew-replayed, firstNew)
		reads = log.cut(reads, stretch{TopicPartition: commit.TopicPartition, Kind: insight.Fetch}, firstNew, commit.Offset)
	}
	c.reads = reads
	return reads
}

// followMeters counts what members report of themselves, and returns the reads
// that their meters turn out not to cover.
func (a *account) followMeters(c *count, r *Reading) (uncovered []estimate) {
	if len(a.Meters) == 0 && !r.Metered {
		return nil
	}
	members, anyLeft := meteredMembers(r), false
	for _, id := range slices.Sorted(maps.Keys(a.Meters)) {
		if members[id] == nil {
			uncovered, anyLeft = append(uncovered, a.stop(c, a.Meters[id])...), true
			delete(a.Meters, id)
		}
	}
	if a.Meters == nil && len(members) > 0 {
		a.Meters = map[string]*meter{}
	}

	for _, id := range slices.Sorted(maps.Keys(members)) {
		if a.Meters[id] == nil {
			a.Meters[id] = new(meter)
		}
		m, member := a.Meters[id], members[id]
		m.Reader = member.Reader
		m.InArrears = m.InArrears || anyLeft // it may have been handed the leaver's last commit
		switch received, news := m.Counters.follow(c, member.Metrics, member.Metrics.BytesInByBroker); {
		case news == moved && m.Live:
			bytes := c.apportion(r, member.Reader, received, m.Held, a.idleReads(c, member.partitions))
			uncovered = append(uncovered, m.settle(c, bytes)...)
		case news != unchanged:
			uncovered = append(uncovered, a.stop(c, m)...)
			m.Live, m.InArrears = !m.Counters.stale(c), c.span > 0
		case m.Counters.stale(c):
			uncovered = append(uncovered, a.stop(c, m)...)
		}
	}
	return uncovered
}

type meteredMember struct {
	Holder
	partitions []cluster.TopicPartition
}

// meteredMembers returns those that report their bytes, by member id.
func meteredMembers(r *Reading) map[string]*meteredMember {
	members := map[string]*meteredMember{}
	note := func(tp cluster.TopicPartition) {
		holder := r.Holder(tp)
		if holder.Metrics == nil || len(holder.Metrics.BytesInByBroker) == 0 {
			return
		}
		if members[holder.MemberID] == nil {
			members[holder.MemberID] = &meteredMember{Holder: holder}
		}
		members[holder.MemberID].partitions = append(members[holder.MemberID].partitions, tp)
	}
	for i := range r.Group.Members {
		for _, tp := range r.Group.Members[i].Assigned {
			note(tp)
		}
	}
	if len(members) == 0 && r.Group.State != cluster.StateStable { // a rebalance hides the assignment
		for _, commit := range r.Group.Commits {
			note(commit.TopicPartition)
		}
	}
	return members
}

// idleReads guesses at the reads of a member that has not committed: it keeps up
// with what is written.
func (a *account) idleReads(c *count, partitions []cluster.TopicPartition) []stretch {
	reads := make([]stretch, len(partitions))
	for i, tp := range partitions {
		reads[i] = stretch{TopicPartition: tp, Kind: insight.Fetch, Offsets: float64(c.written(tp))}
		if a.Topics[tp.Topic].replaying(tp.Partition) {
			reads[i].Kind = insight.Replay
		}
	}
	return reads
}

// stop hands a meter's member back to the estimate.
func (a *account) stop(c *count, m *meter) []estimate {
	if m.Ahead > 0 {
		a.Prepaid, a.PrepaidAt = a.Prepaid+m.Ahead, c.At
	}
	m.Live, m.Ahead = false, 0
	return m.release(1)
}

// redeem spends Prepaid on estimates, and returns the share of them that is left.
func (a *account) redeem(c *count, estimates []estimate) (unpaid float64) {
	if a.Prepaid == 0 || c.tooLong(c.At.Sub(a.PrepaidAt)) {
		a.Prepaid = 0
		return 1
	}
	var bytes float64
	for _, e := range estimates {
		bytes += c.bytesOf(e.stretch)
	}
	if bytes == 0 {
		return 1
	}
	paid := min(a.Prepaid, bytes)
	a.Prepaid -= paid
	return 1 - paid/bytes
}
