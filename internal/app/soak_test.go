//go:build linux

package app

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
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

// footprint is what the process holds, with the fake Kafka and the readers.
type footprint struct{ heapKiB, residentKiB, goroutines, files, walKiB int64 }

func (w *world) footprint() (f footprint) {
	w.site.Client().CloseIdleConnections()
	runtime.GC()
	runtime.GC() // which empties the pools
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	files, err := os.ReadDir("/proc/self/fd")
	w.ok(err)
	wal, err := os.Stat(w.path + "-wal")
	w.ok(err)
	statm, err := os.ReadFile("/proc/self/statm")
	w.ok(err)
	var pages, resident int64
	_, err = fmt.Sscan(string(statm), &pages, &resident)
	w.ok(err)
	return footprint{
		heapKiB: int64(memory.HeapAlloc >> 10), residentKiB: resident * int64(os.Getpagesize()) >> 10,
		goroutines: int64(runtime.NumGoroutine()), files: int64(len(files)), walKiB: wal.Size() >> 10,
	}
}

// churn is a changing set of services. The first stays, and one is always stuck.
type churn struct {
	*world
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
	}
	w := newWorld(t, interval, store.Retention{Detail: 2 * time.Hour, Findings: 2 * time.Hour})
	c := &churn{world: w, random: rand.New(rand.NewPCG(8, 8)), services: []*service{w.startService("steady", "steady")}}
	c.step(size)
	w.tick()

	var hourly []footprint
	for hour := range hours {
		for range time.Hour / interval {
			c.step(size)
			var reading sync.WaitGroup
			for reader := range soakReaders {
				reading.Go(func() { w.visit(soakPages[reader%len(soakPages)]) })
			}
			w.tick()
			reading.Wait()
		}
		hourly = append(hourly, w.footprint())
		t.Logf("hour %d: %+v", hour+1, hourly[hour])
	}

	_, findings, err := w.db.Findings(t.Context(), history.FindingQuery{Cluster: "main"})
	w.ok(err)
	t.Logf("%d topics and groups came and went; %d findings are kept", c.made, findings)

	// The least of a span is taken, since connections and buffers come and go.
	early, late := hourly[hours/4:hours/2], hourly[hours*3/4:]
	const kibPerName = 2 // the store holds the names of what has gone
	replaced := int64(c.made / 2)
	for _, m := range []struct {
		name  string
		of    func(footprint) int64
		slack int64
	}{
		{"heap", func(f footprint) int64 { return f.heapKiB }, 512 + kibPerName*replaced},
		{"goroutines", func(f footprint) int64 { return f.goroutines }, 2 * soakReaders},
		{"files", func(f footprint) int64 { return f.files }, 2 * soakReaders},
	} {
		least := func(span []footprint) int64 {
			return m.of(slices.MinFunc(span, func(a, b footprint) int { return int(m.of(a) - m.of(b)) }))
		}
		if least(late) > least(early)+m.slack {
			t.Errorf("%s grew from %d to %d", m.name, least(early), least(late))
		}
	}
	for hour, f := range hourly {
		if f.walKiB > 40<<10 {
			t.Errorf("after %d hours the WAL has %d KiB", hour+1, f.walKiB)
		}
	}
}
