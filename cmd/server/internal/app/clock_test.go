package app

import (
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/store"
)

func TestClockSteppingEitherWay(t *testing.T) {
	t.Parallel()
	const year = 365 * 24 * time.Hour
	w := newWorld(t, 10*time.Second, store.Retention{})
	began := w.clock()
	s := w.startService("orders", "billing")
	w.tick()
	steps := []time.Duration{0, -25 * time.Second, -time.Hour, 2 * time.Hour, 5 * year, -5 * year, -30 * year, 30 * year}
	for _, step := range steps {
		w.now.Add(int64(step))
		w.wrongBy += step
		for range 5 {
			s.commit() // always a record behind, so that a stall can be suspected
			s.produce()
			w.tick()
			if c := w.monitor.latest.Load(); len(c.Findings) > 0 || c.Stale(w.clock()) {
				t.Fatalf("after a step of %v: stale is %t, and the findings are %+v", step, c.Stale(w.clock()), c.Findings)
			}
		}
		w.visit("/clusters/main/group?name=billing")
	}
	s.commit()
	w.tick()

	traffic, err := w.db.Traffic(t.Context(), "main", history.Range{From: began.Add(-40 * year)})
	w.ok(err)
	var fetched int64
	for _, r := range traffic.Routes {
		if r.Kind == insight.Fetch {
			fetched += r.Bytes
		}
	}
	// The cycle across a step has no span to be counted in, and is left a gap.
	equal(t, "bytes fetched", fetched, (s.end-int64(len(steps[1:])))*recordBytes)
}
