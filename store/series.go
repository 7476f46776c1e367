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
		r := s.newSeriesReader(t, c, q)
		if !r.find(kind, q.Subject) {
			return
		}
		// Member and partition metrics exist only as detail, whatever the range.
		step, exact := s.stepFor(t, r.view), q.Metrics
		if step != series.Exact {
			rolledUp := slices.DeleteFunc(slices.Clone(q.Metrics), func(m history.Metric) bool { return !sample.RolledUp(m) })
			exact = slices.DeleteFunc(slices.Clone(q.Metrics), sample.RolledUp)
			all = r.rolledUp(step, rolledUp)
		}
		if len(exact) > 0 {
			all = append(all, series.Choose(r.details(series.Only(exact)), r.view, q)...)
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
	changes         *changeCache
	cluster, entity int64
	view            series.View
}

func (s *Store) newSeriesReader(t *txn.Tx, c storedCluster, q history.SeriesQuery) *seriesReader {
	from, to := bounds(q.Range)
	return &seriesReader{t: t, changes: &s.changes, cluster: c.id, view: series.View{
		From: from, To: to, Latest: c.latest.UnixMilli(), MaxPoints: limitOrDefault(q.MaxPoints), Scale: sample.Scale,
	}}
}

func (r *seriesReader) find(kind sample.Kind, name string) bool {
	return r.t.Get(`SELECT id FROM entities WHERE cluster_id = ? AND kind = ? AND name = ? AND NOT replaced`,
		args{r.cluster, string(kind), name}, &r.entity)
}

const selectRollups = `SELECT data FROM rollups
	WHERE cluster_id = ? AND entity_id = ? AND step = ? AND day BETWEEN ? AND ? ORDER BY day`

// rolledUp returns some metrics from the rollups of that step, and from what is not sealed yet.
func (r *seriesReader) rolledUp(step int64, metrics []history.Metric) []history.Series {
	if len(metrics) == 0 {
		return nil
	}
	set, keep := series.NewSet(step), series.Only(metrics)
	var blob sql.RawBytes
	for range r.t.Rows(selectRollups, args{r.cluster, r.entity, step, series.Floor(r.view.From, series.Day), r.view.To}, &blob) {
		_ = set.AddRollup(blob, keep)
		set.Condense(r.view)
	}
	r.eachUnsealed(keep, func(d *series.Detail) { set.AddDetail(d, keep) })
	return set.Series(r.view)
}

// details returns a source of every sample in the hours of the view.
func (r *seriesReader) details(keep series.Filter) series.Source {
	return func(visit func(*series.Detail)) {
		r.eachDetail(keep, visit, `SELECT `+blobsFor(keep)+`
			FROM detail WHERE cluster_id = ? AND entity_id = ? AND block <= ? AND hour BETWEEN ? AND ? ORDER BY block, hour`,
			args{r.cluster, r.entity, lastBlockFor(keep), series.Floor(r.view.From, series.Hour), r.view.To})
		r.eachUnsealed(keep, visit)
	}
}

func (r *seriesReader) eachDetail(keep series.Filter, visit func(*series.Detail), query string, values args) {
	var data, partitions sql.RawBytes
	for range r.t.Rows(query, values, &data, &partitions) {
		if detail, err := series.DecodeDetail(data, partitions, keep); err == nil {
			visit(detail)
		}
	}
}

// eachUnsealed visits the samples that are not sealed yet, in the hours of the view.
func (r *seriesReader) eachUnsealed(keep series.Filter, visit func(*series.Detail)) {
	from, before := series.Floor(r.view.From, series.Hour), series.Floor(r.view.To, series.Hour)+series.Hour
	eachOfTicks(r.t, r.cluster, r.entity, from, before, keep, visit)
	var detail series.Detail
	for _, chain := range readChains(r.t, r.cluster, from, before) {
		for _, place := range chain.unsealedBlocks(r.t, r.entity/series.ShardSize, lastBlockFor(keep)) {
			var rows []series.Changes
			if keep.NeedsPartitions() {
				rows = chain.appendRows(r.t, nil, place, 0, keep)
			} else {
				rows = r.changes.mainRows(r.t, chain, place)
			}
			detail.Clear()
			detail.Replay(&chain.Chain, rows, r.entity, keep)
			visit(&detail)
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
