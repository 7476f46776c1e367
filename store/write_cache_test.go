package store

import (
	"fmt"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/insight"
)

func TestCachesEvictUnusedNames(t *testing.T) {
	f := newFixture(t, Retention{})
	const interval, cycles = time.Hour / 2, 70
	at := midnight
	for i := range cycles {
		at = at.Add(interval)
		c := cycle(at, interval, 1)
		c.Groups = append(c.Groups, insight.Group{Name: fmt.Sprint("passing-", i)})
		c.Traffic, c.Observed = []insight.Traffic{fetch("billing", 420), fetch(c.Groups[1].Name, 420)}, interval
		f.save(c)
	}
	// The short-lived names of this hour and the previous one, plus the permanent ones.
	equal(t, "entities cached for writing", len(f.caches["main"].entities), 3+2)
	equal(t, "routes cached for writing", len(f.caches["main"].routes), 3+1)

	today := midnight.Add(day)
	equal(t, "today's routes", len(f.traffic(today, at).Routes), cycles-48+1)
	equal(t, "routes cached for reading", len(f.routes.byCluster[1].routes), cycles-47+1)
	equal(t, "all routes", len(f.traffic(midnight, at).Routes), cycles+1)
}
