package store

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/store/internal/record"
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

		routes := tally.New()
		for _, day := range slices.Sorted(maps.Keys(days)) {
			traffic.Buckets = append(traffic.Buckets, days[day].buckets(from, before)...)
			if err := days[day].addRoutes(t, c.id, routes, from, before); err != nil {
				return err
			}
		}
		for _, b := range traffic.Buckets {
			traffic.Observed += b.Observed
		}
		end := slices.MinFunc([]time.Time{timeOf(before), c.latest}, time.Time.Compare)
		traffic.Range = history.Range{From: timeOf(from), To: end}
		if end.Before(traffic.Range.From) {
			traffic.Range.From = end
		}
		traffic.Routes, err = nameRoutes(t, c.id, routes)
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

// addRoutes adds the day's part of a range. It reads the day's own rows where
// they will do, since those are fewer.
func (d *costDay) addRoutes(t txn, cluster int64, routes *tally.Tally, from, before int64) error {
	from, before = max(from, d.start), min(before, d.start+series.Day)
	for hour, open := range d.open {
		if from <= hour && hour < before {
			for route, v := range open.Routes {
				routes.Add(route, v)
			}
		}
	}

	query, values := `SELECT route_id, sum(bytes), sum(cross_zone), sum(cross_zone_low), sum(cross_zone_high), sum(unsized)
		FROM cost WHERE cluster_id = ? AND step = ? AND start >= ? AND start < ? GROUP BY route_id`,
		args{cluster, series.Hour, from, before}
	switch {
	case d.total == costTotal{}:
		return nil
	case d.step() == series.Day || d.closedBetween(from, before) == d.total:
		query, values = `SELECT route_id, bytes, cross_zone, cross_zone_low, cross_zone_high, unsized
			FROM cost WHERE cluster_id = ? AND step = ? AND start = ?`, args{cluster, series.Day, d.start}
	}
	var route int64
	var v insight.Volume
	return t.each(query, values, func() { routes.Add(route, v) },
		&route, &v.Bytes, &v.CrossZone, &v.CrossZoneLow, &v.CrossZoneHigh, &v.Unsized)
}

const routeColumns = `kind, group_name, topic, from_zone, to_zone, team, link, also, unchecked, evidence`

func nameRoutes(t txn, cluster int64, routes *tally.Tally) ([]insight.Traffic, error) {
	var (
		named    []insight.Traffic
		id       int64
		r        insight.Route
		evidence uint8
	)
	err := t.each(`SELECT id, `+routeColumns+` FROM routes WHERE cluster_id = ? ORDER BY `+routeColumns, args{cluster}, func() {
		if v, ok := routes.Routes[id]; ok {
			r.Evidence = record.Evidence(evidence)
			named = append(named, insight.Traffic{Route: r, Volume: v})
		}
	}, &id, &r.Kind, &r.Group, &r.Topic, &r.FromZone, &r.ToZone, &r.Team, &r.Link, &r.Also, &r.Unchecked, &evidence)
	return named, err
}
