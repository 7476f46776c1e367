package store

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
)

const (
	day = 24 * time.Hour
	// awkward is a name with characters that are special to SQL, JSON or C.
	awkward = "a\x00b\xff\xfe%_'\"\\É/.."
)

var midnight = time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)

// fixture is a store on a file of its own, whose methods fail the test on error.
type fixture struct {
	*Store
	tb   testing.TB
	path string
}

func newFixture(tb testing.TB, keep Retention) *fixture {
	tb.Helper()
	f := &fixture{tb: tb, path: filepath.Join(tb.TempDir(), "rack pulse?#%41.db")}
	f.start(keep)
	tb.Cleanup(func() { f.ok(f.Close()) })
	return f
}

func (f *fixture) ok(err error) {
	f.tb.Helper()
	if err != nil {
		f.tb.Fatal(err)
	}
}

func (f *fixture) start(keep Retention) {
	f.tb.Helper()
	var err error
	f.Store, err = Open(f.tb.Context(), f.path, keep)
	f.ok(err)
}

func (f *fixture) restart() {
	f.tb.Helper()
	f.ok(f.Close())
	f.start(f.retention)
}

func (f *fixture) save(c *insight.Cluster) {
	f.tb.Helper()
	f.ok(f.Save(f.tb.Context(), c, Checkpoint{}))
}

// maintain runs Maintain at any time, without that counting as a clock jump.
func (f *fixture) maintain(now time.Time) {
	f.tb.Helper()
	f.sql(`UPDATE upkeep SET maintained = 0`)
	f.ok(f.Maintain(f.tb.Context(), now))
}

func (f *fixture) series(subject string, from, to time.Time, maxPoints int, metrics ...history.Metric) []history.Series {
	f.tb.Helper()
	all, err := f.Series(f.tb.Context(), history.SeriesQuery{
		Cluster: "main", Subject: subject, Metrics: metrics, Range: history.Range{From: from, To: to}, MaxPoints: maxPoints,
	})
	f.ok(err)
	return all
}

// lag returns the points of the lag of the group that cycle makes.
func (f *fixture) lag(from, to time.Time, maxPoints int) []history.Point {
	f.tb.Helper()
	all := f.series("billing", from, to, maxPoints, history.GroupLag)
	if len(all) == 0 {
		return nil
	}
	return all[0].Points
}

func (f *fixture) traffic(from, to time.Time) history.Traffic {
	f.tb.Helper()
	traffic, err := f.Traffic(f.tb.Context(), "main", history.Range{From: from, To: to})
	f.ok(err)
	return traffic
}

func (f *fixture) sql(statement string, values ...any) {
	f.tb.Helper()
	_, err := f.writer.ExecContext(f.tb.Context(), statement, values...)
	f.ok(err)
}

func (f *fixture) number(query string) (n int64) {
	f.tb.Helper()
	f.ok(f.readers.QueryRowContext(f.tb.Context(), query).Scan(&n))
	return n
}

func equal[T any](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		tb.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func measured[T any](v T) cluster.Figure[T] { return cluster.Measure(v, "test") }

// cycle is a cluster with one group of one partition.
func cycle(at time.Time, interval time.Duration, lag int64) *insight.Cluster {
	return &insight.Cluster{Name: "main", At: at, Interval: interval, Groups: []insight.Group{{
		Name: "billing",
		Lag:  insight.Lag{Records: measured(lag)},
		Partitions: []insight.Partition{
			{TopicPartition: cluster.TopicPartition{Topic: "orders", Partition: 3}, Lag: partitionLag(lag)},
		},
	}}}
}

func fetch(group string, bytes int64) insight.Traffic {
	return insight.Traffic{
		Route:  insight.Route{Kind: insight.Fetch, Group: group, Topic: "orders", FromZone: "a", Evidence: cluster.Inferred},
		Volume: insight.Volume{Bytes: bytes, CrossZone: bytes / 2, CrossZoneLow: bytes / 3, CrossZoneHigh: bytes, Unsized: bytes / 7},
	}
}

func finding(id string, since time.Time, groups ...string) insight.Finding {
	return insight.Finding{
		ID: id, Cause: insight.GroupCause, Title: id, Groups: groups, Opened: since.Add(time.Minute),
		Diagnosis: insight.Diagnosis{Verdict: insight.Stalled, Severity: insight.Critical, Since: since, Summary: "Nothing moves."},
	}
}

// gaps returns the spans between points that no point covers.
func gaps(points []history.Point) []history.Range {
	var found []history.Range
	for i := 1; i < len(points); i++ {
		if end := points[i-1].At.Add(points[i-1].Span); !end.Equal(points[i].At) {
			found = append(found, history.Range{From: end, To: points[i].At})
		}
	}
	return found
}

func partitionLag(records int64) insight.CompactFigure[int64] {
	return insight.CompactFigure[int64]{Value: records, Basis: insight.FromOffsets}
}
