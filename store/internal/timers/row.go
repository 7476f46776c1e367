// Package timers packs how near to a limit every group of a cluster came in one span of
// time. Keeping the groups together lets a page rank them all from a few rows.
package timers

import (
	"cmp"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/store/internal/pack"
)

// Entry is one group's cell.
type Entry struct {
	Entity int64
	history.TimerCell
}

// Row has an entry for each group that had members or an event, by rising Entity.
type Row []Entry

// Sort puts the entries in order.
func (r Row) Sort() {
	slices.SortFunc(r, func(a, b Entry) int { return cmp.Compare(a.Entity, b.Entity) })
}

// The bits of a kind's flags. Each evidence and bound takes two.
const (
	evidenceShift = 2 * iota
	boundShift
	limitEvidenceShift
	limitBoundShift
	hadMembersBit = 1 << 8
	rebalancedBit = 1 << 9
	rolledOutBit  = 1 << 10
)

// kind is the part of a cell that many groups have in common, and is stored once.
type kind struct {
	limitMillis int64
	flags       int
}

func kindOf(c *history.TimerCell) kind {
	flags := int(c.Evidence)<<evidenceShift | int(c.Bound)<<boundShift | int(c.LimitEvidence)<<limitEvidenceShift | int(c.LimitBound)<<limitBoundShift
	return kind{c.Limit.Milliseconds(), flags | bitIf(c.HadMembers, hadMembersBit) | bitIf(c.Rebalanced, rebalancedBit) | bitIf(c.RolledOut, rolledOutBit)}
}

func bitIf(set bool, bit int) int {
	if set {
		return bit
	}
	return 0
}

func (k kind) cell() history.TimerCell {
	field := func(shift int) uint8 { return uint8(k.flags >> shift & 3) }
	evidence := func(shift int) cluster.Evidence { return min(cluster.Evidence(field(shift)), cluster.Measured) }
	return history.TimerCell{
		Reading: history.Reading{
			Limit:    time.Duration(k.limitMillis) * time.Millisecond,
			Evidence: evidence(evidenceShift), LimitEvidence: evidence(limitEvidenceShift),
			Bound: cluster.Bound(field(boundShift)), LimitBound: cluster.Bound(field(limitBoundShift)),
		},
		HadMembers: k.flags&hadMembersBit != 0, Rebalanced: k.flags&rebalancedBit != 0, RolledOut: k.flags&rolledOutBit != 0,
	}
}

// Encoder encodes rows, and keeps its buffers for the next. The zero value is ready to use.
type Encoder struct {
	entities, kinds, values []int64
	numbers                 map[kind]int64
}

// Encode returns a row as a blob. Values are rounded up to a millisecond, so that an upper
// bound stays true.
func (c *Encoder) Encode(row Row) []byte {
	c.entities, c.kinds, c.values, c.numbers = c.entities[:0], c.kinds[:0], c.values[:0], map[kind]int64{}
	var kinds, notes []byte
	for i := range row {
		e := &row[i]
		k := kindOf(&e.TimerCell)
		number, listed := c.numbers[k]
		if !listed {
			number = int64(len(c.numbers))
			c.numbers[k], kinds = number, pack.AppendUint(pack.AppendInt(kinds, k.limitMillis), k.flags)
		}
		c.entities, c.kinds = append(c.entities, e.Entity), append(c.kinds, number)
		c.values = append(c.values, (e.Value + time.Millisecond - 1).Milliseconds())
		if e.Evictions > 0 || e.Member != (history.MemberName{}) {
			notes = pack.AppendUint(pack.AppendUint(notes, i), e.Evictions)
			notes = pack.AppendSection(pack.AppendSection(notes, []byte(e.Member.Name)), []byte(e.Member.Pod))
		}
	}
	blob := pack.AppendSection(pack.Begin(nil, pack.Timers), kinds)
	blob = pack.AppendInts(pack.AppendInts(pack.AppendInts(blob, c.entities), c.kinds), c.values)
	return pack.Finish(append(blob, notes...))
}
