package batching_test

import (
	"runtime"
	"testing"
)

// BenchmarkCycle is the worst case for 10,000 partitions: every topic is busy and
// has a problem, and each cycle brings as many batches as the default budget can.
func BenchmarkCycle(b *testing.B) {
	const topics, partitions, perCycle = 1000, 10, 31
	c, next := newBusyCluster(topics, partitions), 0
	for ; next < topics*partitions; next += perCycle {
		c.cycle(next, perCycle)
	}
	for ; b.Loop(); next += perCycle {
		c.cycle(next, perCycle)
	}
	with := heapBytes()
	clear(c.samples)
	b.ReportMetric((with-heapBytes())/(1<<20), "state-MiB")
	runtime.KeepAlive(c)
}

func heapBytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
