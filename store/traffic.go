package store

import (
	"context"
	"database/sql"
	"slices"
	"sync"
	"time"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/store/internal/lru"
	"github.com/rackpulse/rackpulse/store/internal/series"
	"github.com/rackpulse/rackpulse/store/internal/tally"
	"github.com/rackpulse/rackpulse/store/internal/txn"
)

// Traffic returns the traffic of a range, with its routes by group and topic. A range
// that ends on the hour excludes the hour that begins there, so that adjacent ranges
// count each byte once.
func (s *Store) Traffic(ctx context.Context, cluster string, r history.Range) (history.Traffic, error) {
	traffic := history.Traffic{Range: r}
	if from, to := bounds(r); from > to {
		return traffic, nil
	}
	err := s.readCluster(ctx, cluster, func(t *txn.Tx, c storedCluster) {
		all := readCostDays(t, c.id, spanOf(r))
		span := all.widen(spanOf(r))
		days := all.within(span)

		sum := tallyPool.Get().(*tally.Tally)
		defer tallyPool.Put(sum)
		sum.Reset()
		sum.Add(s.sumClosed(t, c.id, days, span))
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
		routes := s.routes.listFor(t, c.id, series.Floor(span.from, series.Day), sum.Entries)
		traffic.Routes = routes.traffic(sum.Entries)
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
	err := s.readCluster(ctx, cluster, func(t *txn.Tx, c storedCluster) {
		days := readCostDays(t, c.id, overall)
		var filtered *routeList
		var kept []int64
		for i, r := range ranges {
			add := func(bucket *tally.Tally) {
				if list := s.routes.listFor(t, c.id, series.Floor(overall.from, series.Day), bucket.Entries); list != filtered {
					filtered, kept = list, list.where(keep)
				}
				volumes[i].Add(bucket.TotalOf(kept))
			}
			span, closed := days.widen(spanOf(r)), closedReader{t: t, cluster: c.id, visit: add}
			for _, day := range days.within(span) {
				closed.readDay(day, span)
				day.eachOpen(span, add)
			}
		}
	})
	return volumes, wrap("read traffic", err)
}

const sumCacheBytes = 16 << 20

// sumCache holds sums of closed cost buckets. A range that ends now covers the same ones for an hour.
type sumCache = lru.Cache[sumKey, cachedSum]

type sumKey struct {
	cluster int64
	span    costSpan
}

// cachedSum is valid while its total is. Any addition to a bucket, or its expiry, changes
// the total, which each reader computes from its own snapshot.
type cachedSum struct {
	total costTotal
	sum   *tally.Tally
}

// sumClosed adds up the closed buckets of a span by route. The sum must not be changed.
func (s *Store) sumClosed(t *txn.Tx, cluster int64, days []*costDay, span costSpan) *tally.Tally {
	key := sumKey{cluster, span}
	var total costTotal
	for _, day := range days {
		total = total.plus(day.closedWithin(span))
	}
	if cached, found := s.sums.Get(key); found && cached.total == total {
		return cached.sum
	}
	sum := new(tally.Tally)
	closed := closedReader{t: t, cluster: cluster, visit: sum.Add}
	for _, day := range days {
		closed.readDay(day, span)
	}
	if !closed.damaged && t.Err() == nil { // a cached sum would hide the gap from the next reader
		s.sums.Put(key, cachedSum{total, sum}, sum.Size())
	}
	return sum
}

// tallyPool reuses tallies, which take megabytes for a large cluster.
var tallyPool = sync.Pool{New: func() any { return new(tally.Tally) }}

// closedReader reads the routes of closed buckets.
type closedReader struct {
	t       *txn.Tx
	cluster int64
	visit   func(*tally.Tally) // must not retain its argument
	damaged bool
}

// readDay visits the day's part of a span. If that is the whole day, it reads the daily
// blob in place of the hourly ones. A bucket whose routes are damaged is removed from
// d, and so becomes a gap.
func (r *closedReader) readDay(d *costDay, span costSpan) {
	if d.total == (costTotal{}) {
		return
	}
	if d.closedWithin(span) == d.total {
		if r.readBucket(costBucket{d.start, series.Day}, d.total) {
			return
		}
		if d.step() == series.Day {
			clear(d.hours)
		}
	}
	for hour, total := range d.hours {
		if span.contains(hour) && !r.readBucket(costBucket{hour, series.Hour}, total) {
			delete(d.hours, hour)
		}
	}
	d.total = d.hoursWithin(d.span())
}

// readBucket visits a bucket, unless its routes do not add up to its total.
func (r *closedReader) readBucket(b costBucket, total costTotal) (intact bool) {
	bucket := tallyPool.Get().(*tally.Tally)
	defer tallyPool.Put(bucket)
	var blob sql.RawBytes
	for range r.t.Rows(`SELECT data FROM cost WHERE cluster_id = ? AND step = ? AND start = ?`, args{r.cluster, b.step, b.start}, &blob) {
		intact = bucket.Load(blob) && total == costTotal{bucket.Observed, bucket.Total()}
	}
	r.damaged = r.damaged || !intact
	if intact {
		r.visit(bucket)
	}
	return intact
}

// Teams returns the teams that stored traffic names, sorted. It scans the cluster's routes.
func (s *Store) Teams(ctx context.Context, cluster string) (names []string, err error) {
	err = s.readCluster(ctx, cluster, func(t *txn.Tx, c storedCluster) {
		var name string
		for range t.Rows(`SELECT DISTINCT team FROM routes WHERE cluster_id = ? AND team <> '' ORDER BY team`, args{c.id}, &name) {
			names = append(names, name)
		}
	})
	return names, wrap("list teams", err)
}
