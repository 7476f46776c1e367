package batching_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/batching"
	"github.com/rackpulse/rackpulse/internal/analysis/growth"
	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

func batch(records, bytes int32) cluster.Batch {
	return cluster.Batch{Offsets: records, Records: records, Bytes: bytes}
}

// sampled observes a topic for 10 s, in which partition i grows by grown[i] offsets
// and yields the batches runs[i].
func sampled(grown []int64, runs ...[]cluster.Batch) (batching.Samples, insight.Batching, *cluster.Topic) {
	samples, logs := batching.Samples{}, growth.Logs{}
	var snap *cluster.Snapshot
	for step := range int64(2) {
		snap = &cluster.Snapshot{At: time.Unix(1000+10*step, 0), Topics: []cluster.Topic{{Name: "t"}}}
		for i, n := range grown {
			snap.Topics[0].Partitions = append(snap.Topics[0].Partitions, cluster.Partition{ID: int32(i), End: cluster.Some(step * n)})
		}
		logs.Observe(snap, timeseries.Tick{Now: snap.At})
	}
	for i, run := range runs {
		for j := 1; j < len(run); j++ {
			run[j].BaseOffset = run[j-1].BaseOffset + int64(run[j-1].Offsets)
		}
		snap.Batches = append(snap.Batches, cluster.BatchRun{TopicPartition: cluster.TopicPartition{Topic: "t", Partition: int32(i)}, Batches: run})
	}
	samples.Observe(snap, logs, 10*time.Second)
	return samples, samples.Describe(&snap.Topics[0], logs["t"]), &snap.Topics[0]
}

func near(t *testing.T, name string, got, want float64) {
	t.Helper()
	if math.Abs(got-want) > 1e-9 {
		t.Errorf("%s is %v, want %v", name, got, want)
	}
}

func TestPartitionsCountByTheirTrafficNotTheirSample(t *testing.T) {
	// The real traffic is 900 batches of one record, and 100 of a hundred.
	_, b, _ := sampled([]int64{900, 10_000},
		slices.Repeat([]cluster.Batch{batch(1, 100)}, 5), slices.Repeat([]cluster.Batch{batch(100, 4000)}, 50))
	near(t, "records per batch", b.RecordsPerBatch.Value, 10.9)
	near(t, "bytes per batch", b.BytesPerBatch.Value, 490)
	near(t, "single share", b.SingleRecordShare.Value, 0.9)
	near(t, "batches a second", b.BatchesPerSecond.Value, 100)
	near(t, "sample size", float64(b.Sampled), 55)
	near(t, "skew", b.Skew.Value, 10_000/5450.0)
	near(t, "busiest", float64(b.Busiest), 1)
	for name, test := range map[string]struct {
		got         insight.Distribution
		first, last insight.Bucket
	}{
		"records": {b.Records, insight.Bucket{From: 1, To: 1, Share: 0.9}, insight.Bucket{From: 65, To: 128, Share: 0.1}},
		"bytes":   {b.Bytes, insight.Bucket{From: 1, To: 128, Share: 0.9}, insight.Bucket{From: 2049, To: 4096, Share: 0.1}},
	} {
		if first, last := test.got[0], test.got[len(test.got)-1]; first != test.first || last != test.last {
			t.Errorf("%s run from %v to %v", name, first, last)
		}
	}
}

func TestMarkersAndCompactedBatchesCountOnlyAsFetchedBytes(t *testing.T) {
	marker, thinned := batch(1, 78), batch(9, 122)
	marker.Control, thinned.Records = true, 2
	samples, b, topic := sampled([]int64{20}, []cluster.Batch{batch(1, 100), thinned, batch(10, 750), marker})
	near(t, "records per batch", b.RecordsPerBatch.Value, 10)
	size, _ := samples.Sizes(topic).Of(0)
	near(t, "bytes per offset", size.Expected, 50)
}

func TestWithoutASampleOnlyTheLogSizeIsKnown(t *testing.T) {
	samples, b, topic := sampled([]int64{20})
	if _, sized := samples.Sizes(topic).Of(0); sized || b.RecordsPerBatch.Known() || b.Codec.Known() {
		t.Errorf("figures are known without a sample: %+v", b)
	}
	topic.Partitions[0].Size = cluster.Some(cluster.LogSize{Bytes: 3000, Offsets: 20})
	size, _ := samples.Sizes(topic).Of(0)
	near(t, "bytes per offset", size.Expected, 150)
}
