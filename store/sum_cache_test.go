package store

import (
	"fmt"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
)

func TestCachedSumIsNeverStale(t *testing.T) {
	f := newFixture(t, Retention{})
	check := func(what string, want ...insight.Traffic) {
		t.Helper()
		for range 2 {
			equal(t, what, f.traffic(midnight, midnight.Add(5*time.Hour)).Routes, want)
		}
	}
	at := midnight.Add(2 * time.Hour)
	f.save(trafficCycle(at, 2*time.Hour, fetch("billing", 840)))
	f.maintain(at)
	check("closed", fetch("billing", 840))

	f.save(trafficCycle(at.Add(time.Minute), time.Minute, fetch("billing", 420)))
	check("with an open hour", fetch("billing", 1260))
	f.maintain(at.Add(time.Hour))
	check("once that has closed", fetch("billing", 1260))

	f.save(trafficCycle(midnight.Add(time.Hour), time.Minute, fetch("audit", 420)))
	f.maintain(at.Add(time.Hour))
	check("with a late addition to a closed hour", fetch("audit", 420), fetch("billing", 1260))

	f.maintain(at.Add(40 * day))
	check("by the day", fetch("audit", 420), fetch("billing", 1260))
	f.maintain(at.Add(500 * day))
	check("expired")
}

func TestAFailedReadIsNotCached(t *testing.T) {
	for _, table := range []string{"cost_totals", "open_cost", "cost", "routes"} {
		f := newFixture(t, Retention{})
		at := midnight.Add(2 * time.Hour)
		f.save(trafficCycle(at, 2*time.Hour, fetch("billing", 840)))
		f.maintain(at)

		f.sql(`ALTER TABLE ` + table + ` RENAME TO hidden`)
		_, err := f.Traffic(t.Context(), "main", history.Range{From: midnight, To: at})
		equal(t, "the error without "+table, fmt.Sprint(err), "read traffic: no such table: "+table)
		f.sql(`ALTER TABLE hidden RENAME TO ` + table)
		equal(t, "routes once "+table+" is back", f.traffic(midnight, at).Routes, []insight.Traffic{fetch("billing", 840)})
	}
}
