//go:build unix

package offsetslog

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/rackpulse/rackpulse/collector/internal/fetch/fetchtest"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/testkit"
)

// BenchmarkCycle reads a 10 s cycle in which 500 groups commit 20,000 offsets
// every 5 s. The fake brokers share the process, so their work in serving the
// fetches is counted too.
func BenchmarkCycle(b *testing.B) {
	const groupCount, offsetsEach, partitions, cycle = 500, 40, 50, 10 * time.Second
	c := fetchtest.Start(b, kfake.NumBrokers(3), kfake.SeedTopics(partitions, topicName))
	groups := make([]cluster.Group, groupCount)
	for i := range groups {
		groups[i] = groupOf(cluster.ClassicGroup, fmt.Sprintf("order-service-%03d", i))
	}
	reader := NewReader(c.Client)
	reader.Read(b.Context(), c.Snapshot(groups...))
	c.Fetches.Store(0)

	var spent time.Duration
	for b.Loop() {
		b.StopTimer()
		for _, g := range groups {
			records := make([]kmsg.Record, offsetsEach)
			for i := range records {
				records[i] = commitRecord(4, g.Name, int32(i), 1, time.Now())
			}
			batch := fetchtest.Batch(offsetsEach, fetchtest.Body(records...), time.Now())
			c.Append(topicName, int32(partitionOf(g.Name, partitions)), batch, batch)
		}
		snap := c.Snapshot(groups...)
		runtime.GC()
		b.StartTimer()

		before := testkit.CPUTime(b)
		reader.Read(b.Context(), snap)
		spent += testkit.CPUTime(b) - before
		for _, g := range snap.Groups {
			if got := len(g.Log.Commits); got != 2*offsetsEach {
				b.Fatalf("%s has %d commits", g.Name, got)
			}
		}
	}
	cycles := float64(b.N)
	b.ReportMetric(100*spent.Seconds()/cycles/cycle.Seconds(), "%core")
	b.ReportMetric(float64(c.FetchedBytes.Load())/cycles, "fetched-B/op")
	b.ReportMetric(float64(c.Fetches.Load())/cycles, "requests/op")
}
