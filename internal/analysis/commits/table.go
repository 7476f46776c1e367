package commits

import (
	"iter"
	"slices"
	"sort"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// Table has a row for each partition that a group reads. It is a sorted slice and
// not a map, because each cycle passes over it several times in order.
type Table struct {
	Rows   []Row // empty while they are packed
	Packed Packed

	last  int  // the index that Find returned last
	owned bool // see SetOwned
}

// Row is what is remembered of one group in one partition.
type Row struct {
	Partition cluster.TopicPartition
	// Progress is kept by the lag package.
	Progress Progress
	// Owner and CreditedOffset are kept by the membership package. Owner is nil until the
	// partition is first assigned. CreditedOffset is that of the last commit that was
	// credited to a member; the offsets topic may be read ahead of Progress or behind it.
	Owner          *Owner
	CreditedOffset cluster.Maybe[int64]
}

// Progress is a commit as it was last compared with its log.
type Progress struct {
	LogCreated  int64 // in Unix milliseconds; it differs once the topic is recreated
	Offset, End int64
	Written     int64 // by how much End grew in the latest cycle
	// Behind is the age of the oldest unread record, and Waiting how long Offset has
	// been unchanged with records to read.
	Behind, Waiting time.Duration
	Markers         int64 // transaction markers that were seen to follow Offset
	RewoundFrom     int64 // the highest commit before a rewind
	EndAtCommit     int64 // End when Offset last moved, or had nothing to read
	Advance         int64 // of that move
	MovedAt         int64 // when EndAtCommit was read, in Unix milliseconds
	Slow            SlowCommit
	// EndWithoutCommit is the end offset when the partition was first seen with no commit.
	EndWithoutCommit cluster.Maybe[int64]

	Move                           Move // in the latest cycle
	Known                          bool // Offset and End are set
	WithinLog, HasLag, BeforeStart bool
	// LastWaitStalled is set if the last wait that ended had passed the stall timeout.
	LastWaitStalled bool
	// CommittedLate is as in insight.Partition.
	CommittedLate bool
	// OwnersLeft is raised by the membership package, and cleared when Offset moves.
	OwnersLeft uint8
}

// SlowCommit describes the last move of a commit if it left the partition behind,
// and shows the pace at which the group can read. Otherwise it is zero.
type SlowCommit struct {
	Took             time.Duration
	Records, Written int64 // read and written in that time
}

// Next sets next to the progress of a new commit, with its move from p.
func (p *Progress) Next(next *Progress, log *cluster.Partition, offset int64) {
	*next = Progress{}
	next.LogCreated, next.Known, next.Offset, next.End, next.WithinLog = p.LogCreated, true, offset, log.End.Value, InLog(log, offset)
	next.RewoundFrom, next.LastWaitStalled = p.RewoundFrom, p.LastWaitStalled
	if p.Known {
		next.Written = max(next.End-p.End, 0)
	}
	switch {
	case p.WithinLog, p.Known && offset == p.Offset:
		next.Move = Classify(p.Offset, offset)
	case p.Known:
		next.Move = FromOutsideLog
	}
}

// Owner is the last member that held a partition. It outlives a rebalance and the
// member's departure. Rows share it, so it never changes.
type Owner struct {
	Key string // of the member; empty once it has left
	Placement
}

// Placement is where a member runs, and what it tells brokers about that.
type Placement struct {
	Zone string // empty if unknown
	Rack string
	// MayHideRack is set for a client that can fetch with a rack without telling
	// its group, as sarama and Java 4.0 under KIP-848 do.
	MayHideRack bool
}

// Find returns a partition's row, or nil. The pointer is valid until the next Add or
// Keep. Finding rows in their order takes constant time.
func (t *Table) Find(tp cluster.TopicPartition) *Row {
	for _, at := range [...]int{t.last + 1, t.last, 0} {
		if at < len(t.Rows) && t.Rows[at].Partition.Partition == tp.Partition && t.Rows[at].Partition.Topic == tp.Topic {
			t.last = at
			return &t.Rows[at]
		}
	}
	at := sort.Search(len(t.Rows), func(i int) bool { return t.Rows[i].Partition.Compare(tp) >= 0 })
	if at == len(t.Rows) || t.Rows[at].Partition != tp {
		return nil
	}
	t.last = at
	return &t.Rows[at]
}

// Add adds a row for each of the partitions that has none.
func (t *Table) Add(partitions iter.Seq[cluster.TopicPartition]) {
	added := t.Rows[len(t.Rows):] // in the spare room, if Reserve made any
	for tp := range partitions {
		if t.Find(tp) == nil {
			added = append(added, Row{Partition: tp})
		}
	}
	if len(added) == 0 {
		return
	}
	t.owned = false
	all := append(t.Rows, added...)
	slices.SortFunc(all, func(a, b Row) int { return a.Partition.Compare(b.Partition) })
	t.Rows = slices.CompactFunc(all, func(a, b Row) bool { return a.Partition == b.Partition })
}

// Reserve makes room for that many rows in all.
func (t *Table) Reserve(rows int) {
	if rows > cap(t.Rows) {
		t.Rows = append(spare(rows)[:0], t.Rows...)
	}
}

// Keep drops the rows of all other partitions.
func (t *Table) Keep(wanted func(cluster.TopicPartition) bool) {
	t.owned = false
	t.Rows = slices.DeleteFunc(t.Rows, func(r Row) bool { return !wanted(r.Partition) })
}

// SetOwned records whether every assigned partition was found with the right Owner already.
func (t *Table) SetOwned(owned bool) { t.owned = owned }

// Owned returns what SetOwned recorded, or false if rows have been added or dropped since.
func (t *Table) Owned() bool { return t.owned }
