package batching_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/batching"
	"github.com/rackpulse/rackpulse/internal/analysis/growth"
	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// busyCluster has many busy topics whose producers do not linger.
type busyCluster struct {
	samples batching.Samples
	logs    growth.Logs
	snap    cluster.Snapshot
	run     []cluster.Batch
}

func newBusyCluster(topics, partitions int) *busyCluster {
	written := make([][]cluster.Batch, 1)
	noLinger.write(rand.New(rand.NewPCG(1, 1)), written)
	c := &busyCluster{samples: batching.Samples{}, logs: growth.Logs{}, snap: cluster.Snapshot{At: start}, run: written[0][:256]}
	for i := 1; i < len(c.run); i++ {
		c.run[i].BaseOffset = c.run[i-1].BaseOffset + int64(c.run[i-1].Offsets)
	}
	for i := range topics {
		c.snap.Topics = append(c.snap.Topics, cluster.Topic{Name: fmt.Sprintf("t%04d", i), Partitions: make([]cluster.Partition, partitions)})
	}
	return c
}

// cycle samples count partitions, one from each topic in rotation from position first.
// It returns the producers that the topics' problems name.
func (c *busyCluster) cycle(first, count int) (named []int64) {
	snap := &c.snap
	snap.At, snap.Batches = snap.At.Add(sampleSpan), nil
	for i := range c.run {
		c.run[i].FirstTime, c.run[i].MaxTime = c.run[i].FirstTime.Add(sampleSpan), c.run[i].MaxTime.Add(sampleSpan)
	}
	for next := first; next < first+count; next++ {
		topic := &snap.Topics[next%len(snap.Topics)]
		at := cluster.TopicPartition{Topic: topic.Name, Partition: int32(next / len(snap.Topics) % len(topic.Partitions))}
		snap.Batches = append(snap.Batches, cluster.BatchRun{TopicPartition: at, Batches: c.run})
	}
	for i := range snap.Topics {
		topic := &snap.Topics[i]
		topic.Partitions = slices.Clone(topic.Partitions) // analysis may keep the last snapshot's
		for id := range topic.Partitions {
			p := &topic.Partitions[id]
			p.ID, p.End = int32(id), cluster.Some(p.End.Value+int64(noLinger.rate*sampleSpan.Seconds()))
		}
	}
	c.logs.Observe(snap, timeseries.Tick{Now: snap.At, Interval: time.Second})
	c.samples.Observe(snap, c.logs, sampleSpan)
	for i := range snap.Topics {
		for _, problem := range c.samples.Describe(&snap.Topics[i], c.logs[snap.Topics[i].Name]).Problems {
			named = append(named, problem.Producers...)
		}
	}
	return named
}

func TestDiagnosesAreRefreshedAFewAtATimeUnlessBatchesChange(t *testing.T) {
	const topics, restarted = 24, 999
	for name, test := range map[string]struct {
		growth int32
		want   []int // topics that name the new producer, cycle by cycle
	}{
		"same size": {1, []int{8, 16, 24}},
		"larger":    {2, []int{24}},
	} {
		c := newBusyCluster(topics, 1)
		for range 7 { // until the first diagnosis
			c.cycle(0, topics)
		}
		for i := range c.run {
			c.run[i].ProducerID, c.run[i].Bytes = restarted, c.run[i].Bytes*test.growth
		}
		var got []int
		for range test.want {
			got = append(got, len(slices.DeleteFunc(c.cycle(0, topics), func(id int64) bool { return id != restarted })))
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: %v topics were diagnosed again, want %v", name, got, test.want)
		}
	}
}

func TestAnIdleTopicKeepsTheShareThatItWasted(t *testing.T) {
	c := newBusyCluster(1, 1)
	waste := func() insight.Waste { return c.samples.Describe(&c.snap.Topics[0], c.logs["t0000"]).Waste }
	for range 2 * time.Minute / sampleSpan {
		c.cycle(0, 1)
	}
	busy := waste()
	for range 10 * time.Minute / sampleSpan {
		c.snap.At, c.snap.Batches = c.snap.At.Add(sampleSpan), nil
		c.logs.Observe(&c.snap, timeseries.Tick{Now: c.snap.At, Interval: time.Second})
		c.samples.Observe(&c.snap, c.logs, sampleSpan)
	}
	if idle := waste(); busy.Share == 0 || idle.Share != busy.Share || idle.BytesPerSecond.Value != 0 {
		t.Errorf("the waste went from %+v to %+v", busy, idle)
	}
}

func TestTheSizeOfARecordFollowsANewCodecAtOnce(t *testing.T) {
	c := newBusyCluster(1, 1)
	for range 10 {
		c.cycle(0, 1)
	}
	for i := range c.run {
		c.run[i].Codec, c.run[i].Bytes = cluster.Gzip, 70*c.run[i].Offsets
	}
	c.cycle(0, 1)
	if size, _ := c.samples.Sizes(&c.snap.Topics[0]).Of(0); size.Expected != 70 {
		t.Errorf("a record has %v bytes, want 70", size.Expected)
	}
}
