package store

import (
	"context"
	"maps"
	"slices"

	"github.com/rackpulse/rackpulse/store/internal/sample"
	"github.com/rackpulse/rackpulse/store/internal/series"
	"github.com/rackpulse/rackpulse/store/internal/txn"
)

// sealBatchBytes is the size of ticks at which a transaction stops taking more. An hour is never split.
const sealBatchBytes = 1 << 20

// tickBatch is the ticks of one shard and block over whole hours of one day.
type tickBatch struct {
	shard, block int64
	from, before int64
	lastRow      int64 // rows that are saved meanwhile have higher ids
	entities     map[int64][]series.Tick
}

// sealedEntity is one entity's part of a batch, ready to be written.
type sealedEntity struct {
	id      int64
	hours   map[int64]sealedHour
	rollups map[int64]*series.Set // by step
}

// sealedHour is the blobs of a row of detail.
type sealedHour struct{ data, partitions []byte }

// sealTicks turns the ticks from before that hour into detail and rollups, one batch in
// each transaction. The packing is done without blocking Save. Only one batch is in memory,
// and its size does not depend on that of the cluster or of any group.
func (s *Store) sealTicks(ctx context.Context, cluster, before int64) error {
	if err := s.divideTicks(ctx, cluster, before); err != nil {
		return err
	}
	for {
		var batch *tickBatch
		err := s.read(ctx, func(t *txn.Tx) { batch = oldestTicks(t, cluster, before) })
		if batch == nil || err != nil {
			return err
		}
		var sealed []sealedEntity
		var scratch series.Detail
		for _, id := range slices.Sorted(maps.Keys(batch.entities)) {
			sealed = append(sealed, seal(id, batch.entities[id], &scratch))
		}
		err = s.write(ctx, func(t *txn.Tx) {
			for _, e := range sealed {
				e.write(t, cluster, batch.block, series.Floor(batch.from, series.Day))
			}
			t.Exec(`DELETE FROM ticks WHERE id IN (SELECT id FROM `+ticksOfShard+` AND id <= ?7)`,
				cluster, batch.from, batch.before, batch.shard, batch.block, batch.block, batch.lastRow)
		})
		if err != nil {
			return err
		}
	}
}

func oldestTicks(t *txn.Tx, cluster, before int64) *tickBatch {
	b := &tickBatch{entities: map[int64][]series.Tick{}}
	if !t.Get(`SELECT at, shard, block FROM ticks WHERE cluster_id = ? AND minute < ? / 60000 ORDER BY minute, shard, block LIMIT 1`,
		args{cluster, before}, &b.from, &b.shard, &b.block) {
		return nil
	}
	b.from = series.Floor(b.from, series.Hour)
	before = min(before, series.Floor(b.from, series.Day)+series.Day)

	var (
		row, at          int64
		data, partitions []byte
		size             int
	)
	for b.before = b.from; b.before < before && size < sealBatchBytes; b.before += series.Hour {
		for range t.Rows(`SELECT id, at, data, partitions FROM `+ticksOfShard,
			args{cluster, b.before, b.before + series.Hour, b.shard, b.block, b.block}, &row, &at, &data, &partitions) {
			b.lastRow, size = max(b.lastRow, row), size+len(data)+len(partitions)
			// A damaged tick becomes a gap.
			_ = series.SplitTick(at, data, partitions, func(entity int64, tick series.Tick) {
				b.entities[entity] = append(b.entities[entity], tick)
			})
		}
	}
	return b
}

// seal packs an entity's ticks, which are in time order.
func seal(id int64, ticks []series.Tick, detail *series.Detail) sealedEntity {
	e := sealedEntity{id: id, hours: map[int64]sealedHour{}, rollups: map[int64]*series.Set{
		series.FiveMinutes: series.NewSet(series.FiveMinutes),
		series.Hour:        series.NewSet(series.Hour),
	}}
	detail.Clear()
	for len(ticks) > 0 {
		hour := series.Floor(ticks[0].At, series.Hour)
		detail.Reset()
		for ; len(ticks) > 0 && ticks[0].At < hour+series.Hour; ticks = ticks[1:] {
			detail.Add(ticks[0], series.All)
		}
		if detail.Empty() {
			continue
		}
		data, partitions := detail.EncodeSplit()
		e.hours[hour] = sealedHour{data, partitions}
		for _, set := range e.rollups {
			set.AddDetail(detail, sample.RolledUp)
		}
	}
	return e
}

func (e sealedEntity) write(t *txn.Tx, cluster, block, day int64) {
	for _, hour := range slices.Sorted(maps.Keys(e.hours)) {
		t.Exec(`INSERT INTO detail (cluster_id, entity_id, block, hour, data, partitions) VALUES (?, ?, ?, ?, ?, ?)`,
			cluster, e.id, block, hour, e.hours[hour].data, e.hours[hour].partitions)
	}
	for step, set := range e.rollups {
		if set.Empty() {
			continue
		}
		var stored []byte
		if t.Get(selectRollups, args{cluster, e.id, step, day, day}, &stored) {
			_ = set.AddRollup(stored, series.All) // a damaged rollup becomes a gap
		}
		t.Exec(`INSERT INTO rollups (cluster_id, entity_id, step, day, data) VALUES (?, ?, ?, ?, ?)
			ON CONFLICT DO UPDATE SET data = excluded.data`, cluster, e.id, step, day, set.Encode())
	}
}
