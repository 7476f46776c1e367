package store

import (
	"context"
	"fmt"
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
		unsealed := r.unsealed(rolledUp, series.Only(q.Metrics))
		for step, metrics := range byStep {
			set, keep := series.NewSet(step), series.Only(metrics)
			r.addSealed(set, step, keep)
			set.AddDetail(unsealed, keep)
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
