package store

import (
	"context"
	"database/sql"

	"github.com/rackpulse/rackpulse/store/internal/series"
	"github.com/rackpulse/rackpulse/store/internal/txn"
)

// Formats before 8 kept unsealed samples in ticks: a row for each cycle and shard, with every
// sample. They are read in place until their hour ends.

// ticksOfShard selects cluster ?1's ticks in [?2, ?3) of shard ?4, in time order. It
// seeks the index minute by minute, as a range scan would pass over every shard.
const ticksOfShard = `(
	WITH RECURSIVE minutes (minute) AS (
		SELECT min(minute) FROM ticks WHERE cluster_id = ?1 AND minute BETWEEN ?2 / 60000 AND ?3 / 60000
		UNION ALL
		SELECT (SELECT min(minute) FROM ticks WHERE cluster_id = ?1 AND minute > minutes.minute AND minute <= ?3 / 60000)
		FROM minutes WHERE minute IS NOT NULL
	)
	SELECT minute FROM minutes) CROSS JOIN ticks USING (minute) WHERE cluster_id = ?1 AND shard = ?4 AND at >= ?2 AND at < ?3`

// eachOfTicks visits an entity's ticks in [from, before), a few at a time.
func eachOfTicks(t *txn.Tx, cluster, entity, from, before int64, keep series.Filter, visit func(*series.Detail)) {
	const maxValues = 1 << 18
	if !t.Get(`SELECT id FROM ticks LIMIT 1`, nil, new(int64)) {
		return
	}
	var (
		detail           series.Detail
		at               int64
		data, partitions sql.RawBytes
	)
	for range t.Rows(`SELECT at, `+blobsFor(keep)+` FROM `+ticksOfShard, args{cluster, from, before, entity / series.ShardSize}, &at, &data, &partitions) {
		_ = series.SplitTick(at, data, partitions, func(id int64, tick series.Tick) { // a damaged tick is a gap
			if id == entity {
				detail.AddTick(tick, keep)
			}
		})
		if detail.Size() > maxValues {
			visit(&detail)
			detail.Reset()
		}
	}
	visit(&detail)
}

// convertTicks turns the ticks from before that hour into chains, so that they can be sealed.
// An hour of them can be gigabytes, so a transaction takes one cycle.
func (s *Store) convertTicks(ctx context.Context, cluster, before int64) error {
	var chain *openChain
	var scratch series.Samples
	return s.inSteps(ctx, func(t *txn.Tx) (more bool) {
		var at int64
		if !t.Get(`SELECT at FROM ticks WHERE cluster_id = ? AND minute < ? / 60000 ORDER BY minute, at LIMIT 1`, args{cluster, before}, &at) {
			return false
		}
		const ofCycle = ` FROM ticks WHERE cluster_id = ?1 AND minute = ?2 / 60000 AND at = ?2`
		var data, partitions sql.RawBytes
		begun := false
		for range t.Rows(`SELECT data, partitions`+ofCycle, args{cluster, at}, &data, &partitions) {
			_ = series.SplitTick(at, data, partitions, func(entity int64, tick series.Tick) {
				if !begun {
					chain, begun = chain.begin(t, cluster, at, tick.Interval), true
				}
				tick.AddTo(chain.Entity(entity), &scratch)
			})
		}
		if begun {
			chain.finish(t)
		}
		t.Exec(`DELETE`+ofCycle, cluster, at)
		return true
	})
}
