package store

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/store/internal/sample"
	"github.com/rackpulse/rackpulse/store/internal/series"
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
	err := s.readCluster(ctx, q.Cluster, func(t txn, c storedCluster) error {
		r := newSeriesReader(t, c, q.Range, q.MaxPoints)
		if found, err := r.find(kind, q.Subject); !found {
			return err
		}
		rolledUp, err := s.stepFor(t, r.view)
		if err != nil {
			return err
		}
		// Member and partition metrics exist as detail alone, whatever the range.
		byStep := map[int64][]history.Metric{}
		for _, m := range q.Metrics {
			step := int64(series.Exact)
			if sample.RolledUp(m) {
				step = rolledUp
			}
			byStep[step] = append(byStep[step], m)
		}
		for step, metrics := range byStep {
			set := series.NewSet(step)
			if err := r.fill(set, step, func(m history.Metric) bool { return slices.Contains(metrics, m) }); err != nil {
				return err
			}
			all = append(all, set.Series(r.view)...)
		}
		return nil
	})
	slices.SortStableFunc(all, func(a, b history.Series) int {
		return slices.Index(q.Metrics, a.Metric) - slices.Index(q.Metrics, b.Metric)
	})
	return all, failed("read series", err)
}

// stepFor picks the coarsest data that fills the view, or else the finest that
// reaches back to its start.
func (s *Store) stepFor(t txn, v series.View) (int64, error) {
	var detailFrom, fiveMinuteFrom int64
	_, err := t.get(`SELECT detail_from, five_minute_from FROM upkeep`, nil, &detailFrom, &fiveMinuteFrom)
	now := max(v.Latest, s.maintained.Load())
	perPoint := (min(v.To, now) - v.From) / int64(v.MaxPoints)
	switch {
	case perPoint < series.FiveMinutes && v.From >= max(detailFrom, cutoff(now, s.keep.Detail, series.Hour)):
		return series.Exact, err
	case perPoint < series.Hour && v.From >= max(fiveMinuteFrom, cutoff(now, s.keep.FiveMinute, series.Day)):
		return series.FiveMinutes, err
	}
	return series.Hour, err
}

// cutoff returns the start of the oldest blob or bucket that is still kept.
func cutoff(now int64, keep time.Duration, length int64) int64 {
	return series.Floor(now-keep.Milliseconds(), length)
}

// seriesReader reads one entity's samples. It skips a damaged blob, which then
// shows as a gap.
type seriesReader struct {
	txn
	cluster, entity int64
	view            series.View
}

func newSeriesReader(t txn, c storedCluster, r history.Range, maxPoints int) *seriesReader {
	from, to := bounds(r)
	return &seriesReader{txn: t, cluster: c.id, view: series.View{
		From: from, To: to, Latest: c.latest.UnixMilli(), MaxPoints: orPageLimit(maxPoints), Scale: sample.Scale,
	}}
}

func (r *seriesReader) find(kind sample.Kind, name string) (bool, error) {
	return r.get(`SELECT id FROM entities WHERE cluster_id = ? AND kind = ? AND name = ? AND NOT replaced`,
		args{r.cluster, string(kind), name}, &r.entity)
}

// fill adds the sealed and the unsealed samples to a set of that step.
func (r *seriesReader) fill(set *series.Set, step int64, keep series.Filter) error {
	var err error
	if step == series.Exact {
		err = r.addDetail(set, keep, `
			SELECT data FROM detail WHERE cluster_id = ? AND entity_id = ? AND hour BETWEEN ? AND ? ORDER BY hour`,
			args{r.cluster, r.entity, series.Floor(r.view.From, series.Hour), r.view.To})
	} else {
		err = r.addRollups(set, step, keep, r.view.From, r.view.To)
	}
	if err != nil {
		return err
	}
	// Whole buckets, so that a point is the same before and after it is sealed.
	return r.addTicks(set, keep, series.Floor(r.view.From, step), series.Floor(r.view.To, step)+step)
}

func (r *seriesReader) addDetail(set *series.Set, keep series.Filter, query string, values args) error {
	var blob sql.RawBytes
	return r.each(query, values, func() {
		if detail, err := series.DecodeDetail(blob, keep); err == nil {
			set.AddDetail(detail, keep)
			set.Condense(r.view)
		}
	}, &blob)
}

func (r *seriesReader) addRollups(set *series.Set, step int64, keep series.Filter, from, to int64) error {
	var blob sql.RawBytes
	return r.each(`SELECT data FROM rollups
		WHERE cluster_id = ? AND entity_id = ? AND step = ? AND day BETWEEN ? AND ? ORDER BY day`,
		args{r.cluster, r.entity, step, series.Floor(from, series.Day), to},
		func() { _ = set.AddRollup(blob, keep) }, &blob)
}

func (r *seriesReader) addTicks(set *series.Set, keep series.Filter, from, before int64) error {
	var (
		detail series.Detail
		at     int64
		blob   sql.RawBytes
	)
	add := func(entity int64, tick series.Tick) {
		if entity == r.entity {
			detail.Add(tick, keep)
		}
	}
	err := r.each(ticksOfShard, args{r.cluster, from, before, r.entity / shardSize},
		func() { _ = series.SplitTick(at, blob, add) }, new(int64), &at, &blob)
	set.AddDetail(&detail, keep)
	return err
}
