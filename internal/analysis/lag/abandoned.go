package lag

import (
	"math"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/commits"
	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// abandoned stands in for the rows of a group that has no member and commits nothing. While its logs only grow,
// each partition's lag grows with its end and its age with the time. So the rows can stay
// packed, and its partitions can be listed on demand.
type abandoned struct {
	commits    []cluster.Commit
	topics     []*cluster.Topic // in the latest cycle
	partitions []unread         // of those topics, in order; it never changes
	// youngest is the least age that any of them took from its log's history.
	youngest time.Duration
	lost     lostRecords

	at time.Time // the latest cycle
	// passed is the time since partitions was made, and rowsAt how much of it the rows hold.
	passed, rowsAt time.Duration
}

// unread is what does not change of an abandoned partition, and where the rest began.
type unread struct {
	commit                int64
	behind, waiting       time.Duration
	markers               uint32
	lagBasis, behindBasis insight.Basis
	ownersLeft            uint8
	committedLate         bool
}

func unreadOf(p *insight.Partition) unread {
	return unread{
		commit: p.Commit.Value, markers: uint32(p.Markers), behind: p.Behind.Value, waiting: p.Waiting,
		lagBasis: p.Lag.Basis, behindBasis: p.Behind.Basis, committedLate: p.CommittedLate,
	}
}

func (u *unread) committed() bool { return u.lagBasis != insight.NoCommit }

// mayGrow reports whether more records would change no basis.
func (u *unread) mayGrow() bool {
	return u.behindBasis != insight.NothingUnread && u.lagBasis != insight.MayBeMarker
}

// next returns the offset of the first unread record in log.
func (u *unread) next(log *cluster.Partition) int64 {
	if log.Start.Known && log.Start.Value > u.commit {
		return min(log.Start.Value, log.End.Value) + int64(u.markers)
	}
	return u.commit + int64(u.markers)
}

// abandon returns nil if the scan found anything that needs the rows to follow.
func abandon(in *Input, s *partitionScan, topics []*cluster.Topic, rows []commits.Row) *abandoned {
	if s.changed || s.beganToExpire || s.toReplay > 0 || s.counted == 0 && len(rows) > 0 {
		return nil
	}
	a := &abandoned{
		commits: in.Group.Commits, topics: append([]*cluster.Topic(nil), topics...), partitions: make([]unread, len(rows)),
		youngest: math.MaxInt64 / 2, lost: s.lost, at: in.Tick.Now,
	}
	for i := range rows {
		p, u := &s.partitions[i], &a.partitions[i]
		if !followsFromItsEnd(p, &rows[i].Progress, in.Group.Commits) {
			return nil
		}
		*u = unreadOf(p)
		u.ownersLeft = rows[i].Progress.OwnersLeft
		if p.Lag.Value > 0 {
			age, _ := in.Logs[p.Topic].Age(p.Partition, p.End.Value-p.Lag.Value)
			a.youngest = min(a.youngest, age)
		}
	}
	return a
}

// followsFromItsEnd reports whether a partition's figures will change only as unread says.
func followsFromItsEnd(p *insight.Partition, row *commits.Progress, all []cluster.Commit) bool {
	switch {
	case !p.End.Known || p.Unsubscribed || p.Markers > math.MaxUint32:
		return false
	case !p.Commit.Known:
		return true
	case p.Commit.Value > p.End.Value || p.BeyondEnd || p.OpenTransaction || p.SlowCommits:
		return false
	case !p.Behind.Known() || p.Behind.Basis == insight.CommitsOneShort || p.Lag.Basis == insight.FromBroker:
		return false
	case p.Lag.Value != thresholds.PossibleMarkers:
		return true
	}
	// With time, a lag of one may yet be put down to a marker or to commits that are one short.
	commit, _ := seek(all, p.TopicPartition)
	return row.Advance == 0 && (commit.Unread.Known || p.Lag.Basis == insight.MayBeMarker)
}

// scan fills in an empty s, as a scan of the rows would. It returns false, and leaves a as it
// was, if more has happened than a allows for. a may be nil.
func (a *abandoned) scan(in *Input, s *partitionScan) bool {
	if a == nil || !in.Abandoned || s.observed == 0 || !cluster.Same(a.commits, in.Group.Commits) {
		return false
	}
	topics, passed, partitions := make([]*cluster.Topic, len(a.topics)), a.passed+s.observed, a.partitions
	for i, was := range a.topics {
		at := position{topic: in.Snapshot.Topic(was.Name), log: in.Logs[was.Name]}
		if at.topic == nil || at.topic.ID != was.ID || at.topic.Config != was.Config || len(at.topic.Partitions) != len(was.Partitions) ||
			at.log.RevisedUpTo() >= a.youngest+passed {
			return false
		}
		topics[i] = at.topic
		if !s.visitTopic(&at, was.Partitions, partitions, passed) {
			return false
		}
		partitions = partitions[len(was.Partitions):]
	}
	s.lost, a.topics, a.passed, a.at = a.lost, topics, passed, in.Tick.Now
	return true
}

// visitTopic counts a topic's partitions, which were last in the previous cycle. It returns
// false if one has changed in a way that matters, other than by growing.
func (s *partitionScan) visitTopic(at *position, last []cluster.Partition, partitions []unread, passed time.Duration) bool {
	// Where only age decides what is deleted, a backlog adds nothing but its offsets to an older one.
	config := &at.topic.Config
	byAgeAlone := config.Known && !config.Value.Tiered && config.Value.RetentionBytes <= 0
	var older *unread
	for i := range last {
		u, log, was := &partitions[i], &at.topic.Partitions[i], &last[i]
		end, next := log.End.Value, u.next(log)
		if !log.End.Known || end < was.End.Value || end > was.End.Value && !u.mayGrow() {
			return false
		}
		s.hasRecords = s.hasRecords || log.End != log.Start
		if !u.committed() {
			s.uncommitted++
			continue
		}
		mayBeBlocked := next < end && log.LastStable == cluster.Some(next) // by an open transaction
		if mayBeBlocked || next != u.next(was) {
			return false
		}

		at.partition, s.committedLate = log, s.committedLate || u.committedLate
		s.moved.Produced += end - was.End.Value
		if byAgeAlone && older != nil && u.behindBasis == older.behindBasis && u.behind <= older.behind && !log.LocalStart.Known {
			markers := int64(u.markers)
			s.countOffsets(at, insight.CompactFigure[int64]{Value: end - next, Basis: u.lagBasis}, markers, next-u.commit-markers)
			continue
		}
		var p insight.Partition
		u.describe(&p, at, passed)
		s.count(at, &p)
		older = u
	}
	return true
}

// describe fills in an empty p, but for Remote.
func (u *unread) describe(p *insight.Partition, at *position, passed time.Duration) {
	p.TopicPartition, p.End, p.Lag.Basis, p.Behind.Basis = at.name(), at.partition.End, u.lagBasis, u.behindBasis
	p.OwnersLeft, p.CommittedLate = u.ownersLeft, u.committedLate
	if !u.committed() {
		return
	}
	next := u.next(at.partition)
	p.Commit, p.Markers, p.Lag.Value = cluster.Some(u.commit), int64(u.markers), p.End.Value-next
	p.Expired = next - u.commit - p.Markers
	if p.Lag.Value > 0 {
		p.Behind.Value, p.Waiting = u.behind+passed, u.waiting+passed
	}
}

// lister returns a function that lists the partitions as they are now. It reads only what never
// changes, so any goroutine may call it at any time.
func (a *abandoned) lister() func() []insight.Partition {
	topics, partitions, passed := a.topics, a.partitions, a.passed
	return func() []insight.Partition {
		list, row := make([]insight.Partition, len(partitions)), 0
		for _, topic := range topics {
			for i := range topic.Partitions {
				at, p := position{topic: topic, partition: &topic.Partitions[i]}, &list[row]
				partitions[row].describe(p, &at, passed)
				if p.Commit.Known {
					at.noteRemote(p)
				}
				row++
			}
		}
		return list
	}
}

// Lister returns a function that lists a report's partitions again, from less than a third of
// their memory. It returns nil if they cannot be worked out from that.
func (r *Report) Lister(snap *cluster.Snapshot) func() []insight.Partition {
	a := abandoned{partitions: make([]unread, len(r.Partitions))}
	for _, name := range r.Topics {
		a.topics = append(a.topics, snap.Topic(name))
	}
	for i := range r.Partitions {
		a.partitions[i] = unreadOf(&r.Partitions[i])
	}
	list := a.lister()
	if !slices.Equal(list(), r.Partitions) {
		return nil
	}
	return list
}

// updateRows gives the rows the changes that the scans which were left out would have made.
func (a *abandoned) updateRows(rows []commits.Row) {
	missed := a.passed - a.rowsAt
	a.rowsAt = a.passed
	for _, topic := range a.topics {
		for i := range topic.Partitions {
			switch p, end := &rows[i].Progress, topic.Partitions[i].End; {
			case !p.Known:
				p.EndWithoutCommit = end
			case p.HasLag:
				p.End, p.Behind, p.Waiting = end.Value, p.Behind+missed, p.Waiting+missed
			default:
				p.MovedAt = a.at.UnixMilli()
			}
		}
		rows = rows[len(topic.Partitions):]
	}
}

// UpdateRows brings the table of an abandoned group up to date, as a checkpoint needs.
func (t *Tracker) UpdateRows(table *commits.Table) {
	if t.abandoned != nil {
		table.Unpack()
		t.abandoned.updateRows(table.Rows)
		table.Pack()
	}
}
