//go:build linux

package app

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/store"
)

var soakHours = flag.Int("soak", 0, "run TestSoak in full, for this many simulated hours")

const soakReaders = 20

var soakPages = []string{
	"/clusters/main", "/clusters/main/groups", "/clusters/main/triage", "/clusters/main/timeline", "/clusters/main/cost",
	"/clusters/main/group?name=steady", "/clusters/main/topic?name=steady", "/clusters/main/batching",
	"/api/v1/clusters/main/cost", "/metrics",
}

// churn is a changing set of services. The first is permanent, and the next oldest are stalled.
type churn struct {
	*pipeline
	random   *rand.Rand
	services []*service
	made     int
}

func (c *churn) step(size int) {
	if len(c.services) == size {
		c.services[1].remove()
		c.services = slices.Delete(c.services, 1, 2)
	}
	for len(c.services) < size {
		c.made++
		c.services = append(c.services, c.startService(fmt.Sprint("topic-", c.made), fmt.Sprint("group-", c.made)))
	}
	restarted := c.services[c.random.IntN(size)]
	restarted.leave()
	restarted.join()
	for i, s := range c.services {
		s.produce()
		if i == 0 || i > size/4 { // the oldest have stalled
			s.commit()
		}
	}
}

func TestSoak(t *testing.T) {
	hours, interval, size := 4, 30*time.Minute, 4
	if *soakHours > 0 {
		hours, interval, size = *soakHours, time.Minute, 20
		profileHeap(t)
	}
	p := newPipeline(t, interval, store.Retention{Detail: 2 * time.Hour, Findings: 2 * time.Hour})
	c := &churn{pipeline: p, random: rand.New(rand.NewPCG(8, 8)), services: []*service{p.startService("steady", "steady")}}
	c.step(size)
	p.tick()
	p.tick()
	baseline := p.footprint()

	var hourly []footprint
	for hour := range hours {
		for range time.Hour / interval {
			c.step(size)
			var reading sync.WaitGroup
			for reader := range soakReaders {
				reading.Go(func() { p.visit(soakPages[reader%len(soakPages)]) })
			}
			p.tick()
			reading.Wait()
		}
		hourly = append(hourly, p.stableFootprint(baseline))
		t.Logf("hour %d: %+v", hour+1, hourly[hour])
	}

	_, findings, err := p.db.Findings(t.Context(), history.FindingQuery{Cluster: "main"})
	p.ok(err)
	t.Logf("%d topics and groups came and went; %d findings are kept", c.made, findings)

	for hour, f := range hourly {
		// Eight readers and the writer have the file and its WAL; the index and the lock are one each.
		if f.walKiB > 40<<10 || f.databaseFiles > 2*9+2 {
			t.Errorf("after %d hours the WAL has %d KiB, and the database %d open files", hour+1, f.walKiB, f.databaseFiles)
		}
	}

	// The first hours fill the buffers. After them, a service that has come and gone may
	// be held only for the pages that still list its cost, and by the fake Kafka.
	early, late, gone := hourly[hours/4], hourly[hours-1], int64(c.made*(hours-1-hours/4)/hours)
	grows := func(what string, from, to, allowed int64) {
		if to > from+allowed {
			t.Errorf("%s grew from %d to %d KiB, by over %d", what, from, to, allowed)
		}
	}
	grows("the heap", early.heapKiB, late.heapKiB, 192+2*gone)
	if *soakHours > 0 {
		grows("what readers cache", early.readKiB, late.readKiB, 64+gone)
		grows("the rest of our heap", early.ownKiB, late.ownKiB, 64)
	}
}
