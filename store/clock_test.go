package store

import (
	"strings"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/report/reporttest"
)

// runAt saves a cycle and maintains, as a server whose clock shows that time would.
func (f *fixture) runAt(at time.Time) {
	c := cycle(at, time.Minute, 5)
	c.Traffic, c.Observed = []insight.Traffic{fetch("billing", 420)}, time.Minute
	f.save(c)
	f.ok(f.Maintain(f.tb.Context(), at))
}

func TestClockJumpAndReturnLosesNoHistory(t *testing.T) {
	for _, years := range []int{-50, 5} {
		f := newFixture(t, Retention{})
		now := midnight.Add(time.Minute)
		f.runAt(now)
		for _, later := range []time.Duration{0, time.Hour, 23 * time.Hour} {
			f.runAt(now.AddDate(years, 0, 0).Add(later))
			f.restart()
		}
		f.runAt(now.Add(time.Hour))

		end := now.Add(2 * time.Hour)
		equal(t, "points", len(f.lag(midnight, end, 1000)), 2)
		equal(t, "routes", f.traffic(midnight, end).Routes, []insight.Traffic{fetch("billing", 840)})

		f.runAt(now.Add(4 * day))
		equal(t, "detail that is due to expire", f.number(`SELECT count(*) FROM detail WHERE hour < unixepoch('2026-03-03') * 1000`), 0)
	}
}

func TestClockJumpIsTrustedAfterADay(t *testing.T) {
	f := newFixture(t, Retention{})
	f.runAt(midnight.Add(time.Minute))
	later := midnight.Add(500 * day)
	issue := func(at time.Time) error {
		r := reporttest.Sample(t)
		r.MadeAt = at
		return f.SaveReport(t.Context(), r, "")
	}
	wantRefused := func(at time.Time) {
		t.Helper()
		if err := issue(at); err == nil || !strings.Contains(err.Error(), "resumes at 2027-07-16T00:00:00Z") {
			t.Errorf("issuing a report gave %v", err)
		}
	}
	wantRefused(later)
	f.runAt(later)
	f.runAt(later.Add(23 * time.Hour))
	wantRefused(later.Add(23 * time.Hour))
	equal(t, "old routes while the clock is not trusted", len(f.traffic(midnight, midnight.Add(day)).Routes), 1)
	equal(t, "unsealed cycles while the clock is not trusted", f.number(`SELECT count(*) FROM chains`), 1)

	f.runAt(later.Add(day))
	f.ok(issue(later.Add(day)))
	equal(t, "old routes", len(f.traffic(midnight, midnight.Add(day)).Routes), 0)
}
