package store

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// firstValues maps each series' first mean by its metric and key.
func firstValues(all []history.Series) map[string]float64 {
	values := map[string]float64{}
	for _, s := range all {
		values[fmt.Sprint(s.Metric, " ", s.Key)] = s.Points[0].Mean
	}
	return values
}

func metrics(first, last history.Metric) (all []history.Metric) {
	for m := first; m <= last; m++ {
		all = append(all, m)
	}
	return all
}

func TestEveryMetricIsSampled(t *testing.T) {
	f := newFixture(t, Retention{})
	atMost := insight.Timer{Current: cluster.Infer(45*time.Second, cluster.AtMost, "test"), Cycle: cluster.Infer(45*time.Second, cluster.AtMost, "test")}
	exact := insight.Timer{Current: measured(1250 * time.Millisecond), Cycle: measured(1250 * time.Millisecond)}
	f.save(&insight.Cluster{
		Name: "main", At: midnight, Interval: 10 * time.Second,
		Groups: []insight.Group{
			{
				Name:      awkward,
				Diagnosis: insight.Diagnosis{Verdict: insight.SlowPoll, Severity: insight.Warning},
				Lag: insight.Lag{
					Records: measured[int64](70), Behind: measured(1500 * time.Millisecond),
					ProduceRate: measured(0.125), ConsumeRate: measured(0.0),
				},
				MemberCount: cluster.Some(2), Heartbeat: exact, Poll: atMost,
				Members: []insight.Member{{Name: awkward, Heartbeat: exact, Poll: exact}, {Name: "b", Heartbeat: atMost, Poll: atMost}},
				Partitions: []insight.Partition{
					{TopicPartition: cluster.TopicPartition{Topic: "t", Partition: 9}, Lag: partitionLag(70), Commit: cluster.Some[int64](1 << 52)},
					{TopicPartition: cluster.TopicPartition{Topic: "t", Partition: 10}},
				},
			},
			{Name: "unknown", Diagnosis: insight.Diagnosis{Verdict: insight.Unknown}, Heartbeat: atMost, Lag: insight.Lag{ProduceRate: measured(math.NaN())}},
		},
		Topics: []insight.Topic{
			{Topic: cluster.Topic{Name: "__consumer_offsets", Internal: true}, RecordsPerSecond: measured(100.0)},
			{
				Topic: cluster.Topic{Name: "t"}, RecordsPerSecond: measured(2.5), BytesPerSecond: measured(1e9),
				Batching: insight.Batching{RecordsPerBatch: measured(1.25), BytesPerBatch: measured(300.0)},
			},
		},
	})

	check := func(stage string) {
		read := func(subject string, m ...history.Metric) map[string]float64 {
			return firstValues(f.series(subject, midnight, midnight.Add(time.Hour), 100, m...))
		}
		ofGroup := append(metrics(history.GroupLag, history.GroupSeverity), metrics(history.MemberPollGap, history.MemberHeartbeatBound)...)
		equal(t, stage+" group", read(awkward, ofGroup...), map[string]float64{
			"100 ": 70, "101 ": 1.5, "102 ": 0.125, "103 ": 0, "105 ": 1.25, "106 ": 2, "107 ": 2,
			"200 " + awkward: 1.25, "204 b": 45, "205 b": 45, "201 " + awkward: 1.25, "202 t-9": 70, "203 t-9": 1 << 52,
		})
		equal(t, stage+" unknown group", read("unknown", ofGroup...), map[string]float64{})
		equal(t, stage+" name cut at its NUL", read("a", ofGroup...), map[string]float64{})
		equal(t, stage+" topic", read("t", metrics(history.TopicProduceRate, history.TopicBytesPerBatch)...),
			map[string]float64{"300 ": 2.5, "301 ": 1e9, "302 ": 1.25, "303 ": 300})
		equal(t, stage+" cluster", read("", metrics(history.ClusterLag, history.ClusterProduceRate)...),
			map[string]float64{"1 ": 70, "2 ": 1, "3 ": 2.5})
	}
	check("unsealed")
	f.maintain(midnight.Add(time.Hour))
	equal(t, "chains left", f.number(`SELECT count(*) FROM chains`), 0)
	f.restart()
	check("sealed")
}

func TestSeriesOfMixedKindsAreRefused(t *testing.T) {
	f := newFixture(t, Retention{})
	_, err := f.Series(t.Context(), history.SeriesQuery{Metrics: []history.Metric{history.GroupLag, history.TopicByteRate}})
	if err == nil {
		t.Error("no error")
	}
}

func TestOnlyRealGapsShow(t *testing.T) {
	f := newFixture(t, Retention{})
	random := rand.New(rand.NewPCG(1, 1))
	at := midnight
	run := func(length, interval time.Duration) {
		for end := at.Add(length); at.Before(end); at = at.Add(interval) {
			jitter := time.Duration(random.Int64N(int64(interval/5))) - interval/10
			f.save(cycle(at.Add(jitter), interval, 5))
		}
	}
	run(20*time.Hour, 10*time.Minute)
	run(20*time.Minute, 10*time.Second)
	run(100*time.Minute, time.Minute)
	outage := history.Range{From: at, To: at.Add(5 * time.Hour)}
	at = outage.To
	run(5*time.Hour, 5*time.Minute)

	for _, age := range []time.Duration{-day * 2, -3 * time.Hour, 0, 5 * day, 40 * day} {
		f.maintain(at.Add(age))
		for _, maxPoints := range []int{20, 100, 300, 5000} {
			points := f.lag(midnight.Add(-time.Hour), at, maxPoints)
			found := gaps(points)
			if len(points) > maxPoints || len(found) != 1 ||
				found[0].From.Sub(outage.From).Abs() > time.Hour || found[0].To.Sub(outage.To).Abs() > time.Hour {
				t.Errorf("age %v, at most %d points: got %d with gaps %v, want only %v", age, maxPoints, len(points), found, outage)
			}
		}
	}
}

func TestOneUnknownSampleIsAGap(t *testing.T) {
	f := newFixture(t, Retention{})
	for i := range 5 {
		c := cycle(midnight.Add(time.Duration(i)*time.Minute), time.Minute, 5)
		if i == 2 {
			c.Groups[0].Records = cluster.Missing[int64]("test")
		}
		f.save(c)
	}
	want := []history.Range{{From: midnight.Add(2 * time.Minute), To: midnight.Add(3 * time.Minute)}}
	equal(t, "unsealed", gaps(f.lag(midnight, midnight.Add(time.Hour), 100)), want)
	f.maintain(midnight.Add(time.Hour))
	equal(t, "sealed", gaps(f.lag(midnight, midnight.Add(time.Hour), 100)), want)
}

// Whatever the tier, the sealing and the clock's steps, each point summarises exactly
// the raw samples in its span, and each sample is in one point.
func TestPointsAgreeWithRawSamples(t *testing.T) {
	for seed := range uint64(6) {
		f := newFixture(t, Retention{})
		random := rand.New(rand.NewPCG(seed, 2))
		raw := map[time.Time]float64{}
		at := midnight.Add(20 * time.Hour)
		for range 300 {
			at = at.Add(time.Duration(1+random.Int64N(300_000)) * time.Millisecond)
			switch random.IntN(40) {
			case 0:
				at = at.Add(-70 * time.Minute)
			case 1:
				at = at.Add(2 * time.Hour)
			case 2, 3:
				f.maintain(at)
			case 4:
				f.restart()
			}
			lag := random.Int64N(1 << (1 + seed*12))
			raw[at] = float64(lag)
			f.save(cycle(at, time.Second, lag))
		}

		for _, age := range []time.Duration{0, 5 * day, 40 * day} {
			f.maintain(at.Add(age))
			for _, maxPoints := range []int{1, 7, 200, 100_000} {
				points := f.lag(midnight, at.Add(day), maxPoints)
				if len(points) > maxPoints {
					t.Fatalf("seed %d: %d points, want at most %d", seed, len(points), maxPoints)
				}
				if counted := checkPoints(t, points, raw, at); counted != len(raw) {
					t.Fatalf("seed %d, age %v, %d points: they cover %d of %d samples", seed, age, maxPoints, counted, len(raw))
				}
			}
		}
	}
}

func checkPoints(t *testing.T, points []history.Point, raw map[time.Time]float64, latest time.Time) (counted int) {
	t.Helper()
	for i, p := range points {
		end := p.At.Add(p.Span)
		if i == len(points)-1 && end.After(latest) {
			end = end.Add(day) // its span ends at the latest cycle, though earlier cycles had later times
		}
		var values []float64
		sum := 0.0
		for at, v := range raw {
			if !at.Before(p.At) && at.Before(end) {
				values, sum = append(values, v), sum+v
			}
		}
		if len(values) == 0 || p.Min != slices.Min(values) || p.Max != slices.Max(values) ||
			math.Abs(p.Mean-sum/float64(len(values))) > p.Max*1e-9 {
			t.Fatalf("point %+v does not summarise %v", p, values)
		}
		counted += len(values)
	}
	return counted
}

func TestTopicHistoryFollowsItsID(t *testing.T) {
	f := newFixture(t, Retention{})
	at := midnight
	rates := func(id string, rate float64) (all []float64) {
		at = at.Add(time.Minute)
		f.save(&insight.Cluster{Name: "main", At: at, Interval: time.Minute, Topics: []insight.Topic{
			{Topic: cluster.Topic{Name: "orders", ID: id}, RecordsPerSecond: measured(rate)},
		}})
		for _, p := range f.series("orders", midnight, at, 100, history.TopicProduceRate)[0].Points {
			all = append(all, p.Mean)
		}
		return all
	}
	equal(t, "no id", rates("", 1), []float64{1})
	equal(t, "id appears", rates("A", 2), []float64{1, 2})
	equal(t, "recreated", rates("B", 3), []float64{3})
	f.restart()
	equal(t, "id goes", rates("", 4), []float64{3, 4})
	equal(t, "stale metadata", rates("A", 5), []float64{1, 2, 5})
	equal(t, "fresh again", rates("B", 6), []float64{3, 4, 6})
}

func TestClustersAreKeptApart(t *testing.T) {
	f := newFixture(t, Retention{})
	other := cycle(midnight, time.Minute, 9)
	other.Name, other.Traffic, other.Observed = "other", []insight.Traffic{fetch("billing", 100)}, time.Minute
	f.save(other)
	f.save(cycle(midnight, time.Minute, 1))
	f.maintain(midnight.Add(time.Hour))
	equal(t, "lag", f.lag(midnight, midnight, 10), []history.Point{{At: midnight, Span: time.Minute, Min: 1, Mean: 1, Max: 1}})
	equal(t, "routes", len(f.traffic(midnight.Add(-day), midnight).Routes), 0)
}

func TestDamagedBlobIsAGap(t *testing.T) {
	f := newFixture(t, Retention{})
	end := midnight.Add(3 * day)
	for at := midnight; at.Before(end); at = at.Add(10 * time.Minute) {
		f.save(cycle(at, 10*time.Minute, 5))
	}
	damage := func(table, column string, at time.Time) {
		f.sql(fmt.Sprintf(`UPDATE %s SET data = CAST(substr(data, 1, 4) || x'5a' || substr(data, 6) AS BLOB) WHERE %s = ?`,
			table, column), at.UnixMilli())
	}
	tick := history.Range{From: end.Add(-2 * time.Hour), To: end.Add(-time.Hour)}
	damage("changes", "(SELECT hour FROM chains WHERE id = chain_id)", tick.From)
	equal(t, "tick", gaps(f.lag(end.Add(-day), end, 1000)), []history.Range{tick})

	f.maintain(end)
	f.sql(`UPDATE detail SET partitions = x'00' WHERE hour = ?`, end.Add(-3*time.Hour).UnixMilli())
	equal(t, "partitions alone", gaps(f.series("billing", end.Add(-day), end, 1000, history.PartitionLag)[0].Points),
		[]history.Range{{From: end.Add(-3 * time.Hour), To: tick.From}})

	hour := history.Range{From: end.Add(-5 * time.Hour), To: end.Add(-4 * time.Hour)}
	damage("detail", "hour", hour.From)
	equal(t, "detail", gaps(f.lag(end.Add(-day), end, 1000)), []history.Range{hour, tick})

	damage("rollups", "day", midnight.Add(day))
	equal(t, "rollup", gaps(f.lag(midnight, end, 72)), []history.Range{{From: midnight.Add(day), To: midnight.Add(2 * day)}, tick})
}
