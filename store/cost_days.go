package store

import (
	"cmp"
	"database/sql"
	"maps"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/store/internal/series"
	"github.com/rackpulse/rackpulse/store/internal/tally"
	"github.com/rackpulse/rackpulse/store/internal/txn"
)

// costBucket is an hour or a day.
type costBucket struct{ start, step int64 }

func (b costBucket) end() int64 { return b.start + b.step }

// costTotal is the total of all routes in a bucket.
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

// costSpan is the half-open interval [from, before), in Unix milliseconds.
type costSpan struct{ from, before int64 }

// spanOf converts a range. One that ends on the hour excludes the hour that begins
// there, so that adjacent ranges count each byte once.
func spanOf(r history.Range) costSpan {
	from, to := bounds(r)
	if !r.To.IsZero() {
		to = max(from, r.To.Add(-1).UnixMilli())
	}
	return costSpan{from, to + 1}
}

func (s costSpan) contains(at int64) bool { return s.from <= at && at < s.before }

// readCostDays reads the days that a span touches.
func readCostDays(t *txn.Tx, cluster int64, span costSpan) costDays {
	from, before := series.Floor(span.from, series.Day), series.Floor(span.before-1, series.Day)+series.Day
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
	for range t.Rows(`SELECT step, start, observed_ns, bytes, cross_zone, cross_zone_low, cross_zone_high, unsized
		FROM cost_totals WHERE cluster_id = ? AND step IN (?, ?) AND start >= ? AND start < ?`,
		args{cluster, series.Hour, series.Day, from, before},
		&b.step, &b.start, &v.observed, &v.Bytes, &v.CrossZone, &v.CrossZoneLow, &v.CrossZoneHigh, &v.Unsized) {
		if b.step == series.Day {
			dayOf(b.start).total = v
		} else {
			dayOf(b.start).hours[b.start] = v
		}
	}

	var blob sql.RawBytes
	for range t.Rows(`SELECT hour, data FROM open_cost WHERE cluster_id = ? AND hour >= ? AND hour < ?`, args{cluster, from, before}, &b.start, &blob) {
		dayOf(b.start).open[b.start] = tally.Decode(blob)
	}
	return days
}

// widen returns the span of the buckets that s touches.
func (days costDays) widen(s costSpan) costSpan {
	return costSpan{days.bucketAt(s.from).start, days.bucketAt(s.before - 1).end()}
}

// within returns the days that a span touches, oldest first.
func (days costDays) within(span costSpan) (touched []*costDay) {
	for _, day := range days {
		if day.start < span.before && span.from < day.span().before {
			touched = append(touched, day)
		}
	}
	slices.SortFunc(touched, func(a, b *costDay) int { return cmp.Compare(a.start, b.start) })
	return touched
}

func (days costDays) bucketAt(at int64) costBucket {
	step := series.Hour
	if day := days[series.Floor(at, series.Day)]; day != nil {
		step = day.step()
	}
	return costBucket{series.Floor(at, step), step}
}

func (d *costDay) span() costSpan { return costSpan{d.start, d.start + series.Day} }

// step returns Hour if the day's hourly rows still add up to its total, and else Day.
// It goes by the data, not the time, as the clock or the retention may have changed.
func (d *costDay) step() int64 {
	if d.hoursWithin(d.span()) == d.total {
		return series.Hour
	}
	return series.Day
}

// closedWithin returns the total of the closed buckets in a widened span.
func (d *costDay) closedWithin(span costSpan) costTotal {
	if d.step() == series.Day {
		return d.total
	}
	return d.hoursWithin(span)
}

func (d *costDay) hoursWithin(span costSpan) (sum costTotal) {
	for hour, total := range d.hours {
		if span.contains(hour) {
			sum = sum.plus(total)
		}
	}
	return sum
}

func (d *costDay) buckets(span costSpan) []history.TrafficBucket {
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
		if total := totals[start]; span.contains(start) && total != (costTotal{}) {
			buckets = append(buckets, history.TrafficBucket{
				Start: timeOf(start), Length: length, Volume: total.Volume,
				Observed: min(total.observed, length), // a clock that steps back observes an hour twice
			})
		}
	}
	return buckets
}

// eachOpen visits the hours of a span that are still being counted.
func (d *costDay) eachOpen(span costSpan, visit func(*tally.Tally)) {
	for hour, open := range d.open {
		if span.contains(hour) {
			visit(open)
		}
	}
}
