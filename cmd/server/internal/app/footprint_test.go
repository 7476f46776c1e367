//go:build linux

package app

import (
	"fmt"
	"math"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"
)

// footprint is the process's resource use, including the fake Kafka and the HTTP clients.
type footprint struct {
	heapKiB, residentKiB, goroutines, files, databaseFiles, walKiB int64
	// After profileHeap, the heap that our code allocated in store reads, and elsewhere.
	readKiB, ownKiB int64
}

func (p *pipeline) footprint() (f footprint) {
	p.site.Client().CloseIdleConnections()
	runtime.GC()
	runtime.GC() // which empties the pools
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	files, err := os.ReadDir("/proc/self/fd")
	p.ok(err)
	for _, file := range files {
		if target, _ := os.Readlink("/proc/self/fd/" + file.Name()); strings.HasPrefix(target, p.path) {
			f.databaseFiles++
		} else {
			f.files++
		}
	}
	wal, err := os.Stat(p.path + "-wal")
	p.ok(err)
	statm, err := os.ReadFile("/proc/self/statm")
	p.ok(err)
	var pages, resident int64
	_, err = fmt.Sscan(string(statm), &pages, &resident)
	p.ok(err)
	f.heapKiB, f.residentKiB = int64(memory.HeapAlloc>>10), resident*int64(os.Getpagesize())>>10
	f.goroutines, f.walKiB = int64(runtime.NumGoroutine()), wal.Size()>>10
	f.readKiB, f.ownKiB = ourHeap()
	return f
}

// stableFootprint waits for closing connections to go. It fails if more goroutines or
// files remain than there were in early.
func (p *pipeline) stableFootprint(early footprint) footprint {
	// Clients may open one for a kind of request only when they first make it.
	const lateFiles, lateGoroutines = 4, 6
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		f := p.footprint()
		if f.goroutines <= early.goroutines+lateGoroutines && f.files <= early.files+lateFiles {
			return p.footprint() // measured again, now that their memory is free
		}
		if time.Now().After(deadline) {
			p.t.Fatalf("goroutines or files grew from %+v to %+v", early, f)
		}
	}
}

// profileHeap samples allocations finely. It is too slow for the short version of the soak.
func profileHeap(t *testing.T) {
	usual := runtime.MemProfileRate
	runtime.MemProfileRate = 256
	t.Cleanup(func() { runtime.MemProfileRate = usual })
}

func ourHeap() (readKiB, ownKiB int64) {
	n, _ := runtime.MemProfile(nil, false)
	records := make([]runtime.MemProfileRecord, 2*n)
	n, _ = runtime.MemProfile(records, false)
	var read, own float64
	for _, r := range records[:n] {
		var reading, ours bool
		for frames, more := runtime.CallersFrames(r.Stack()), true; more; {
			var frame runtime.Frame
			frame, more = frames.Next()
			reading = reading || strings.HasSuffix(frame.Function, "store.(*Store).read")
			ours = ours || strings.Contains(frame.Function, "/rackpulse/") && !strings.HasSuffix(frame.File, "_test.go")
		}
		// A small object is less likely to be sampled.
		size := float64(r.InUseBytes()) / float64(r.InUseObjects())
		bytes := float64(r.InUseBytes()) / -math.Expm1(-size/float64(runtime.MemProfileRate))
		if reading {
			read += bytes
		} else if ours {
			own += bytes
		}
	}
	return int64(read) >> 10, int64(own) >> 10
}
