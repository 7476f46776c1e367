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
	p := newPipeline(t, 10*time.Second, store.Retention{})
	began := p.clock()
	s := p.startService("orders", "billing")
	p.tick()
	steps := []time.Duration{0, -25 * time.Second, -time.Hour, 2 * time.Hour, 5 * year, -5 * year, -30 * year, 30 * year}
	for _, step := range steps {
		p.now.Add(int64(step))
		p.clockSkew += step
		for range 5 {
			s.commit() // always a record behind, so that a false stall is possible
			s.produce()
			p.tick()
			if c := p.monitor.latest.Load(); len(c.Findings) > 0 || c.Stale(p.clock()) {
				t.Fatalf("after a step of %v: stale is %t, and the findings are %+v", step, c.Stale(p.clock()), c.Findings)
			}
		}
		p.visit("/clusters/main/group?name=billing")
	}
	s.commit()
	p.tick()

	traffic, err := p.db.Traffic(t.Context(), "main", history.Range{From: began.Add(-40 * year)})
	p.ok(err)
	var fetched int64
	for _, r := range traffic.Routes {
		if r.Kind == insight.Fetch {
			fetched += r.Bytes
		}
	}
	// The cycle across a step has no valid time span, so its traffic is a gap.
	equal(t, "bytes fetched", fetched, (s.end-int64(len(steps[1:])))*recordBytes)
}
