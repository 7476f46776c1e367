package store

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"sync"
	"time"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/store/internal/series"
	"github.com/rackpulse/rackpulse/store/internal/tally"
)

// Traffic returns the traffic of a range, with its routes by group and topic. A range
// that ends on the hour excludes the hour that begins there, so that adjacent ranges
// count each byte once.
func (s *Store) Traffic(ctx context.Context, cluster string, r history.Range) (history.Traffic, error) {
	traffic := history.Traffic{Range: r}
	if from, to := bounds(r); from > to {
		return traffic, nil
	}
	err := s.readCluster(ctx, cluster, func(t txn, c storedCluster) error {
		all, err := readCostDays(t, c.id, spanOf(r))
		if err != nil {
			return err
		}
		span := all.widen(spanOf(r))
		days := all.within(span)
		closed, err := s.sumClosed(t, c.id, days, span)
		if err != nil {
			return err
		}

		sum := tallyPool.Get().(*tally.Tally)
		defer tallyPool.Put(sum)
		sum.Reset()
		sum.Add(closed)
		for _, day := range days {
			day.eachOpen(span, sum.Add)
			traffic.Buckets = append(traffic.Buckets, day.buckets(span)...)
		}
		for _, b := range traffic.Buckets {
			traffic.Observed += b.Observed
		}
		end := slices.MinFunc([]time.Time{timeOf(span.before), c.latest}, time.Time.Compare)
		traffic.Range = history.Range{From: timeOf(span.from), To: end}
		if end.Before(traffic.Range.From) {
			traffic.Range.From = end
		}
		routes, err := s.routes.listFor(t, c.id, series.Floor(span.from, series.Day), sum.Entries)
		if err == nil {
			traffic.Routes = routes.traffic(sum.Entries)
		}
		return err
	})
	return traffic, wrap("read traffic", err)
}

// Volumes returns, for each range, the total of the routes that keep selects. The
// ranges must be oldest first, and are widened to whole buckets as in Traffic.
func (s *Store) Volumes(ctx context.Context, cluster string, ranges []history.Range, keep func(insight.Route) bool) ([]insight.Volume, error) {
	volumes := make([]insight.Volume, len(ranges))
	if len(ranges) == 0 {
		return volumes, nil
	}
	overall := spanOf(history.Range{From: ranges[0].From, To: ranges[len(ranges)-1].To})
	err := s.readCluster(ctx, cluster, func(t txn, c storedCluster) error {
		days, err := readCostDays(t, c.id, overall)
		if err != nil {
			return err
		}
		var (
			filtered *routeList
			kept     []int64
			listErr  error
		)
		for i, r := range ranges {
			add := func(bucket *tally.Tally) {
				list, err := s.routes.listFor(t, c.id, series.Floor(overall.from, series.Day), bucket.Entries)
				listErr = cmp.Or(listErr, err)
				if err == nil && list != filtered {
					filtered, kept = list, list.where(keep)
				}
				volumes[i].Add(bucket.TotalOf(kept))
			}
			span, closed := days.widen(spanOf(r)), closedReader{txn: t, cluster: c.id, visit: add}
			for _, day := range days.within(span) {
				if err := closed.readDay(day, span); err != nil {
					return err
				}
				day.eachOpen(span, add)
			}
		}
		return listErr
	})
	return volumes, wrap("read traffic", err)
}

// sumClosed adds up the closed buckets of a span by route. The sum must not be changed.
func (s *Store) sumClosed(t txn, cluster int64, days []*costDay, span costSpan) (*tally.Tally, error) {
	key := sumKey{cluster: cluster, span: span}
	for _, day := range days {
		key.total = key.total.plus(day.closedWithin(span))
	}
	if sum := s.sums.get(key); sum != nil {
		return sum, nil
	}
	sum := new(tally.Tally)
	closed := closedReader{txn: t, cluster: cluster, visit: sum.Add}
	for _, day := range days {
		if err := closed.readDay(day, span); err != nil {
			return nil, err
		}
	}
	if !closed.damaged { // a cached sum would hide the gap from the next reader
		s.sums.put(key, sum)
	}
	return sum, nil
}

// tallyPool reuses tallies, which take megabytes for a large cluster.
var tallyPool = sync.Pool{New: func() any { return new(tally.Tally) }}

// closedReader reads the routes of closed buckets.
type closedReader struct {
	txn
	cluster int64
	visit   func(*tally.Tally) // must not retain its argument
	damaged bool
}

// readDay visits the day's part of a span. If that is the whole day, it reads the daily
// blob in place of the hourly ones. A bucket whose routes are damaged is removed from
// d, and so becomes a gap.
func (r *closedReader) readDay(d *costDay, span costSpan) error {
	if d.total == (costTotal{}) {
		return nil
	}
	if d.closedWithin(span) == d.total {
		if intact, err := r.readBucket(costBucket{d.start, series.Day}, d.total); intact || err != nil {
			return err
		}
		if d.step() == series.Day {
			clear(d.hours)
		}
	}
	for hour, total := range d.hours {
		if !span.contains(hour) {
			continue
		}
		intact, err := r.readBucket(costBucket{hour, series.Hour}, total)
		if err != nil {
			return err
		}
		if !intact {
			delete(d.hours, hour)
		}
	}
	d.total = d.hoursWithin(d.span())
	return nil
}

// readBucket visits a bucket, unless its routes do not add up to its total.
func (r *closedReader) readBucket(b costBucket, total costTotal) (intact bool, err error) {
	bucket := tallyPool.Get().(*tally.Tally)
	defer tallyPool.Put(bucket)
	var blob sql.RawBytes
	err = r.each(`SELECT data FROM cost WHERE cluster_id = ? AND step = ? AND start = ?`, args{r.cluster, b.step, b.start}, func() {
		intact = bucket.Load(blob) && total == costTotal{bucket.Observed, bucket.Total()}
	}, &blob)
	r.damaged = r.damaged || !intact
	if intact {
		r.visit(bucket)
	}
	return intact, err
}
