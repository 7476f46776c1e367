package series

import (
	"unsafe"

	"github.com/rackpulse/rackpulse/store/internal/pack"
)

// Changes is a row of changes whose blobs have been checked.
type Changes struct {
	cycle int
	parts [partCount]pack.Reader
	lost  [partCount]bool
}

// OpenChanges checks the row of a chain's nth cycle. The result aliases the blobs. A part
// that is nil or damaged leaves a gap, up to each entity's next layout.
func OpenChanges(nth int, blobs Blobs) Changes {
	c := Changes{cycle: nth}
	for part, blob := range blobs {
		var err error
		c.parts[part], err = pack.Open(blob, pack.Changes)
		c.lost[part] = err != nil
	}
	return c
}

// SizeOf returns the bytes of memory that some rows hold.
func SizeOf(rows []Changes) int {
	size := cap(rows) * int(unsafe.Sizeof(Changes{}))
	for _, row := range rows {
		size += len(row.parts[MainPart].Rest()) + len(row.parts[PartitionPart].Rest())
	}
	return size
}

// Replay adds an entity's samples in a chain, from the rows of one place. keep must be the
// same for every chain until Clear.
func (d *Detail) Replay(chain *Chain, rows []Changes, entity int64, keep Filter) {
	d.setLayout(MainPart, nil, keep)
	d.setLayout(PartitionPart, nil, keep)
	r := replay{detail: d, chain: chain, slot: int(entity % ShardSize), keep: keep}
	for i := range rows {
		r.apply(&rows[i])
	}
	r.recordBefore(chain.Len())
}

type replay struct {
	detail  *Detail
	chain   *Chain
	slot    int
	keep    Filter
	cycle   int  // the next to record
	changed bool // since the last that was recorded
}

func (r *replay) apply(row *Changes) {
	r.recordBefore(row.cycle)
	for i, entries := range row.parts {
		part := Part(i)
		if row.lost[part] && len(r.detail.current[part].indexes) > 0 {
			r.detail.setLayout(part, nil, r.keep)
			r.changed = true
		}
		for entries.More() {
			head := entries.Uint()
			var layout []byte
			if head&1 != 0 {
				layout = entries.Bytes(entries.Uint())
			}
			differences := entries.Bytes(entries.Uint())
			if head>>1 != r.slot {
				continue
			}
			if head&1 != 0 {
				r.detail.setLayout(part, layout, r.keep)
			}
			values := pack.NewReader(differences)
			values.AddDifferences(r.detail.current[part].values)
			r.changed = true
		}
	}
}

func (r *replay) recordBefore(cycle int) {
	if !r.detail.hasCurrent() {
		r.cycle = max(r.cycle, cycle)
		return
	}
	for ; r.cycle < min(cycle, r.chain.Len()); r.cycle++ {
		at, interval := r.chain.times[r.cycle], r.chain.intervals[r.cycle]
		if !r.changed && r.detail.continuesLast(at, interval) {
			r.detail.repeatLast(at)
		} else {
			r.detail.record(at, interval)
		}
		r.changed = false
	}
}
