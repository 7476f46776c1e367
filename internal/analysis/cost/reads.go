package cost

import (
	"maps"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/batching"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// ConsumerGroup is one group, with what is known of its members.
type ConsumerGroup struct {
	Group *cluster.Group
	// Assignee returns the member that a partition was last assigned to, or the zero value.
	Assignee   func(cluster.TopicPartition) Assignee
	HasMetrics bool // must be set if any member has client metrics
	Skipped    bool // the commits moved, but nobody read the records
}

func (g *ConsumerGroup) route(read transfer) subject {
	return subject{read.Kind, g.Group.Name, read.Topic}
}

// Assignee is the member that reads a partition.
type Assignee struct {
	Location Location
	MemberID string          // empty once the member has left
	Metrics  *cluster.Client // its latest report, however old; or nil
}

// groupLedger is one group's part of the ledger.
type groupLedger struct {
	At     time.Time // when the group's commits were last read
	Topics map[string]*cursors
	Meters map[string]*meter // by member id
	// Prepaid is the bytes that stopped meters had counted ahead of the commits. They
	// are deducted from the estimates that follow, unless PrepaidAt is too long ago.
	Prepaid   float64
	PrepaidAt time.Time

	// counted holds the commits that the cursors were last moved to, and logs their topics. counted
	// is empty unless every commit was in a partition of those logs, and not past its end.
	counted []cluster.Commit
	logs    []*topicLog
	inBase  bool // as it is now, but for At
}

// estimate is a read that no meter covers, so its bytes come from its offsets.
type estimate struct {
	transfer
	member Assignee
}

func (l *Ledger) countReads(c *cycle) {
	if l.Groups == nil {
		l.Groups = map[string]*groupLedger{}
	}
	var listed int
	for g := range c.ConsumerGroups {
		group := l.Groups[g.Group.Name]
		if group == nil {
			group = new(groupLedger)
			l.Groups[g.Group.Name] = group
		}
		group.count(c, g)
		listed++
	}
	if c.GroupsComplete && len(l.Groups) > listed {
		for name := range l.Groups {
			if c.Group(name) == nil {
				l.ForgetGroup(name)
			}
		}
	}
}

// count adds a group's traffic. Each read is either measured by its member's meter
// or estimated, never both.
func (l *groupLedger) count(c *cycle, g *ConsumerGroup) {
	afterGap := !l.At.IsZero() && c.isGap(c.At.Sub(l.At))
	c.estimates = c.estimates[:0]
	for _, read := range l.observeCommits(c, g) {
		assignee := g.Assignee(read.TopicPartition)
		if m := l.Meters[assignee.MemberID]; m != nil && m.Live {
			m.hold(read)
		} else {
			c.estimates = append(c.estimates, estimate{read, assignee})
		}
	}
	l.observeMeters(c, g)
	l.inBase = l.inBase && len(l.Meters) == 0 && l.Prepaid == 0

	remaining := l.deductPrepaid(c)
	for i := range c.estimates {
		e := &c.estimates[i]
		p := c.partitionOf(e.transfer)
		if p == nil {
			continue
		}
		var size batching.Size
		if !afterGap { // after a gap the bytes belong to earlier hours, so only records are counted
			size = c.sizeOf(e.TopicPartition)
		}
		c.addRead(e.member, new(g.route(e.transfer)), p, e.Offsets*remaining, size, func(l Location) zonePath { return c.Topology.estimatedFetch(p, l) })
	}
	c.boundUnplaced()
}

// observeCommits returns the reads that the group has committed since the previous cycle.
func (l *groupLedger) observeCommits(c *cycle, g *ConsumerGroup) []transfer {
	if !g.Group.CommitsKnown {
		return nil
	}
	unmoved := l.unmoved(c, g.Group.Commits)
	l.At = c.At
	if unmoved {
		return nil
	}
	l.counted, l.logs = g.Group.Commits, l.logs[:0]
	c.reads = c.reads[:0]
	var current *cluster.Topic
	var positions *cursors
	var log *topicLog
	for i := range g.Group.Commits {
		commit := &g.Group.Commits[i]
		topic := c.Topic(commit.Topic)
		partition := topic.Partition(commit.Partition)
		if partition == nil {
			l.counted = nil
			continue
		}
		if topic != current { // commits are sorted by topic
			current, positions, log = topic, l.cursorsOf(topic, c.At), c.logs[topic.Name]
			l.logs = append(l.logs, log)
		}
		if log == nil || commit.Offset > partition.End.Value {
			l.counted = nil
		}
		from := positions.Offsets[partition.ID]
		fetched, replayed := positions.advance(partition, commit.Offset)
		l.inBase = l.inBase && positions.Offsets[partition.ID] == from
		if fetched+replayed == 0 || g.Skipped {
			continue
		}
		firstNew := commit.Offset - fetched
		c.reads = log.appendTransfers(c.reads, commit.TopicPartition, insight.Replay, firstNew-replayed, firstNew)
		c.reads = log.appendTransfers(c.reads, commit.TopicPartition, insight.Fetch, firstNew, commit.Offset)
	}
	if len(l.Topics) > len(l.logs) {
		l.inBase = false
		maps.DeleteFunc(l.Topics, func(_ string, positions *cursors) bool { return !positions.usedAt.Equal(c.At) })
	}
	return c.reads
}

func (l *groupLedger) cursorsOf(topic *cluster.Topic, now time.Time) *cursors {
	was := l.Topics[topic.Name]
	positions := was.fit(topic)
	if positions != was {
		if l.Topics == nil {
			l.Topics = map[string]*cursors{}
		}
		l.Topics[topic.Name], l.inBase = positions, false
	}
	positions.usedAt = now
	return positions
}

// unmoved reports whether commits are those that the previous cycle counted, and would leave
// every cursor where it is.
func (l *groupLedger) unmoved(c *cycle, commits []cluster.Commit) bool {
	return len(commits) > 0 && cluster.Same(l.counted, commits) && l.At.Equal(c.previous) &&
		!slices.ContainsFunc(l.logs, func(log *topicLog) bool { return !log.grewOnlyAt.Equal(c.At) })
}

// observeMeters counts the bytes that members report, and adds to c.estimates the
// held reads that those reports do not cover.
func (l *groupLedger) observeMeters(c *cycle, g *ConsumerGroup) {
	if len(l.Meters) == 0 && !g.HasMetrics {
		return
	}
	assigned, anyLeft := meteredPartitions(g), false
	for _, id := range slices.Sorted(maps.Keys(l.Meters)) {
		if assigned[id] == nil {
			l.stopMeter(c, l.Meters[id])
			delete(l.Meters, id)
			anyLeft = true
		}
	}
	if l.Meters == nil {
		l.Meters = map[string]*meter{}
	}

	for _, id := range slices.Sorted(maps.Keys(assigned)) {
		if l.Meters[id] == nil {
			l.Meters[id] = new(meter)
		}
		m, member := l.Meters[id], g.Assignee(assigned[id][0])
		m.Reader, m.MemberID = member.Location, id
		m.InArrears = m.InArrears || anyLeft // the last commit of a member that left may be credited to this one
		received, change := m.Counters.observe(c, member.Metrics, member.Metrics.BytesInByBroker)
		switch {
		case change == countersRose && m.Live:
			m.reconcile(c, c.countMeasured(g, member, received, m.Held, l.assumedReads(c, assigned[id])))
		case change != countersUnchanged:
			l.stopMeter(c, m)
			m.Live, m.InArrears = !m.Counters.stale(c), c.elapsed > 0
		case m.Counters.stale(c):
			l.stopMeter(c, m)
		}
	}
}

// meteredPartitions returns the partitions of each member that reports its bytes,
// by member id.
func meteredPartitions(g *ConsumerGroup) map[string][]cluster.TopicPartition {
	assigned := map[string][]cluster.TopicPartition{}
	metered := func(tp cluster.TopicPartition) (id string, ok bool) {
		member := g.Assignee(tp)
		return member.MemberID, member.Metrics != nil && len(member.Metrics.BytesInByBroker) > 0
	}
	for i := range g.Group.Members {
		m := &g.Group.Members[i]
		own, first := 0, assigned[m.ID] == nil
		for ; first && own < len(m.Assigned); own++ {
			if id, ok := metered(m.Assigned[own]); !ok || id != m.ID {
				break
			}
		}
		if own > 0 { // usually all of them, which then need no copy
			assigned[m.ID] = m.Assigned[:own:own]
		}
		for _, tp := range m.Assigned[own:] {
			if id, ok := metered(tp); ok {
				assigned[id] = append(assigned[id], tp)
			}
		}
	}
	if len(assigned) == 0 && g.Group.State != cluster.StateStable { // a rebalance hides the assignment
		for _, commit := range g.Group.Commits {
			if id, ok := metered(commit.TopicPartition); ok {
				assigned[id] = append(assigned[id], commit.TopicPartition)
			}
		}
	}
	return assigned
}

// assumedReads returns what a member read if it kept up with this cycle's writes.
// They are used where the member has not committed, and are valid until the next call.
func (l *groupLedger) assumedReads(c *cycle, partitions []cluster.TopicPartition) []transfer {
	c.assumed = slices.Grow(c.assumed[:0], len(partitions))
	reads := c.assumed[:len(partitions)]
	for i, tp := range partitions {
		reads[i] = transfer{TopicPartition: tp, Kind: insight.Fetch, Offsets: float64(c.written(tp))}
		if l.Topics[tp.Topic].replaying(tp.Partition) {
			reads[i].Kind = insight.Replay
		}
	}
	return reads
}

// stopMeter goes back to estimating a member's reads, starting with those it holds.
func (l *groupLedger) stopMeter(c *cycle, m *meter) {
	if m.Ahead > 0 {
		l.Prepaid, l.PrepaidAt = l.Prepaid+m.Ahead, c.At
	}
	m.Live, m.Ahead = false, 0
	m.release(c, 1)
}

// deductPrepaid sets Prepaid against c.estimates, and returns the share of them
// that is still to be counted.
func (l *groupLedger) deductPrepaid(c *cycle) float64 {
	if l.Prepaid == 0 || c.isGap(c.At.Sub(l.PrepaidAt)) {
		l.Prepaid = 0
		return 1
	}
	var bytes float64
	for _, e := range c.estimates {
		bytes += c.bytesOf(e.transfer)
	}
	if bytes == 0 {
		return 1
	}
	deducted := min(l.Prepaid, bytes)
	l.Prepaid -= deducted
	return 1 - deducted/bytes
}
