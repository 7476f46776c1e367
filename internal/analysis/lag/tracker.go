// Package lag compares a group's commits with the logs that it reads: how far
// behind it is, whether that grows or shrinks, and which commits have stopped.
package lag

import (
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/commits"
	"github.com/rackpulse/rackpulse/internal/analysis/growth"
	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Tracker is what is remembered of one group's backlog as a whole. Its partitions
// are in a commits.Table.
type Tracker struct {
	// Subscribed lists the topics of the last stable membership, sorted. It is
	// empty if the group has never been seen with members.
	Subscribed []string
	Totals     timeseries.Series[totals]
	Stats      commitStats
	Ends       endCommits
	Outpaced   bool
	Rewind     Rewind
	Loss       Loss
	// Unattended counts the cycles in which it committed with no member, since
	// the group last had one. Checkpoints fix its name.
	Unattended int
	AdvancedAt time.Time
	// RestedUntil is the latest cycle in which rest stood in for a scan, since the last real one.
	RestedUntil time.Time

	// At most one of these is set.
	rest      *rest
	abandoned *abandoned
	layout    layout
}

// layout describes the partitions of the latest scan.
type layout struct {
	topics          []string
	all, subscribed int
	widest          int // the most partitions of one subscribed topic
}

// Report is a group's backlog in one cycle.
type Report struct {
	insight.Lag
	Partitions []insight.Partition
	// Unchanged is set if Partitions is the previous report's slice, which must not be written to.
	Unchanged bool
	// Summed is set if the figures of an abandoned group did without its rows. List then replaces
	// Partitions, unless the group has been active.
	Summed bool
	List   func() []insight.Partition
	// Topics are those of the partitions; the next Observe overwrites them. Uncommitted counts the
	// subscribed partitions that have no commit.
	Topics                      []string
	PartitionCount, Uncommitted int
	// Moved is set if some commit is new or has moved.
	Moved bool

	StallTimeout StallTimeout
	// AdvancedAt is when a commit last moved forward, or zero if none was seen to.
	AdvancedAt time.Time
	// NormalAge is the age up to which the time between commits explains a backlog.
	NormalAge time.Duration
	// Outpaced is set from when the backlog keeps growing until it is seen to shrink.
	Outpaced bool
	// HasBacklog is set if some partition has one.
	HasBacklog bool
	// OneShort is set if the group commits the offset of its last record, and MayBeOneShort
	// if it has never been seen to commit the end of a log.
	OneShort, MayBeOneShort bool
	// SelfAssigned is set for a group that commits without members, as Flink does.
	SelfAssigned bool
	// Skipped counts the offsets that a reset jumped over in this cycle, and
	// Replayed those that one went back by.
	Skipped, Replayed int64
	Rewind            Rewind
	Loss              Loss
	// Incomplete is set when some partition's offsets could not be read, and Empty
	// when none of the topics holds a record.
	Incomplete, Empty bool

	layout     layout
	largest    cluster.TopicPartition
	largestLag int64
}

// Rewind is the latest move of a group's commits backwards.
type Rewind struct {
	At        time.Time
	Records   int64
	Remaining int64 // still to be read again
}

// Loss is the latest observation of records that were deleted unread.
type Loss struct {
	At        time.Time
	Records   int64
	Partition cluster.TopicPartition // where most were lost
}

// Input is one cycle's view of a group whose commits are known.
type Input struct {
	Group *cluster.Group
	// HadMembers is set if it has had a member at any time since the previous cycle.
	HadMembers bool
	// SameMembers is set if its kind, state and members are known to be as at the previous observation.
	SameMembers bool
	// Abandoned is set, with SameMembers, if it has no member and has just committed nothing.
	Abandoned bool
	// Active is set once it has been seen with a member or making progress.
	Active   bool
	Snapshot *cluster.Snapshot
	Logs     growth.Logs
	Tick     timeseries.Tick
}

// Observe measures a group's backlog into an empty r. It leaves table with a row for each of the
// group's partitions and no other. Where it can do without the rows, it leaves them packed.
func (t *Tracker) Observe(in *Input, table *commits.Table, r *Report) {
	if t.rest.lasts(in) {
		t.rest.scan.tick, t.RestedUntil, r.Unchanged = in.Tick, in.Tick.Now, true
		t.report(in.Group, &t.rest.scan, r)
		return
	}
	in.Abandoned = in.Abandoned && !in.HadMembers && t.Unattended == 0
	scan := t.newScan(in)
	summed := t.abandoned.scan(in, &scan)
	if !summed {
		scan = t.newScan(in)
		t.scanRows(in, &scan, table)
	}
	t.report(in.Group, &scan, r)
	r.Summed = t.abandoned != nil
	switch {
	case !r.Summed:
	case in.Active: // its verdict may name a partition, and history keeps them all
		r.Partitions = t.abandoned.lister()()
	default:
		r.Partitions, r.List = nil, t.abandoned.lister()
	}
}

func (t *Tracker) newScan(in *Input) partitionScan {
	return partitionScan{
		tick: in.Tick, observed: in.Tick.Observed(), nowMillis: in.Tick.Now.UnixMilli(),
		stallTimeout: t.Stats.stallTimeout(in.Tick).Usual, commitInterval: t.Stats.interval(in.Tick),
		ends: t.Ends, advancedLastCycle: t.AdvancedAt.Equal(in.Tick.Previous), hadMembers: in.HadMembers, atRest: in.SameMembers,
	}
}

// scanRows compares each partition with its row, and notes whether later cycles can do without.
func (t *Tracker) scanRows(in *Input, scan *partitionScan, table *commits.Table) {
	table.Unpack()
	t.endRest(table)
	if t.abandoned != nil {
		t.abandoned.updateRows(table.Rows)
		t.abandoned = nil
	}
	if !in.SameMembers {
		t.followSubscription(in.Group)
	}

	const usualTopics = 4 // that many fit on the stack
	topics, settled := make([]*cluster.Topic, 0, usualTopics), true
	for _, name := range t.appendTopicNames(make([]string, 0, 2*usualTopics), in.Group) {
		topic := in.Snapshot.Topic(name)
		if topic != nil {
			topics = append(topics, topic)
			continue
		}
		settled = false
		if assigned(in.Group, name) { // it exists, but an ACL hides it from us
			scan.countUnreadable()
		}
	}
	if !fits(table, topics) {
		settled = false
		fitTable(table, topics)
	}
	t.visitAll(scan, in, topics, table.Rows)
	settled = settled && scan.observed > 0 && scan.ends == t.Ends
	t.Ends = scan.ends

	restsCheaper := in.Active && scan.atRest // as its partitions need not be listed again
	if settled && in.Abandoned && !restsCheaper && !t.Ends.oneShort() {
		t.abandoned = abandon(in, scan, topics, table.Rows)
	}
	if settled && scan.atRest && t.abandoned == nil {
		t.rest = newRest(in, scan, topics)
	}
}

// visitAll scans the partitions of topics, for each of which there is a row.
func (t *Tracker) visitAll(scan *partitionScan, in *Input, topics []*cluster.Topic, rows []commits.Row) {
	scan.partitions = make([]insight.Partition, len(rows))
	at := position{acknowledges: in.Group.Kind().Has(cluster.Acknowledgements), oneShort: t.Ends.oneShort()}
	unvisited, row := in.Group.Commits, 0
	t.layout = layout{topics: t.layout.topics[:0], all: len(rows)}
	for _, topic := range topics {
		_, subscribed := slices.BinarySearch(t.Subscribed, topic.Name)
		subscribed = subscribed || len(t.Subscribed) == 0
		t.layout.add(topic, subscribed)
		at.topic, at.log = topic, in.Logs[topic.Name]
		created := at.log.Born.UnixMilli()
		for i := range topic.Partitions {
			at.partition = &topic.Partitions[i]
			at.commit, unvisited = seek(unvisited, at.name())
			scan.visit(&at, &scan.partitions[row], &rows[row].Progress, subscribed, created)
			row++
		}
	}
}

func (l *layout) add(topic *cluster.Topic, subscribed bool) {
	n := len(topic.Partitions)
	if n > 0 {
		l.topics = append(l.topics, topic.Name)
	}
	if subscribed {
		l.subscribed, l.widest = l.subscribed+n, max(l.widest, n)
	}
}

// fits reports whether table has exactly the partitions of topics. Both are sorted, so the
// first and last row of each topic tell.
func fits(table *commits.Table, topics []*cluster.Topic) bool {
	rows := table.Rows
	for _, topic := range topics {
		n := len(topic.Partitions)
		if n == 0 {
			continue
		}
		if len(rows) < n || rows[0].Partition != (cluster.TopicPartition{Topic: topic.Name}) ||
			rows[n-1].Partition != (cluster.TopicPartition{Topic: topic.Name, Partition: int32(n - 1)}) {
			return false
		}
		rows = rows[n:]
	}
	return len(rows) == 0
}

// fitTable gives table exactly the partitions of topics, which are sorted.
func fitTable(table *commits.Table, topics []*cluster.Topic) {
	var partitions int
	for _, topic := range topics {
		partitions += len(topic.Partitions)
	}
	table.Reserve(partitions)
	table.Add(func(yield func(cluster.TopicPartition) bool) {
		for _, topic := range topics {
			for i := range topic.Partitions {
				if !yield(cluster.TopicPartition{Topic: topic.Name, Partition: topic.Partitions[i].ID}) {
					return
				}
			}
		}
	})
	if len(table.Rows) > partitions {
		table.Keep(func(tp cluster.TopicPartition) bool {
			topic := cluster.Find(topics, tp.Topic, func(t **cluster.Topic) string { return (*t).Name })
			return topic != nil && (*topic).Partition(tp.Partition) != nil
		})
	}
}

func (t *Tracker) report(g *cluster.Group, s *partitionScan, r *Report) {
	now := s.tick.Now
	r.Lag, r.Partitions, r.Incomplete, r.Empty, r.Replayed, r.Moved = s.sum(), s.partitions, s.unreadable > 0, !s.hasRecords, s.rewound, s.changed
	r.layout, r.Topics, r.PartitionCount, r.Uncommitted = t.layout, t.layout.topics, t.layout.all, s.uncommitted
	r.largest, r.largestLag = s.largest, s.largestLag

	switch {
	case s.hadMembers:
		t.Unattended = 0
	case s.moved.Consumed > 0, !s.changed && !s.hasBacklog && repeatsOffsets(g): // as Flink does while idle
		t.Unattended++
	}
	neverHadMembers := g.ProtocolType == ""
	r.SelfAssigned = t.Unattended >= thresholds.SelfAssignedAdvances || t.Unattended > 0 && neverHadMembers && (s.moved.Consumed > 0 || !t.AdvancedAt.IsZero())
	if !s.hadMembers && !r.SelfAssigned {
		r.Skipped, s.moved.Consumed = s.moved.Consumed, 0
	}
	if s.moved.Consumed > 0 {
		t.AdvancedAt = now
		t.Stats.learn(s)
	}

	if s.rewound > 0 {
		t.Rewind = Rewind{At: now, Records: s.rewound}
	}
	if t.Rewind.Remaining > 0 || s.rewound > 0 {
		t.Rewind.Remaining = s.toReplay
	}
	if s.lost.all > 0 {
		t.Loss = Loss{At: now, Records: s.lost.all, Partition: s.lost.mostIn}
	}

	r.StallTimeout, r.AdvancedAt, r.Rewind, r.Loss = t.Stats.stallTimeout(s.tick), t.AdvancedAt, t.Rewind, t.Loss
	r.HasBacklog, r.OneShort, r.MayBeOneShort = s.hasBacklog, t.Ends.oneShort(), !t.Ends.Reached
	r.NormalAge = NormalAge(t.Stats.Regular.Value(now), s.tick.Interval)
	// Until its members come back, a group that was never seen to read needs rates but no trend.
	if !s.hadMembers && !neverHadMembers && t.AdvancedAt.IsZero() {
		t.Totals.Forget(now.Add(-s.tick.RateWindow()))
	}
	t.followFlow(r, s)
}

// repeatsOffsets reports whether the group has just committed, and only offsets that it already has.
func repeatsOffsets(g *cluster.Group) bool {
	return g.Log != nil && len(g.Log.Commits) > 0 && !slices.ContainsFunc(g.Log.Commits, func(e cluster.CommitEvent) bool {
		commit, _ := seek(g.Commits, e.TopicPartition)
		return commit == nil || commit.Offset != e.Offset
	})
}

// followSubscription keeps the last list while the group rebalances or is empty,
// when Kafka shows none.
func (t *Tracker) followSubscription(g *cluster.Group) {
	if g.State != cluster.StateStable {
		return
	}
	var topics []string
	for i := range g.Members {
		topics = append(topics, g.Members[i].Topics...)
		for _, tp := range g.Members[i].Assigned {
			if len(topics) == 0 || topics[len(topics)-1] != tp.Topic {
				topics = append(topics, tp.Topic)
			}
		}
	}
	if len(topics) > 0 {
		slices.Sort(topics)
		t.Subscribed = slices.Compact(topics)
	}
}

// appendTopicNames appends those that the group subscribes to or has commits for, sorted.
func (t *Tracker) appendTopicNames(names []string, g *cluster.Group) []string {
	names = append(names, t.Subscribed...)
	for i := range g.Commits {
		if i == 0 || g.Commits[i].Topic != g.Commits[i-1].Topic {
			names = append(names, g.Commits[i].Topic)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func assigned(g *cluster.Group, topic string) bool {
	return slices.ContainsFunc(g.Members, func(m cluster.Member) bool {
		return slices.ContainsFunc(m.Assigned, func(tp cluster.TopicPartition) bool { return tp.Topic == topic })
	})
}

// seek returns the commit for tp, if any, and the commits after it.
func seek(sorted []cluster.Commit, tp cluster.TopicPartition) (*cluster.Commit, []cluster.Commit) {
	for ; len(sorted) > 0; sorted = sorted[1:] {
		if sorted[0].TopicPartition == tp {
			return &sorted[0], sorted[1:]
		}
		if sorted[0].Compare(tp) > 0 {
			break
		}
	}
	return nil, sorted
}
