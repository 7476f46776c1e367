package commits

import (
	"encoding/binary"
	"math/bits"
	"sync"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// Packed holds a Table's rows in about a tenth of their space. It is how checkpoints hold
// them, and how a group that is not reading keeps them.
type Packed struct {
	Count  int
	Topics []string
	Owners []*Owner
	// Data has, for each row, a mask of the words that differ from those of the row before,
	// and then their differences. All are varints.
	Data []byte
}

// spareRows saves a group that is unpacked in every cycle from allocating its rows each time.
var spareRows sync.Pool

// spare returns n rows, which may hold anything.
func spare(n int) []Row {
	rows, ok := spareRows.Get().(*[]Row)
	if ok && n <= cap(*rows) && cap(*rows) <= 2*n {
		return (*rows)[:n]
	}
	return make([]Row, n)
}

// Pack moves the rows into t.Packed. Call Unpack before any other method.
func (t *Table) Pack() {
	if len(t.Rows) == 0 {
		return
	}
	t.Packed.fill(t.Rows)
	spareRows.Put(new(t.Rows))
	t.Rows = nil
}

// PackedCopy returns the table as Pack would leave it.
func (t *Table) PackedCopy() (packed Table) {
	if len(t.Rows) == 0 {
		return Table{Packed: t.Packed}
	}
	packed.Packed.fill(t.Rows)
	return packed
}

// Unpack brings back the rows, if they are packed.
func (t *Table) Unpack() {
	p := &t.Packed
	if p.Count == 0 {
		return
	}
	t.Rows = spare(p.Count)
	var w words
	data := p.Data
	for i := range t.Rows {
		mask, n := binary.Uvarint(data)
		for data = data[n:]; mask != 0; mask &= mask - 1 {
			difference, n := binary.Varint(data)
			w[bits.TrailingZeros64(mask)] += difference
			data = data[n:]
		}
		w.toRow(&t.Rows[i], i, p)
	}
	p.Count = 0 // its slices stay, for the next Pack to reuse
}

func (p *Packed) fill(rows []Row) {
	*p = Packed{Count: len(rows), Topics: p.Topics[:0], Owners: p.Owners[:0], Data: p.Data[:0]}
	var owners map[*Owner]int64
	var previous, w words
	for i := range rows {
		row := &rows[i]
		if i == 0 || row.Partition.Topic != rows[i-1].Partition.Topic {
			p.Topics = append(p.Topics, row.Partition.Topic)
		}
		owner := previous[ownerWord]
		if i == 0 || row.Owner != rows[i-1].Owner {
			owner = owners[row.Owner]
		}
		if owner == 0 && row.Owner != nil {
			if owners == nil {
				owners = map[*Owner]int64{}
			}
			p.Owners = append(p.Owners, row.Owner)
			owner = int64(len(p.Owners))
			owners[row.Owner] = owner
		}
		w.fromRow(row, i, int64(len(p.Topics)-1), owner)

		var mask uint64
		for j := range w {
			if w[j] != previous[j] {
				mask |= 1 << j
			}
		}
		for p.Data = binary.AppendUvarint(p.Data, mask); mask != 0; mask &= mask - 1 {
			j := bits.TrailingZeros64(mask)
			p.Data = binary.AppendVarint(p.Data, w[j]-previous[j])
			previous[j] = w[j]
		}
	}
}

// words is a row as integers. Checkpoints fix their order, so add new ones at the end.
type words [20]int64

// ownerWord is the word that holds a place in Packed.Owners, from one; zero means no owner.
const ownerWord = 19

// fromRow takes the row's index from its partition, which leaves the same word throughout a topic.
func (w *words) fromRow(r *Row, index int, topic, owner int64) {
	p := &r.Progress
	flags := int64(p.Move) | int64(p.OwnersLeft)<<8 | bit(p.Known, 16) | bit(p.WithinLog, 17) | bit(p.HasLag, 18) | bit(p.BeforeStart, 19) |
		bit(p.LastWaitStalled, 20) | bit(p.CommittedLate, 21) | bit(p.EndWithoutCommit.Known, 22) | bit(r.CreditedOffset.Known, 23)
	*w = words{
		p.Offset, p.End, p.Written, p.EndAtCommit, p.Advance, r.CreditedOffset.Value, int64(p.Behind), int64(p.Waiting), p.MovedAt, p.LogCreated,
		p.Markers, p.RewoundFrom, int64(p.Slow.Took), p.Slow.Records, p.Slow.Written, p.EndWithoutCommit.Value,
		flags, topic, int64(r.Partition.Partition) - int64(index), owner,
	}
}

func (w *words) toRow(r *Row, index int, from *Packed) {
	flags := w[16]
	has := func(n int) bool { return flags>>n&1 != 0 }
	r.Partition = cluster.TopicPartition{Topic: from.Topics[w[17]], Partition: int32(w[18] + int64(index))}
	r.CreditedOffset = cluster.Maybe[int64]{Value: w[5], Known: has(23)}
	r.Progress = Progress{
		Offset: w[0], End: w[1], Written: w[2], EndAtCommit: w[3], Advance: w[4], Behind: time.Duration(w[6]), Waiting: time.Duration(w[7]),
		MovedAt: w[8], LogCreated: w[9], Markers: w[10], RewoundFrom: w[11],
		Slow:             SlowCommit{Took: time.Duration(w[12]), Records: w[13], Written: w[14]},
		EndWithoutCommit: cluster.Maybe[int64]{Value: w[15], Known: has(22)},
		Move:             Move(flags), OwnersLeft: uint8(flags >> 8),
		Known: has(16), WithinLog: has(17), HasLag: has(18), BeforeStart: has(19), LastWaitStalled: has(20), CommittedLate: has(21),
	}
	r.Owner = nil
	if owner := w[ownerWord]; owner > 0 {
		r.Owner = from.Owners[owner-1]
	}
}

func bit(set bool, n int) int64 {
	if set {
		return 1 << n
	}
	return 0
}
