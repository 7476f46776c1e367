package store

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
)

func minute(n int) time.Time { return midnight.Add(time.Duration(n) * time.Minute) }

func TestWhatDoesNotChangeIsStoredOnceAndGapsStillShow(t *testing.T) {
	f := newFixture(t, Retention{})
	for i := range 20 {
		c := cycle(minute(i), time.Minute, 5)
		switch i {
		case 7: // Rackpulse saw nothing
			continue
		case 12: // the group was gone
			c.Groups = nil
		}
		f.save(c)
	}
	equal(t, "rows, for the start, the group's end and its return", f.number(`SELECT count(*) FROM changes`), 3)
	for _, now := range []time.Time{midnight, minute(60)} {
		f.maintain(now)
		for _, s := range f.series("billing", midnight, minute(60), 100, history.GroupLag, history.PartitionLag) {
			equal(t, "points", len(s.Points), 18)
			equal(t, "gaps", gaps(s.Points), []history.Range{{From: minute(7), To: minute(8)}, {From: minute(12), To: minute(13)}})
		}
	}
}

func TestAbandonedGroupIsSampledOnceInFiveMinutes(t *testing.T) {
	f := newFixture(t, Retention{})
	for i := range 14 {
		c := cycle(minute(i), time.Minute, int64(i))
		g := &c.Groups[0]
		g.Abandoned, g.Verdict, g.Severity = true, insight.NoMembers, insight.Notice
		switch i {
		case 2:
			continue
		case 7:
			g.Records = cluster.Missing[int64]("test")
		case 12:
			g.Severity = insight.Warning
		case 13:
			g.Abandoned = false
		}
		f.save(c)
	}
	for _, now := range []time.Time{midnight, minute(60)} {
		f.maintain(now)
		equal(t, "lag", f.means(history.GroupLag)[""], []float64{0, 0, 0, 0, 5, 5, 8, 8, 10, 10, 12, 13})
		equal(t, "gaps", gaps(f.lag(midnight, minute(60), 100)), []history.Range{{From: minute(2), To: minute(3)}, {From: minute(7), To: minute(8)}})
		equal(t, "partitions", f.means(history.PartitionLag), map[string][]float64{"orders-3": {12, 13}})
	}
}

func TestAbandonedGroupIsSampledWhenItsBacklogJumps(t *testing.T) {
	f := newFixture(t, Retention{})
	for i, backlog := range []struct{ records, seconds int64 }{{10, 35}, {11, 95}, {12, 108_000}, {13, 108_060}, {4, 108_120}} {
		c := cycle(minute(i), time.Minute, backlog.records)
		g := &c.Groups[0]
		g.Abandoned, g.Verdict, g.Severity = true, insight.NoMembers, insight.Notice
		g.Behind = cluster.Measure(time.Duration(backlog.seconds)*time.Second, "test")
		f.save(c)
	}
	equal(t, "lag", f.means(history.GroupLag)[""], []float64{10, 10, 12, 12, 4})
	equal(t, "time behind", f.means(history.GroupBehind)[""], []float64{35, 35, 108_000, 108_000, 108_120})
}

// Groups come, go, rest and move, while seals are cut short and cycles come late for them.
func TestEverySampleIsReadOnceWhateverIsSealed(t *testing.T) {
	const groups = 2*sealEntities + 40 // for three transactions
	f, random := newFixture(t, Retention{}), rand.New(rand.NewPCG(1, 3))
	want, state := make([][]float64, groups), make([]insight.Group, groups)
	check := func() {
		for i := 0; i < groups; i += 23 {
			for _, s := range f.series(fmt.Sprintf("g%03d", i), midnight, minute(300), 1000, history.GroupLag, history.PartitionLag) {
				var got []float64
				for _, p := range s.Points {
					got = append(got, p.Mean)
				}
				equal(t, fmt.Sprint("group ", i, ", metric ", s.Metric), got, want[i])
			}
		}
	}
	for n := range 150 {
		c := &insight.Cluster{Name: "main", At: minute(n), Interval: time.Minute}
		for i := range state {
			if n == 0 || random.IntN(2+i%40) == 0 {
				state[i] = cycle(c.At, time.Minute, random.Int64N(1000)).Groups[0]
				state[i].Name = fmt.Sprintf("g%03d", i)
			}
			if n == 0 || random.IntN(20) > 0 {
				c.Groups, want[i] = append(c.Groups, state[i]), append(want[i], float64(state[i].Records.Value))
			}
		}
		f.save(c)
		// This reads the new rows of a chain, and takes the others from the cache.
		equal(t, "points of the group alone", len(f.series("g000", midnight, c.At, 1000, history.GroupLag)[0].Points), len(want[0]))
		if n%30 == 20 {
			f.sql(fmt.Sprintf(`CREATE TRIGGER cut BEFORE INSERT ON detail WHEN new.entity_id >= %d BEGIN SELECT raise(ABORT, 'cut'); END`, 1+random.IntN(groups)))
			if f.Maintain(t.Context(), c.At.Add(time.Hour)) == nil {
				t.Fatal("the seal was not cut short")
			}
			f.sql(`DROP TRIGGER cut`)
			check()
		}
	}
	f.maintain(minute(180))
	check()
	equal(t, "changes left", f.number(`SELECT count(*) FROM changes`), 0)
	// A sample that is sealed twice changes no point of detail, but does change the mean of an hour.
	sum := 0.0
	for _, value := range want[0] {
		sum += value
	}
	all := f.series("g000", midnight, minute(180), 1, history.GroupLag)[0].Points[0]
	equal(t, "all samples", fmt.Sprintf("%.3f %v", all.Mean, all.Max), fmt.Sprintf("%.3f %v", sum/float64(len(want[0])), slices.Max(want[0])))
}
