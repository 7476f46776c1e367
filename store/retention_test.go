package store

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
)

func TestEachTableKeepsItsRetention(t *testing.T) {
	f := newFixture(t, Retention{})
	c := cycle(midnight.Add(time.Minute), time.Minute, 5)
	c.Traffic, c.Observed = []insight.Traffic{fetch("billing", 420)}, time.Minute
	c.Findings = []insight.Finding{finding("one", midnight, "billing")}
	c.Events = []insight.Event{{ID: "one", At: midnight, End: midnight}}
	c.Groups[0].Members = []insight.Member{{Name: "worker"}}
	f.save(c)
	f.save(&insight.Cluster{Name: "main", At: c.At.Add(time.Minute)})

	for _, stage := range []struct {
		keep time.Duration
		rows []string
	}{
		{2 * day, []string{"detail", "cycles"}},
		{30 * day, []string{"rollups WHERE step = 300000"}},
		{35 * day, []string{"cost WHERE step = 3600000", "cost_totals WHERE step = 3600000"}},
		{90 * day, []string{"findings", "finding_groups", "evidence", "events", "memberships"}},
		{400 * day, []string{"rollups", "cost", "cost_totals", "entities", "routes"}},
	} {
		for _, late := range []time.Duration{0, day} {
			f.maintain(c.At.Add(stage.keep + late))
			for _, rows := range stage.rows {
				if kept := f.number(`SELECT count(*) FROM `+rows) > 0; kept != (late == 0) {
					t.Errorf("%s: kept is %t after %v", rows, kept, stage.keep+late)
				}
			}
		}
	}

	// The clock was ahead, and is set back.
	c.At = c.At.Add(time.Hour)
	f.save(c)
	f.maintain(c.At)
	equal(t, "points", len(f.lag(midnight, c.At, 100)), 1)
	equal(t, "routes", f.traffic(midnight, c.At).Routes, c.Traffic)
}

func TestNegativeRetentionIsRefused(t *testing.T) {
	if _, err := Open(t.Context(), t.TempDir()+"/file.db", Retention{LongTerm: -day}); err == nil {
		t.Error("no error")
	}
}

// saveNoise saves cycles whose lag does not compress, with those findings that
// have begun.
func (f *fixture) saveNoise(length, interval time.Duration, findings ...insight.Finding) {
	random := rand.New(rand.NewPCG(4, 4))
	for at := midnight; at.Before(midnight.Add(length)); at = at.Add(interval) {
		c := cycle(at, interval, random.Int64N(1<<40))
		for _, stall := range findings {
			switch {
			case at.Equal(stall.End):
				c.Ended = append(c.Ended, stall)
			case !at.Before(stall.Since) && (stall.End.IsZero() || at.Before(stall.End)):
				stall.End = time.Time{}
				c.Findings = append(c.Findings, stall)
			}
		}
		f.save(c)
	}
}

func (f *fixture) evidence(id string) []history.Series {
	f.tb.Helper()
	all, err := f.FindingSeries(f.tb.Context(), id, history.SeriesQuery{Cluster: "main", Subject: "billing", MaxPoints: 10_000})
	f.ok(err)
	return all
}

func TestEvidenceOutlivesDetail(t *testing.T) {
	f := newFixture(t, Retention{})
	stall := finding("one", midnight.Add(130*time.Minute), "audit", "billing")
	stall.End = midnight.Add(235 * time.Minute)
	wide := finding("wide", stall.Since, "a", "a1", "a2", "a3", "a4", "billing")
	f.saveNoise(6*time.Hour, time.Minute, stall, wide)

	want := f.series("billing", stall.Since.Add(-30*time.Minute), stall.End.Add(10*time.Minute), 10_000,
		history.GroupLag, history.PartitionLag)
	equal(t, "points", len(want[1].Points), 30+105+10+1)
	for _, age := range []time.Duration{0, 3 * time.Hour, 2*day + 3*time.Hour, 3 * day, 90 * day} {
		f.maintain(midnight.Add(age))
		equal(t, "evidence after "+age.String(), f.evidence("one"), want)
	}
	equal(t, "detail", f.number(`SELECT count(*) FROM detail`), 0)
	equal(t, "series of a sixth group", len(f.evidence("wide")), 0)
}

func TestLongFindingKeepsItsOnset(t *testing.T) {
	const limit = 600 // less than one hour of every sample
	f := newFixture(t, Retention{EvidenceBytes: limit * findingsPerCap})
	since := midnight.Add(70 * time.Minute)
	f.saveNoise(12*time.Hour, time.Minute, finding("one", since, "billing"))
	f.maintain(midnight.Add(21 * day))

	points := f.evidence("one")[0].Points
	if !points[0].At.Equal(since.Add(-30*time.Minute)) || points[len(points)-1].At.Before(since.Add(40*time.Minute)) {
		t.Errorf("kept %v to %v, for an onset at %v", points[0].At, points[len(points)-1].At, since)
	}
	equal(t, "gaps", gaps(points), nil)
	if size := f.number(`SELECT sum(length(data)) FROM evidence`); size > limit {
		t.Errorf("kept %d bytes, want at most %d", size, limit)
	}
}

func TestEvidenceCapDropsTheOldestFirst(t *testing.T) {
	const limit = 8000
	f := newFixture(t, Retention{EvidenceBytes: limit})
	findings := []insight.Finding{finding("open", midnight.Add(40*time.Minute), "billing")}
	for at := midnight.Add(time.Hour); at.Before(midnight.Add(40 * time.Hour)); at = at.Add(time.Hour) {
		stall := finding(at.String(), at, "billing")
		stall.End = at.Add(40 * time.Minute)
		findings = append(findings, stall)
	}
	f.saveNoise(41*time.Hour, 4*time.Minute, findings...)
	f.maintain(midnight.Add(10 * day))

	if size := f.number(`SELECT sum(length(data)) FROM evidence`); size > limit || size < limit*9/10 {
		t.Errorf("kept %d bytes, want just under %d", size, limit)
	}
	equal(t, "series of the open finding", len(f.evidence("open")), 2)
	equal(t, "series of the oldest that ended", len(f.evidence(findings[1].ID)), 0)
	equal(t, "series of the newest", len(f.evidence(findings[len(findings)-1].ID)), 2)
}
