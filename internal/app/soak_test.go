//go:build linux

package app

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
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
type footprint struct{ heapKiB, residentKiB, goroutines, files, databaseFiles, walKiB int64 }

func (w *world) footprint() (f footprint) {
	w.site.Client().CloseIdleConnections()
	runtime.GC()
	runtime.GC() // which empties the pools
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	files, err := os.ReadDir("/proc/self/fd")
	w.ok(err)
	for _, file := range files {
		if target, _ := os.Readlink("/proc/self/fd/" + file.Name()); strings.HasPrefix(target, w.path) {
			f.databaseFiles++
		} else {
			f.files++
		}
	}
	wal, err := os.Stat(w.path + "-wal")
	w.ok(err)
	statm, err := os.ReadFile("/proc/self/statm")
	w.ok(err)
	var pages, resident int64
	_, err = fmt.Sscan(string(statm), &pages, &resident)
	w.ok(err)
	f.heapKiB, f.residentKiB = int64(memory.HeapAlloc>>10), resident*int64(os.Getpagesize())>>10
	f.goroutines, f.walKiB = int64(runtime.NumGoroutine()), wal.Size()>>10
	return f
}

// settled waits out the connections that are still closing, and fails if more stay
// than there were early on.
func (w *world) settled(early footprint) footprint {
	// Clients may open one for a kind of request only when they first make it.
	const lateFiles, lateGoroutines = 4, 6
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		f := w.footprint()
		if f.goroutines <= early.goroutines+lateGoroutines && f.files <= early.files+lateFiles {
			return w.footprint() // without what the last of them held
		}
		if time.Now().After(deadline) {
			w.t.Fatalf("goroutines or files grew from %+v to %+v", early, f)
		}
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
	w.tick()
	unread := w.footprint()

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
		hourly = append(hourly, w.settled(unread))
		t.Logf("hour %d: %+v", hour+1, hourly[hour])
	}

	_, findings, err := w.db.Findings(t.Context(), history.FindingQuery{Cluster: "main"})
	w.ok(err)
	t.Logf("%d topics and groups came and went; %d findings are kept", c.made, findings)

	for hour, f := range hourly {
		// Eight readers and the writer have the file and its WAL; the index and the lock are one each.
		if f.walKiB > 40<<10 || f.databaseFiles > 2*9+2 {
			t.Errorf("after %d hours the WAL has %d KiB, and the database %d open files", hour+1, f.walKiB, f.databaseFiles)
		}
	}

	// The first hours fill the caches. After them, what has come and gone is held by the
	// fake Kafka, by the test's client, and for the pages that list its cost.
	const kibPerService, buffersKiB = 1, 128
	early, late := hourly[hours/2-1], hourly[hours-1]
	if allowed := buffersKiB + kibPerService*int64(c.made/2); late.heapKiB > early.heapKiB+allowed {
		t.Errorf("the heap grew from %d to %d KiB, by over %d", early.heapKiB, late.heapKiB, allowed)
	}
}
