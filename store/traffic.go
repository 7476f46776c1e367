package store

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/store/internal/series"
	"github.com/rackpulse/rackpulse/store/internal/tally"
)

// Traffic returns the traffic of a range, with its routes by group and topic. A
// range that ends on the hour takes nothing of the hour that begins there, so
// ranges that meet on the hour count each byte once.
func (s *Store) Traffic(ctx context.Context, cluster string, r history.Range) (history.Traffic, error) {
	traffic := history.Traffic{Range: r}
	from, to := bounds(r)
	if from > to {
		return traffic, nil
	}
	if !r.To.IsZero() {
		to = max(from, r.To.Add(-1).UnixMilli())
	}

	err := s.readCluster(ctx, cluster, func(t txn, c storedCluster) error {
		days, err := readCostDays(t, c.id, series.Floor(from, series.Day), series.Floor(to, series.Day)+series.Day)
		if err != nil {
			return err
		}
		from, before := days.bucketAt(from).start, days.bucketAt(to).end()

		sum := &routeSum{txn: t, cluster: c.id}
		for _, day := range slices.Sorted(maps.Keys(days)) {
			if err := days[day].addRoutes(sum, from, before); err != nil {
				return err
			}
			traffic.Buckets = append(traffic.Buckets, days[day].buckets(from, before)...)
		}
		for _, b := range traffic.Buckets {
			traffic.Observed += b.Observed
		}
		end := slices.MinFunc([]time.Time{timeOf(before), c.latest}, time.Time.Compare)
		traffic.Range = history.Range{From: timeOf(from), To: end}
		if end.Before(traffic.Range.From) {
			traffic.Range.From = end
		}
		routes, err := s.routes.of(t, c.id, series.Floor(from, series.Day), sum.Entries)
		if err == nil {
			traffic.Routes = routes.name(sum.Entries)
		}
		return err
	})
	return traffic, failed("read traffic", err)
}

// costBucket is an hour or a day.
type costBucket struct{ start, step int64 }

func (b costBucket) end() int64 { return b.start + b.step }

// costTotal is all the routes of a bucket together.
type costTotal struct {
	observed time.Duration
	insight.Volume
}

func (c costTotal) plus(other costTotal) costTotal {
	c.observed += other.observed
	c.Add(other.Volume)
	return c
}

// costDay is what is stored of one day.
type costDay struct {
	start int64
	total costTotal              // of the closed hours
	hours map[int64]costTotal    // those that are closed and have not expired
	open  map[int64]*tally.Tally // by hour
}

// costDays holds the days that were observed, by their start.
type costDays map[int64]*costDay

func readCostDays(t txn, cluster, from, before int64) (costDays, error) {
	days := costDays{}
	dayOf := func(at int64) *costDay {
		start := series.Floor(at, series.Day)
		if days[start] == nil {
			days[start] = &costDay{start: start, hours: map[int64]costTotal{}, open: map[int64]*tally.Tally{}}
		}
		return days[start]
	}

	var b costBucket
	var v costTotal
	err := t.each(`SELECT step, start, observed_ns, bytes, cross_zone, cross_zone_low, cross_zone_high, unsized
		FROM cost_totals WHERE cluster_id = ? AND step IN (?, ?) AND start >= ? AND start < ?`,
		args{cluster, series.Hour, series.Day, from, before}, func() {
			if b.step == series.Day {
				dayOf(b.start).total = v
			} else {
				dayOf(b.start).hours[b.start] = v
			}
		}, &b.step, &b.start, &v.observed, &v.Bytes, &v.CrossZone, &v.CrossZoneLow, &v.CrossZoneHigh, &v.Unsized)
	if err != nil {
		return nil, err
	}

	var blob sql.RawBytes
	err = t.each(`SELECT hour, data FROM open_cost WHERE cluster_id = ? AND hour >= ? AND hour < ?`,
		args{cluster, from, before}, func() { dayOf(b.start).open[b.start] = tally.Decode(blob) }, &b.start, &blob)
	return days, err
}

func (days costDays) bucketAt(at int64) costBucket {
	step := series.Hour
	if day := days[series.Floor(at, series.Day)]; day != nil {
		step = day.step()
	}
	return costBucket{series.Floor(at, step), step}
}

// step says whether the day can still be told by the hour. Asking the data, and
// not the clock, holds up when the clock or the retention has changed.
func (d *costDay) step() int64 {
	if d.closedBetween(d.start, d.start+series.Day) == d.total {
		return series.Hour
	}
	return series.Day
}

func (d *costDay) closedBetween(from, before int64) (sum costTotal) {
	for hour, total := range d.hours {
		if from <= hour && hour < before {
			sum = sum.plus(total)
		}
	}
	return sum
}

func (d *costDay) buckets(from, before int64) []history.TrafficBucket {
	step := d.step()
	totals := map[int64]costTotal{d.start: d.total}
	if step == series.Hour {
		totals = maps.Clone(d.hours)
	}
	for hour, open := range d.open {
		start := series.Floor(hour, step)
		totals[start] = totals[start].plus(costTotal{open.Observed, open.Total()})
	}

	var buckets []history.TrafficBucket
	length := time.Duration(step) * time.Millisecond
	for _, start := range slices.Sorted(maps.Keys(totals)) {
		if total := totals[start]; from <= start && start < before && total != (costTotal{}) {
			buckets = append(buckets, history.TrafficBucket{
				Start: timeOf(start), Length: length, Volume: total.Volume,
				Observed: min(total.observed, length), // a clock that steps back watches an hour twice
			})
		}
	}
	return buckets
}

// addRoutes adds the day's part of a range. It reads the day's own blob where that
// will do, in place of its hours'. A bucket whose routes are damaged is taken out
// of d, and so becomes a gap.
func (d *costDay) addRoutes(sum *routeSum, from, before int64) error {
	from, before = max(from, d.start), min(before, d.start+series.Day)
	for hour, open := range d.open {
		if from <= hour && hour < before {
			sum.Add(open)
		}
	}
	if d.total == (costTotal{}) {
		return nil
	}

	if byDay := d.step() == series.Day; byDay || d.closedBetween(from, before) == d.total {
		if whole, err := sum.addBucket(costBucket{d.start, series.Day}, d.total); whole || err != nil {
			return err
		}
		if byDay {
			clear(d.hours)
		}
	}
	for hour, total := range d.hours {
		if hour < from || before <= hour {
			continue
		}
		whole, err := sum.addBucket(costBucket{hour, series.Hour}, total)
		if err != nil {
			return err
		}
		if !whole {
			delete(d.hours, hour)
		}
	}
	d.total = d.closedBetween(d.start, d.start+series.Day)
	return nil
}

// routeSum adds up a cluster's buckets by route.
type routeSum struct {
	tally.Tally
	txn     txn
	cluster int64
	bucket  tally.Tally
}

// addBucket adds a closed bucket, unless its routes do not come to its total.
func (s *routeSum) addBucket(b costBucket, total costTotal) (whole bool, err error) {
	var blob sql.RawBytes
	err = s.txn.each(`SELECT data FROM cost WHERE cluster_id = ? AND step = ? AND start = ?`, args{s.cluster, b.step, b.start}, func() {
		if whole = s.bucket.Load(blob) && total == (costTotal{s.bucket.Observed, s.bucket.Total()}); whole {
			s.Add(&s.bucket)
		}
	}, &blob)
	return whole, err
}
