package main

import (
	"errors"

	"github.com/rackpulse/rackpulse/store/internal/series"
	"github.com/rackpulse/rackpulse/store/internal/tally"
	"github.com/rackpulse/rackpulse/store/internal/txn"
)

// The default retention, in days.
const detailDays, fiveMinuteDays, hourlyCostDays, longDays = 2, 30, 35, 400

// filler writes the repeated rows.
type filler struct {
	*txn.Tx
	source, until int64
	subjects      int

	result
}

// blob is a row of detail, rollups or cost.
type blob struct {
	cluster, entity, block int64
	data, partitions       []byte
}

func (f *filler) fill() {
	f.until = series.Floor(f.until, series.Hour)
	detail := f.blobs(`block, data, partitions FROM detail WHERE hour = ?2`, f.source)
	rollups := f.blobs(`0, data, NULL FROM rollups WHERE day = ?2 AND step = 300000`, series.Floor(f.source, series.Day))
	var cost blob
	found := f.Get(`SELECT cluster_id, data FROM cost WHERE step = ? AND start = ?`, []any{series.Hour, f.source}, &cost.cluster, &cost.data)
	if !found || len(detail) == 0 || len(rollups) == 0 {
		f.Fail(errors.New("that hour has not been sealed"))
		return
	}
	f.Exec(`DELETE FROM detail; DELETE FROM rollups; DELETE FROM cost; DELETE FROM cost_totals; DELETE FROM open_cost`)

	f.DetailBytes = f.growth(func() { f.fillDetail(detail) })
	f.RollupBytes = f.growth(func() { f.fillRollups(rollups) })
	f.CostBytes = f.growth(func() { f.fillCost(cost) })
}

func (f *filler) fillDetail(hour []blob) {
	for at := f.until - detailDays*series.Day; at < f.until; at += series.Hour {
		for _, b := range hour {
			moved, err := shiftDetail(b.data, at-f.source)
			f.Fail(err)
			f.Exec(`INSERT INTO detail (cluster_id, entity_id, block, hour, data, partitions) VALUES (?, ?, ?, ?, ?, ?)`,
				b.cluster, b.entity, b.block, at, moved, b.partitions)
		}
	}
	for _, b := range hour {
		f.Samples += detailDays * 24 * countSamples(b.data, b.partitions)
	}
}

func (f *filler) fillRollups(hour []blob) {
	f.eachDay(longDays, func(day, hours int64) {
		for _, b := range hour {
			write := func(step int64) {
				tiled, err := tileRollup(b.data, day, hours, step)
				f.Fail(err)
				f.Exec(`INSERT INTO rollups (cluster_id, entity_id, step, day, data) VALUES (?, ?, ?, ?, ?)`, b.cluster, b.entity, step, day, tiled)
			}
			write(series.Hour)
			if day >= f.firstDay(fiveMinuteDays) {
				write(series.FiveMinutes)
			}
		}
	})
}

func (f *filler) fillCost(hour blob) {
	source := tally.Decode(hour.data)
	write := func(step, start, hours int64) {
		var sum tally.Tally
		for range hours {
			sum.Add(source)
		}
		v := sum.Total()
		f.Exec(`INSERT INTO cost VALUES (?, ?, ?, ?)`, hour.cluster, step, start, sum.Encode())
		f.Exec(`INSERT INTO cost_totals VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
			hour.cluster, step, start, int64(sum.Observed), v.Bytes, v.CrossZone, v.CrossZoneLow, v.CrossZoneHigh, v.Unsized)
	}
	f.eachDay(longDays, func(day, hours int64) { write(series.Day, day, hours) })
	for at := f.firstDay(hourlyCostDays); at < f.until; at += series.Hour {
		write(series.Hour, at, 1)
	}
}

func (f *filler) firstDay(kept int64) int64 {
	return series.Floor(f.until, series.Day) - kept*series.Day
}

// eachDay visits the days that are kept, with how many hours of each are to be filled.
func (f *filler) eachDay(kept int64, visit func(day, hours int64)) {
	for day := f.firstDay(kept); day < f.until; day += series.Day {
		visit(day, min(f.until-day, series.Day)/series.Hour)
	}
}

// blobs reads the rows of the first subjects, by name, of each kind.
func (f *filler) blobs(from string, at int64) (found []blob) {
	var b blob
	for range f.Rows(`SELECT cluster_id, entity_id, `+from+` AND entity_id IN (
		SELECT id FROM (SELECT id, row_number() OVER (PARTITION BY kind ORDER BY name) AS nth FROM entities) WHERE nth <= ?1)`,
		[]any{f.subjects, at}, &b.cluster, &b.entity, &b.block, &b.data, &b.partitions) {
		found = append(found, b)
	}
	return found
}

// growth returns the bytes that write adds to the pages in use.
func (f *filler) growth(write func()) int64 {
	const used = `SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size`
	var before, after int64
	f.Get(used, nil, &before)
	write()
	f.Get(used, nil, &after)
	return after - before
}
