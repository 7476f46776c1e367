package store

import (
	"database/sql"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/store/internal/sample"
	"github.com/rackpulse/rackpulse/store/internal/series"
	"github.com/rackpulse/rackpulse/store/internal/txn"
)

// seriesReader reads one entity's samples. It skips a damaged blob, which then
// shows as a gap.
type seriesReader struct {
	t               *txn.Tx
	cluster, entity int64
	view            series.View
}

func newSeriesReader(t *txn.Tx, c storedCluster, r history.Range, maxPoints int) *seriesReader {
	from, to := bounds(r)
	return &seriesReader{t: t, cluster: c.id, view: series.View{
		From: from, To: to, Latest: c.latest.UnixMilli(), MaxPoints: limitOrDefault(maxPoints), Scale: sample.Scale,
	}}
}

func (r *seriesReader) find(kind sample.Kind, name string) bool {
	return r.t.Get(`SELECT id FROM entities WHERE cluster_id = ? AND kind = ? AND name = ? AND NOT replaced`,
		args{r.cluster, string(kind), name}, &r.entity)
}

const selectRollups = `SELECT data FROM rollups
	WHERE cluster_id = ? AND entity_id = ? AND step = ? AND day BETWEEN ? AND ? ORDER BY day`

// addSealed adds detail or rollups, depending on the set's step.
func (r *seriesReader) addSealed(set *series.Set, step int64, keep series.Filter) {
	if step == series.Exact {
		r.addDetail(set, keep, `SELECT `+blobsFor(keep)+`
			FROM detail WHERE cluster_id = ? AND entity_id = ? AND hour BETWEEN ? AND ? ORDER BY hour`,
			args{r.cluster, r.entity, series.Floor(r.view.From, series.Hour), r.view.To})
		return
	}
	var blob sql.RawBytes
	for range r.t.Rows(selectRollups, args{r.cluster, r.entity, step, series.Floor(r.view.From, series.Day), r.view.To}, &blob) {
		_ = set.AddRollup(blob, keep)
		set.Condense(r.view)
	}
}

func (r *seriesReader) addDetail(set *series.Set, keep series.Filter, query string, values args) {
	var data, partitions sql.RawBytes
	for range r.t.Rows(query, values, &data, &partitions) {
		if detail, err := series.DecodeDetail(data, partitions, keep); err == nil {
			set.AddDetail(detail, keep)
			set.Condense(r.view)
		}
	}
}

// blobsFor returns the blob columns of ticks or detail, without partitions if keep needs none.
func blobsFor(keep series.Filter) string {
	if keep.NeedsPartitions() {
		return `data, partitions`
	}
	return `data, NULL`
}

// unsealed returns the ticks of the view. It takes whole buckets of that step, so
// that a point is the same before and after it is sealed.
func (r *seriesReader) unsealed(step int64, keep series.Filter) *series.Detail {
	var (
		detail           series.Detail
		at               int64
		data, partitions sql.RawBytes
	)
	from, before := series.Floor(r.view.From, step), series.Floor(r.view.To, step)+step
	for range r.t.Rows(`SELECT at, `+blobsFor(keep)+` FROM `+ticksOfShard, args{r.cluster, from, before, r.entity / shardSize}, &at, &data, &partitions) {
		_ = series.SplitTick(at, data, partitions, func(entity int64, tick series.Tick) {
			if entity == r.entity {
				detail.Add(tick, keep)
			}
		})
	}
	return &detail
}
