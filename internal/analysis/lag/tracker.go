// Package lag follows a group's commits against the logs that it reads: how far
// behind it is, which way that is going, and what has stopped moving.
package lag

import (
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/growth"
	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Tracker is what is remembered of one group's commits.
type Tracker struct {
	Topics map[string]*topicCursors
	// Subscribed lists the topics of the last stable membership, sorted. It is
	// empty if the group has never been seen with members.
	Subscribed []string
	Flow       timeseries.Series[totals]
	Rhythm     commitStats
	Outpaced   bool
	Rewind     Rewind
	Loss       Loss
	// Unattended counts the cycles in which commits advanced with no member, since
	// the group last had one.
	Unattended int
	AdvancedAt time.Time
}

type topicCursors struct {
	Born    time.Time // of the log that the cursors point into
	Cursors []cursor  // by partition
}

// Report is a group's backlog in one cycle.
type Report struct {
	insight.Lag
	Partitions []insight.Partition

	// Patience is how long a commit may stand still with records to read before
	// that is unusual for this group. Until Learned it is only a floor, and until
	// Sure it may still be too short.
	Patience      time.Duration
	Learned, Sure bool
	// AdvancedAt is when a commit last moved forward, or zero if none was seen to.
	AdvancedAt time.Time
	// Outpaced is set while the backlog keeps growing.
	Outpaced bool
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
}

// Rewind is the latest move of a group's commits backwards.
type Rewind struct {
	At        time.Time
	Records   int64
	Remaining int64 // still to be read again
}

// Loss is the latest sight of records that expired unread.
type Loss struct {
	At        time.Time
	Records   int64
	Partition cluster.TopicPartition // where most were lost
}

// World is all that a group's commits are measured against.
type World struct {
	Snapshot *cluster.Snapshot
	Logs     growth.Logs
}

func (w World) countPartitions(topics []string) (n int) {
	for _, name := range topics {
		if log := w.Logs[name]; log != nil {
			n += len(log.Partitions)
		}
	}
	return n
}

// Observe takes in a group whose commits are known. attended says whether it has
// had a member at any time since the previous look.
func (t *Tracker) Observe(g *cluster.Group, attended bool, world World, tick timeseries.Tick) Report {
	t.followSubscription(g)
	sweep := partitionScan{tick: tick, patience: t.Rhythm.patience(tick), empty: true}
	previous := t.Topics
	t.Topics = make(map[string]*topicCursors, len(previous))

	names, commits := t.topicNames(g), g.Commits
	sweep.partitions = slices.Grow(sweep.partitions, world.countPartitions(names))
	for _, name := range names {
		topic, log := world.Snapshot.Topic(name), world.Logs[name]
		if topic == nil {
			if assigned(g, name) { // it exists, but is hidden from us
				sweep.unreadable++
			}
			continue
		}
		state := previous[name].carry(topic, log)
		t.Topics[name] = state
		_, subscribed := slices.BinarySearch(t.Subscribed, name)
		for i := range topic.Partitions {
			at := position{topic: topic, partition: &topic.Partitions[i], log: log}
			at.commit, commits = seek(commits, at.name())
			sweep.visit(at, &state.Cursors[i], subscribed || len(t.Subscribed) == 0)
		}
	}
	return t.conclude(g, attended, &sweep)
}

func (t *Tracker) conclude(g *cluster.Group, attended bool, s *partitionScan) Report {
	now := s.tick.Now
	r := Report{Lag: s.sum(), Partitions: s.partitions, Incomplete: s.unreadable > 0, Empty: s.empty}

	switch {
	case attended:
		t.Unattended = 0
	case s.moved.Consumed > 0:
		t.Unattended++
	}
	// A group that members once ran is likelier to have been reset than to have
	// turned to assigning itself. A second move settles it.
	r.SelfAssigned = t.Unattended > 1 || t.Unattended == 1 && g.ProtocolType == ""
	if !attended && !r.SelfAssigned {
		r.Skipped, s.moved.Consumed = s.moved.Consumed, 0
	}
	if s.moved.Consumed > 0 {
		t.AdvancedAt = now
		t.Rhythm.learn(s)
	}

	// Members that commit out of order step back by a few records.
	const smallestRewind = 10
	if s.rewound >= smallestRewind || s.rewound > 0 && !attended {
		t.Rewind, r.Replayed = Rewind{At: now, Records: s.rewound}, s.rewound
	}
	if t.Rewind.Remaining > 0 || r.Replayed > 0 {
		t.Rewind.Remaining = s.toReplay
	}
	if s.lost > 0 {
		t.Loss = Loss{At: now, Records: s.lost, Partition: s.mostLost.TopicPartition}
	}

	t.followFlow(&r, s.moved, s.tick)
	r.Patience, r.Learned, r.Sure = t.Rhythm.patience(s.tick), t.Rhythm.learned(), t.Rhythm.sure()
	r.AdvancedAt, r.Rewind, r.Loss = t.AdvancedAt, t.Rewind, t.Loss
	return r
}

// followSubscription keeps the last list through rebalances and empty spells,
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

func (t *Tracker) topicNames(g *cluster.Group) []string {
	names := slices.Clone(t.Subscribed)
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

// carry returns cursors that fit topic, keeping c's if they point into its log.
func (c *topicCursors) carry(topic *cluster.Topic, log *growth.Log) *topicCursors {
	if c == nil || !c.Born.Equal(log.Born) {
		c = &topicCursors{Born: log.Born}
	}
	if missing := len(topic.Partitions) - len(c.Cursors); missing > 0 {
		c.Cursors = append(c.Cursors, make([]cursor, missing)...)
	}
	return c
}

// seek returns the commit for tp, if any, and the sorted commits after it.
func seek(commits []cluster.Commit, tp cluster.TopicPartition) (*cluster.Commit, []cluster.Commit) {
	for len(commits) > 0 && commits[0].Compare(tp) < 0 {
		commits = commits[1:]
	}
	if len(commits) == 0 || commits[0].TopicPartition != tp {
		return nil, commits
	}
	return &commits[0], commits[1:]
}
