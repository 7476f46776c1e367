package store

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/store/internal/sample"
	"github.com/rackpulse/rackpulse/store/internal/series"
	"github.com/rackpulse/rackpulse/store/internal/txn"
)

// Series returns the series that have a point in q's range, in the order of
// q.Metrics and then by key. A MaxPoints of zero means 1,000.
func (s *Store) Series(ctx context.Context, q history.SeriesQuery) ([]history.Series, error) {
	if len(q.Metrics) == 0 {
		return nil, nil
	}
	kind := sample.KindOf(q.Metrics[0])
	for _, m := range q.Metrics {
		if sample.KindOf(m) != kind {
			return nil, fmt.Errorf("read series: metric %d is of a %s, and metric %d of a %s", q.Metrics[0], kind, m, sample.KindOf(m))
		}
	}

	var all []history.Series
	err := s.readCluster(ctx, q.Cluster, func(t *txn.Tx, c storedCluster) {
		r := newSeriesReader(t, c, q.Range, q.MaxPoints)
		if !r.find(kind, q.Subject) {
			return
		}
		rolledUp := s.stepFor(t, r.view)
		// Member and partition metrics exist only as detail, whatever the range.
		byStep := map[int64][]history.Metric{}
		for _, m := range q.Metrics {
			step := int64(series.Exact)
			if sample.RolledUp(m) {
				step = rolledUp
			}
			byStep[step] = append(byStep[step], m)
		}
		unsealed := r.unsealed(series.Only(q.Metrics))
		for step, metrics := range byStep {
			set, keep := series.NewSet(step), series.Only(metrics)
			r.addSealed(set, step, keep)
			for _, detail := range unsealed {
				set.AddDetail(detail, keep)
			}
			all = append(all, set.Series(r.view)...)
		}
	})
	slices.SortStableFunc(all, func(a, b history.Series) int {
		return slices.Index(q.Metrics, a.Metric) - slices.Index(q.Metrics, b.Metric)
	})
	return all, wrap("read series", err)
}

// stepFor picks the coarsest step that gives the view enough points, or else the
// finest whose retention reaches back to the view's start.
func (s *Store) stepFor(t *txn.Tx, v series.View) int64 {
	var detailFrom, fiveMinuteFrom int64
	t.Get(`SELECT detail_from, five_minute_from FROM upkeep`, nil, &detailFrom, &fiveMinuteFrom)
	now := max(v.Latest, s.maintained.Load())
	perPoint := (min(v.To, now) - v.From) / int64(v.MaxPoints)
	switch {
	case perPoint < series.FiveMinutes && v.From >= max(detailFrom, cutoff(now, s.retention.Detail, series.Hour)):
		return series.Exact
	case perPoint < series.Hour && v.From >= max(fiveMinuteFrom, cutoff(now, s.retention.FiveMinute, series.Day)):
		return series.FiveMinutes
	}
	return series.Hour
}

// cutoff returns the start of the oldest blob or bucket that is still kept.
func cutoff(now int64, keep time.Duration, length int64) int64 {
	return series.Floor(now-keep.Milliseconds(), length)
}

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
			FROM detail WHERE cluster_id = ? AND entity_id = ? AND block <= ? AND hour BETWEEN ? AND ? ORDER BY block, hour`,
			args{r.cluster, r.entity, lastBlockFor(keep), series.Floor(r.view.From, series.Hour), r.view.To})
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

// blobsFor returns the blob columns of changes, ticks or detail, without partitions if keep needs none.
func blobsFor(keep series.Filter) string {
	if keep.NeedsPartitions() {
		return `data, partitions`
	}
	return `data, NULL`
}

// lastBlockFor returns the last block that can have a series that keep selects.
func lastBlockFor(keep series.Filter) int64 {
	if sample.AnyKeyed(keep) {
		return math.MaxInt64
	}
	return 0
}

// unsealed returns the samples that are not sealed yet, in the hours of the view.
func (r *seriesReader) unsealed(keep series.Filter) []*series.Detail {
	from, before := series.Floor(r.view.From, series.Hour), series.Floor(r.view.To, series.Hour)+series.Hour
	all := []*series.Detail{readTicks(r.t, r.cluster, r.entity, from, before, keep)}
	for _, chain := range readChains(r.t, r.cluster, from, before) {
		for _, block := range chain.unsealedBlocks(r.t, r.entity/series.ShardSize, lastBlockFor(keep)) {
			detail := new(series.Detail)
			replay := detail.Replay(&chain.Chain, r.entity, keep)
			chain.eachRow(r.t, block, keep, func(nth int, blobs series.Blobs) {
				row := series.OpenChanges(nth, blobs)
				replay.Add(&row)
			})
			replay.Finish()
			all = append(all, detail)
		}
	}
	return all
}
