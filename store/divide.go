package store

import (
	"context"

	"github.com/rackpulse/rackpulse/store/internal/series"
	"github.com/rackpulse/rackpulse/store/internal/txn"
)

// undivided is the block of a tick from before format 8, which has a whole shard however wide.
const undivided = -1

// divideTicks rewrites the undivided ticks from before that hour as blocks. An hour of
// them can be gigabytes, so only one row is in memory at a time.
func (s *Store) divideTicks(ctx context.Context, cluster, before int64) error {
	var rows []int64
	err := s.read(ctx, func(t *txn.Tx) {
		var row int64
		for range t.Rows(`SELECT id FROM ticks WHERE cluster_id = ? AND minute < ? / 60000 AND block = ?`, args{cluster, before, undivided}, &row) {
			rows = append(rows, row)
		}
	})
	if len(rows) == 0 || err != nil {
		return err
	}
	var d tickDivider
	return s.inSteps(ctx, func(t *txn.Tx) bool {
		for size := 0; len(rows) > 0 && size < sealBatchBytes; rows = rows[1:] {
			size += d.divide(t, cluster, rows[0])
		}
		return len(rows) > 0
	})
}

// tickDivider keeps its buffers from one row to the next.
type tickDivider struct {
	samples series.Samples
	blocks  series.TickWriter
}

// divide replaces a row with its blocks, and returns its size. A damaged row becomes a gap.
func (d *tickDivider) divide(t *txn.Tx, cluster, row int64) (size int) {
	var at, shard int64
	var data, partitions []byte
	t.Get(`SELECT at, shard, data, partitions FROM ticks WHERE id = ?`, args{row}, &at, &shard, &data, &partitions)
	t.Exec(`DELETE FROM ticks WHERE id = ?`, row)
	started := false
	_ = series.SplitTick(at, data, partitions, func(entity int64, tick series.Tick) {
		if !started {
			d.blocks.Reset(tick.Interval)
			started = true
		}
		d.samples.Reset()
		d.samples.AddTick(tick)
		d.blocks.Add(entity, &d.samples)
	})
	if started {
		insertTicks(t, cluster, at, shard, d.blocks.Finish())
	}
	return len(data) + len(partitions)
}
