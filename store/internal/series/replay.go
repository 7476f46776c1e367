package series

import "github.com/rackpulse/rackpulse/store/internal/pack"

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

// Replay adds one block of one entity's samples in a chain to a Detail.
type Replay struct {
	detail  *Detail
	chain   *Chain
	slot    int
	keep    Filter
	cycle   int  // the next to record
	changed bool // since the last that was recorded
}

// Replay starts to add a chain to d. keep must be the same for every chain.
func (d *Detail) Replay(chain *Chain, entity int64, keep Filter) Replay {
	d.setLayout(MainPart, nil, keep)
	d.setLayout(PartitionPart, nil, keep)
	return Replay{detail: d, chain: chain, slot: int(entity % ShardSize), keep: keep}
}

// Add applies the next row of the entity's shard.
func (r *Replay) Add(row *Changes) {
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

// Finish adds the cycles after the last row.
func (r *Replay) Finish() { r.recordBefore(r.chain.Len()) }

func (r *Replay) recordBefore(cycle int) {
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
