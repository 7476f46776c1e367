package insight

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// Partition is a group's position in one partition that it has a commit for, is
// assigned or subscribes to. Every cycle builds one for each, so its size matters.
type Partition struct {
	cluster.TopicPartition
	Owner  string               // a Member.Name; empty when unassigned
	Commit cluster.Maybe[int64] // unknown means "no commit"
	End    cluster.Maybe[int64]

	Lag              CompactFigure[int64]
	Expired, Markers int64
	Behind           CompactFigure[time.Duration]
	// Waiting is how long the commit has been unchanged with records to read.
	Waiting time.Duration

	Unsubscribed    bool // the group no longer reads this topic; left out of sums
	BeyondEnd       bool // the commit has stayed past the end of the log
	OpenTransaction bool // the commit is at a transaction that is still open
	// Remote says whether its next unread record is only in remote storage.
	Remote cluster.Maybe[bool]
	// SlowCommits is set if its last commit took long and left it behind, and at that pace
	// the next is not overdue.
	SlowCommits bool
	// CommittedLate is set if its last commit left old records unread.
	CommittedLate bool
	// OwnersLeft counts the members that left while they held it, since its commit last
	// moved. Those that Kubernetes stopped on purpose do not count.
	OwnersLeft uint8
}

// AgeIsExact reports whether Behind is known, and is more than a lower bound.
func (p *Partition) AgeIsExact() bool { return p.Behind.Known() && p.Behind.Basis != WrittenUnwatched }

// HasBacklog reports whether the partition is known to hold records that the group has not read.
func (p *Partition) HasBacklog() bool { return p.Lag.Value > 0 && p.Behind.Basis != CommitsOneShort }

// CompactFigure is a cluster.Figure in half the space. Its zero value is unknown.
type CompactFigure[T any] struct {
	Value T
	Basis Basis
}

// Figure returns the value with its evidence, bound and basis.
func (f CompactFigure[T]) Figure() cluster.Figure[T] {
	b := &bases[f.Basis]
	return cluster.Figure[T]{Value: f.Value, Evidence: b.evidence, Bound: b.bound, Basis: b.text}
}

// Known reports whether the figure has a value.
func (f CompactFigure[T]) Known() bool { return bases[f.Basis].evidence != cluster.Unknown }

// Basis is a code for how a partition's lag or age is known, or why it is not.
type Basis uint8

// The bases.
const (
	NoCommit Basis = iota
	EndUnreadable
	NeedsSecondCollection
	FromOffsets
	MayBeCompacted
	MayBeMarker
	NothingUnread
	FromTimestamp
	FromLogGrowth
	WrittenUnwatched
	CommitsOneShort
	FromBroker
	MayBeAcknowledged
	FromPosition
	NoPosition
)

var bases = [...]struct {
	evidence cluster.Evidence
	bound    cluster.Bound
	text     string
}{
	NoCommit:              {cluster.Unknown, cluster.Exact, "no commit"},
	EndUnreadable:         {cluster.Unknown, cluster.Exact, "the partition's end offset could not be read"},
	NeedsSecondCollection: {cluster.Unknown, cluster.Exact, "needs a second collection"},
	FromOffsets:           {cluster.Measured, cluster.Exact, "end offset minus committed offset"},
	MayBeCompacted:        {cluster.Inferred, cluster.AtMost, "compaction may have removed some of these offsets"},
	MayBeMarker:           {cluster.Inferred, cluster.AtMost, "the lag may be only a transaction marker; the Read ACL on the topic would show whether it is"},
	NothingUnread:         {cluster.Measured, cluster.Exact, "nothing is unread"},
	FromTimestamp:         {cluster.Measured, cluster.Exact, "the timestamp of the first unread batch"},
	FromLogGrowth:         {cluster.Inferred, cluster.Exact, "when the end offset passed the commit"},
	WrittenUnwatched:      {cluster.Inferred, cluster.AtLeast, "written while Rackpulse was not watching"},
	CommitsOneShort:       {cluster.Inferred, cluster.Exact, "nothing is unread: the group commits the offset of its last record, not the next"},
	FromBroker:            {cluster.Measured, cluster.Exact, "the broker's count of unacknowledged records"},
	MayBeAcknowledged:     {cluster.Inferred, cluster.AtMost, "the broker gives no lag, and records past the start offset may be acknowledged"},
	FromPosition:          {cluster.Inferred, cluster.Exact, "end offset minus the position in the client's own metrics"},
	NoPosition:            {cluster.Unknown, cluster.Exact, "no commit, and no position in current client metrics"},
}

func (b Basis) String() string { return bases[b].text }
