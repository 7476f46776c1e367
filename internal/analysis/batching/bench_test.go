package batching_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/batching"
	"github.com/rackpulse/rackpulse/internal/analysis/fold"
	"github.com/rackpulse/rackpulse/internal/analysis/growth"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// BenchmarkCycle is the worst case for 10,000 partitions: every topic is busy and
// has a problem, and each cycle brings as many batches as the default budget can.
func BenchmarkCycle(b *testing.B) {
	const topics, partitions, turns, turnBatches = 1000, 10, 31, 256
	written := make([][]cluster.Batch, 1)
	hasty.write(rand.New(rand.NewPCG(1, 1)), written)
	run := written[0][:turnBatches]
	for i := 1; i < len(run); i++ {
		run[i].BaseOffset = run[i-1].BaseOffset + int64(run[i-1].Offsets)
	}
	snap := &cluster.Snapshot{At: began}
	for i := range topics {
		snap.Topics = append(snap.Topics, cluster.Topic{Name: fmt.Sprintf("t%04d", i), Partitions: make([]cluster.Partition, partitions)})
	}

	samples, logs := batching.Samples{}, growth.Logs{}
	var turn int
	cycle := func() {
		snap.At, snap.Batches = snap.At.Add(watched), nil
		for i := range run {
			run[i].FirstTime, run[i].MaxTime = run[i].FirstTime.Add(watched), run[i].MaxTime.Add(watched)
		}
		for range turns {
			turn++
			at := cluster.TopicPartition{Topic: snap.Topics[turn%topics].Name, Partition: int32(turn / topics % partitions)}
			snap.Batches = append(snap.Batches, cluster.BatchRun{TopicPartition: at, Batches: run})
		}
		for _, topic := range snap.Topics {
			for id := range topic.Partitions {
				p := &topic.Partitions[id]
				p.ID, p.End = int32(id), cluster.Some(p.End.Value+int64(hasty.rate*watched.Seconds()))
			}
		}
		logs.Observe(snap, fold.Tick{Now: snap.At, Interval: time.Second})
		samples.Observe(snap, logs, watched)
		for i := range snap.Topics {
			samples.Describe(&snap.Topics[i], logs[snap.Topics[i].Name])
		}
	}
	for turn < topics*partitions {
		cycle()
	}
	for b.Loop() {
		cycle()
	}
	with := heapBytes()
	clear(samples)
	b.ReportMetric((with-heapBytes())/(1<<20), "state-MiB")
	runtime.KeepAlive(logs)
	runtime.KeepAlive(snap)
}

func heapBytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
