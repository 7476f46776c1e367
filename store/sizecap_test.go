package store

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/report/reporttest"
	"github.com/rackpulse/rackpulse/store/internal/txn"
)

func TestSizeCapDropsOldestDetailFirstAndNeverCost(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Retention{})
	random := rand.New(rand.NewPCG(5, 5))
	const interval, cycles = 30 * time.Minute, 60
	end := midnight.Add(cycles * interval)
	for at := midnight.Add(interval); !at.After(end); at = at.Add(interval) {
		for _, name := range []string{"main", "other"} {
			c := cycle(at, interval, random.Int64N(1<<40))
			for p := range int32(100) {
				c.Groups[0].Partitions = append(c.Groups[0].Partitions, insight.Partition{
					TopicPartition: cluster.TopicPartition{Topic: "wide", Partition: p}, Lag: partitionLag(random.Int64N(1 << 40)),
				})
			}
			c.Name, c.Traffic, c.Observed = name, []insight.Traffic{fetch("billing", 420)}, interval
			f.save(c)
		}
	}
	f.ok(f.SaveReport(t.Context(), reporttest.Sample(t, "billing"), ""))
	f.maintain(end)
	traffic := f.traffic(midnight, end)
	fileSize := func() int64 {
		f.restart()
		info, err := os.Stat(f.path)
		f.ok(err)
		return info.Size()
	}
	capAt := func(limit int64) error {
		f.ok(f.Close())
		f.start(Retention{DatabaseBytes: limit})
		return f.Maintain(t.Context(), end)
	}

	limit := f.number(`SELECT (page_count - freelist_count) * page_size - (SELECT sum(length(data) + length(partitions)) / 2 FROM detail)
		FROM pragma_page_count, pragma_freelist_count, pragma_page_size`)
	rollups := f.number(`SELECT count(*) FROM rollups`)
	f.ok(capAt(limit))
	if size := fileSize(); size > limit {
		t.Errorf("the file has %d bytes, over the cap of %d", size, limit)
	}
	equal(t, "rollups", f.number(`SELECT count(*) FROM rollups`), rollups)
	oldest := func(cluster int) time.Time {
		return timeOf(f.number(fmt.Sprint(`SELECT min(hour) FROM detail WHERE cluster_id = `, cluster)))
	}
	if from := oldest(1); from.Before(midnight.Add(5*time.Hour)) || from.After(end.Add(-5*time.Hour)) || from.Sub(oldest(2)).Abs() > time.Hour {
		t.Errorf("detail begins at %v and %v, want about half of each cluster's", from, oldest(2))
	}
	partition := f.series("billing", midnight, end, 10_000, history.PartitionLag)[0].Points
	equal(t, "a partition's samples", len(partition), int(end.Sub(oldest(1))/interval)+1)
	equal(t, "points of a chart, which rollups fill", len(f.lag(midnight, end, 10_000)), cycles)

	if err := capAt(1000); err == nil || !strings.Contains(err.Error(), "raise retention.database_bytes") {
		t.Errorf("a cap that cannot be met gave %v", err)
	}
	equal(t, "series left", f.number(`SELECT (SELECT count(*) FROM detail) + (SELECT count(*) FROM rollups)`), 0)
	equal(t, "free pages", f.number(`PRAGMA freelist_count`), 0)
	equal(t, "traffic", f.traffic(midnight, end), traffic)
	equal(t, "reports", f.number(`SELECT count(*) FROM reports`), 1)
	f.save(cycle(end.Add(interval), interval, 1))
	f.checkIntegrity()
}

func TestSizeCapDropsFineRollupsBeforeCoarse(t *testing.T) {
	f := newFixture(t, Retention{})
	f.saveNoise(2*day, 2*time.Hour)
	f.maintain(midnight.Add(2 * day))
	var left []int64
	for more := true; more; {
		f.ok(f.write(t.Context(), func(t *txn.Tx) { more = f.dropOldest(t) }))
		if f.number(`SELECT count(*) FROM detail`) == 0 {
			left = append(left, int64(len(f.lag(midnight, midnight.Add(2*day), 10_000))))
		}
	}
	// The chart is complete until the hourly rollups are dropped, a day at a time.
	equal(t, "points", left, []int64{24, 24, 24, 12, 0, 0})
}
