package whatif_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/rackpulse/rackpulse/internal/analysis/whatif"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// steady returns a sample of 100-byte records that arrived 10 ms apart, with the
// given number in each batch.
func steady(producer int64, records int32) insight.BatchSample {
	const batches = 1000
	run := insight.SampledRun{PerSecond: 100 / float64(batches*records)}
	for i := range int32(batches) {
		run.Batches = append(run.Batches, insight.SampledBatch{
			Producer: producer, Records: records, Bytes: 61 + 100*records, Start: 10 * records * i, Spread: 10 * (records - 1), Timed: true,
		})
	}
	return insight.BatchSample{Runs: []insight.SampledRun{run}}
}

func plan(lingerMillis int, bytes int64) insight.BatchPlan {
	return insight.BatchPlan{Linger: time.Duration(lingerMillis) * time.Millisecond, BatchBytes: bytes}
}

func near(t *testing.T, name string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) <= 0.005*math.Abs(want)) {
		t.Errorf("%s is %v, want %v", name, got, want)
	}
}

func TestLingerOrSizeEndsABatch(t *testing.T) {
	for name, test := range map[string]struct {
		sample         insight.BatchSample
		plan           insight.BatchPlan
		records, added float64
	}{
		"linger":              {steady(1, 1), plan(95, 1<<20), 10, 0.0505},
		"the longest linger":  {steady(1, 1), plan(whatif.MaxLingerMillis, whatif.MaxBatchBytes), 6001, 30},
		"size":                {steady(1, 1), plan(95, 61+550), 5, 0.030},
		"a record over size":  {steady(1, 1), plan(95, 50), 1, 0.010},
		"batches are joined":  {steady(1, 4), plan(95, 1<<20), 10, 0.0355},
		"batches are divided": {steady(1, 50), plan(95, 1<<20), 10, -0.1945},
	} {
		p := whatif.Predict(test.sample, test.plan)
		near(t, name+": records per batch", p.RecordsPerBatch.Expected, test.records)
		near(t, name+": batches a second", p.BatchesPerSecond.Expected, 100/test.records)
		near(t, name+": bytes a second", p.BytesPerSecond.Expected, 100*(100+61/test.records))
		near(t, name+": added latency", p.AddedLatencySeconds.Expected, test.added)
		if p.BatchesPerSecond.Wide() {
			t.Errorf("%s: one producer gives %+v", name, p.BatchesPerSecond)
		}
	}
}

func TestProducersWithoutAnIDGiveARange(t *testing.T) {
	p := whatif.Predict(steady(cluster.NoProducer, 1), plan(95, 1<<20))
	near(t, "batches of one producer", p.BatchesPerSecond.Low, 10)
	near(t, "batches of separate producers", p.BatchesPerSecond.High, 100)
	if !strings.Contains(strings.Join(p.Notes, " "), "cannot be told apart") {
		t.Errorf("the notes are %q", p.Notes)
	}
}

func TestAStickyProducerStaysSticky(t *testing.T) {
	// The producer sends a record every 10 ms to three partitions: two in a row to each, or one.
	for spread, want := range map[int32]float64{10: 10, 30: 30} {
		var sample insight.BatchSample
		for partition := range int32(3) {
			run := insight.SampledRun{Partition: partition, PerSecond: 1.0 / 6}
			for i := range int32(100) {
				run.Batches = append(run.Batches, insight.SampledBatch{Records: 2, Bytes: 261, Start: 60 * i, Spread: spread, Timed: true})
			}
			sample.Runs = append(sample.Runs, run)
		}
		if got := whatif.Predict(sample, plan(99, 1<<20)).BatchesPerSecond.Expected; math.Abs(got/want-1) > 0.1 {
			t.Errorf("with records %d ms apart: %.1f batches a second, want %v", spread, got, want)
		}
	}
}

func TestCompressionNeedsATrial(t *testing.T) {
	sample, zstd := steady(1, 1), plan(95, 1<<20)
	zstd.Codec = cluster.Some(cluster.Zstd)
	p := whatif.Predict(sample, zstd)
	near(t, "bytes without a trial", p.BytesPerSecond.Expected, 10_610)
	if p.Compression || !strings.Contains(p.Notes[0], "Compression is left out") {
		t.Errorf("the notes are %q", p.Notes)
	}

	// A batch takes 90 bytes, and 20 more for each record.
	for _, n := range []float64{1, 4, 16} {
		sample.Compression = append(sample.Compression, cluster.CompressionStep{
			Records: int(n), BytesPerRecord: [...]float64{100, 1, 1, 1, 90/n + 20},
		})
	}
	near(t, "bytes with a trial", whatif.Predict(sample, zstd).BytesPerSecond.Expected, 10*(61+90+200))
	sample.BrokerCodec = true
	near(t, "bytes where the broker decides", whatif.Predict(sample, zstd).BytesPerSecond.Expected, 10_610)
}

func TestAnyPlanKeepsTheRecordsAndOrdersItsRanges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var sample insight.BatchSample
		for range rapid.IntRange(1, 3).Draw(t, "runs") {
			run := insight.SampledRun{Partition: rapid.Int32Range(0, 1).Draw(t, "partition"), PerSecond: rapid.Float64Range(1e-6, 1e4).Draw(t, "rate")}
			for range rapid.IntRange(1, 5).Draw(t, "batches") {
				run.Batches = append(run.Batches, insight.SampledBatch{
					Producer: rapid.Int64Range(-1, 1).Draw(t, "producer"), Timed: true,
					Records: rapid.Int32Min(1).Draw(t, "records"), Bytes: rapid.Int32Min(61).Draw(t, "bytes"),
					Start: rapid.Int32Range(-1e6, 1e6).Draw(t, "start"), Spread: rapid.Int32Range(0, 60_000).Draw(t, "spread"),
				})
			}
			sample.Runs = append(sample.Runs, run)
		}
		p := whatif.Predict(sample, insight.BatchPlan{Linger: time.Duration(rapid.Int64().Draw(t, "linger")), BatchBytes: rapid.Int64().Draw(t, "size")})
		for _, r := range []insight.Range{p.RecordsPerBatch, p.BatchesPerSecond, p.BytesPerSecond, p.SavedBytesPerSecond, p.AddedLatencySeconds} {
			if !(r.Low <= r.Expected && r.Expected <= r.High) || math.IsInf(r.High-r.Low, 0) {
				t.Fatalf("got %+v", p)
			}
		}
		if kept := p.RecordsPerBatch.Expected * p.BatchesPerSecond.Expected / p.Now.RecordsPerBatch / p.Now.BatchesPerSecond; math.Abs(kept-1) > 1e-9 {
			t.Fatalf("%v of the records are kept", kept)
		}
	})
}

func BenchmarkPredict(b *testing.B) {
	sample := steady(1, 4)
	for b.Loop() {
		whatif.Predict(sample, plan(50, 1<<16))
	}
}
