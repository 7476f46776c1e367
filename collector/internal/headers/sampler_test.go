package headers

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/rackpulse/rackpulse/collector/internal/fetch"
	"github.com/rackpulse/rackpulse/collector/internal/fetch/fetchtest"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

var written = time.UnixMilli(1_700_000_000_000)

func batchOf(records, bytes int) []byte {
	return fetchtest.Batch(records, make([]byte, bytes-fetch.HeaderBytes), written)
}

type fixture struct {
	*fetchtest.Cluster
	t       *testing.T
	sampler *Sampler
	status  cluster.SourceStatus
}

func start(t *testing.T, budget int64, partitions int32, topics ...string) *fixture {
	t.Helper()
	c := fetchtest.Start(t, kfake.NumBrokers(1), kfake.SeedTopics(partitions, topics...))
	return &fixture{Cluster: c, t: t, sampler: NewSampler(c.Client, Config{BytesPerCycle: budget})}
}

func (f *fixture) cycle(groups ...cluster.Group) *cluster.Snapshot {
	snap := f.Snapshot(groups...)
	f.status = f.sampler.Sample(f.t.Context(), snap)
	return snap
}

// sampled returns the record count of each sampled batch of a topic.
func sampled(snap *cluster.Snapshot, topic string) (records []int32) {
	for _, run := range snap.Batches {
		for _, b := range run.Batches {
			if run.Topic == topic {
				records = append(records, b.Records)
			}
		}
	}
	return records
}

func TestEachBatchIsSampledOnceAndIdleTopicsAreNotFetched(t *testing.T) {
	f := start(t, 1<<20, 2, "empty", "orders")
	f.Append("orders", 1, batchOf(3, 500), batchOf(4, 600))
	want := cluster.Batch{BaseOffset: 3, Offsets: 4, Records: 4, Bytes: 600, ProducerID: cluster.NoProducer, FirstTime: written, MaxTime: written}
	if runs := f.cycle().Batches; len(runs) != 1 || len(runs[0].Batches) != 2 || runs[0].Batches[1] != want {
		t.Errorf("the first cycle sampled %+v", runs)
	}

	f.Append("orders", 1, batchOf(5, 500))
	snap := f.Snapshot()
	f.Append("orders", 1, batchOf(6, 500))
	f.sampler.Sample(t.Context(), snap)
	if got := append(sampled(snap, "orders"), sampled(f.cycle(), "orders")...); !slices.Equal(got, []int32{5, 6}) {
		t.Errorf("the next two sampled %v", got)
	}

	before := f.Fetches.Load()
	f.cycle()
	if f.Fetches.Load() != before || f.status.State != cluster.SourceOK {
		t.Errorf("an idle cycle sent %d requests: %+v", f.Fetches.Load()-before, f.status)
	}
}

func TestNothingIsReadOfInternalTopicsOrWithoutBudget(t *testing.T) {
	f := start(t, 1<<20, 1, "a")
	f.Append("a", 0, batchOf(1, 100))
	if got := NewSampler(f.Client, Config{}).Sample(t.Context(), f.Snapshot()); got.State != cluster.SourceOff {
		t.Errorf("without a budget: %+v", got)
	}
	snap := f.Snapshot()
	snap.Topics[0].Internal = true
	f.sampler.Sample(t.Context(), snap)
	if f.Fetches.Load() != 0 {
		t.Error("a fetch was sent")
	}
}

func TestFiveHundredTopicsInThirtyCycles(t *testing.T) {
	const budget, topics, cycles = 1 << 20, 500, 30
	names := make([]string, topics)
	for i := range names {
		names[i] = fmt.Sprint("topic-", i)
	}
	f := start(t, budget, 1, names...)
	f.cycle()
	for _, name := range names {
		f.Append(name, 0, slices.Repeat([][]byte{batchOf(10, 16<<10)}, 4)...)
	}
	base := f.Snapshot()
	reached := map[string]bool{}
	for range cycles {
		for _, name := range names[:20] { // busy enough to take the whole budget
			f.Append(name, 0, slices.Repeat([][]byte{batchOf(10, 16<<10)}, 4)...)
			base.Topic(name).Partitions[0].End.Value += 40
		}
		snap := *base
		f.sampler.Sample(t.Context(), &snap)
		for _, run := range snap.Batches {
			reached[run.Topic] = true
		}
	}
	if len(reached) != topics || f.FetchedBytes.Load() > cycles*budget || f.Fetches.Load() > cycles {
		t.Errorf("reached %d topics with %d bytes in %d requests", len(reached), f.FetchedBytes.Load(), f.Fetches.Load())
	}
}

func TestHugeBatchesAreChargedToLaterCycles(t *testing.T) {
	const budget, huge, cycles = 100_000, 500_000, 30
	f := start(t, budget, 1, "a", "b", "c")
	f.cycle()
	reached := map[string]bool{}
	for range cycles {
		f.Append("a", 0, batchOf(1, 100))
		f.Append("b", 0, batchOf(2, huge))
		f.Append("c", 0, batchOf(3, huge))
		for _, run := range f.cycle().Batches {
			reached[run.Topic] = true
		}
	}
	if len(reached) != 3 || f.FetchedBytes.Load() > cycles*budget+2*huge {
		t.Errorf("reached %v with %d bytes", reached, f.FetchedBytes.Load())
	}
}

func TestBigBatchIsNotSkipped(t *testing.T) {
	f := start(t, 1<<20, 1, "a", "b")
	f.cycle()
	var got []int32
	f.Append("b", 0, batchOf(99, 900_000))
	for range 2 {
		f.Append("a", 0, batchOf(1, 100))
		got = append(got, sampled(f.cycle(), "b")...)
		f.Append("b", 0, batchOf(1, 100))
	}
	if !slices.Equal(got, []int32{99}) {
		t.Errorf("sampled %v", got)
	}
}

func TestPartitionOfManySmallBatchesIsNotOutweighed(t *testing.T) {
	f := start(t, 1<<20, 2, "a")
	f.cycle()
	var got []int32
	for range 4 {
		f.Append("a", 0, batchOf(1, 100))
		f.Append("a", 1, batchOf(5000, 5000))
		got = append(got, sampled(f.cycle(), "a")...)
	}
	if !slices.Contains(got, 1) || !slices.Contains(got, 5000) {
		t.Errorf("sampled %v", got)
	}
}

func TestRecreatedTopicStartsOver(t *testing.T) {
	f := start(t, 1<<20, 1, "a")
	f.Append("a", 0, batchOf(5, 100))
	f.cycle()
	f.Must(f.DeleteTopic("a"))
	f.Must(f.CreateTopic("a", 1, nil))
	f.Append("a", 0, batchOf(2, 100), batchOf(3, 100))
	if got := sampled(f.cycle(), "a"); !slices.Equal(got, []int32{2, 3}) {
		t.Errorf("sampled %v", got)
	}
}

func TestDeniedTopicIsBackedOff(t *testing.T) {
	f := start(t, 1<<20, 1, "open", "secret")
	f.Append("open", 0, batchOf(1, 100))
	f.Append("secret", 0, batchOf(1, 100))
	denial := f.Refuse("secret", kerr.TopicAuthorizationFailed)
	for range deniedBackoffCycles {
		f.cycle()
		if s := f.status; s.State != cluster.SourcePartial || !strings.Contains(s.Detail, "(secret)") || !strings.Contains(s.Remedy, "Read ACL") {
			t.Fatalf("status is %+v", s)
		}
	}
	if got := f.Fetches.Load(); got != 1 {
		t.Errorf("sent %d requests", got)
	}
	denial.Remove()
	if got := sampled(f.cycle(), "secret"); len(got) != 1 || f.status.State != cluster.SourceOK {
		t.Errorf("once allowed, sampled %v: %+v", got, f.status)
	}
}

func TestBacklogIsSampledOnce(t *testing.T) {
	f := start(t, 1<<20, 1, "a")
	f.Append("a", 0, batchOf(10, 100), batchOf(20, 100), batchOf(30, 100), batchOf(tailOffsets, 100))
	var got []int32
	for _, offset := range []int64{0, 15, 16, 17} {
		got = append(got, sampled(f.cycle(groupAt("g", offset)), "a")...)
	}
	// The commit at 15 is inside the batch of 20, which is therefore left out.
	if !slices.Equal(got, []int32{tailOffsets, 30}) {
		t.Errorf("sampled %v", got)
	}
}

// Half the batches hold 1 record and half hold 100. Kafka cuts a response at the
// byte limit, which kfake does not, so this test does the cutting.
func TestRunsAreFreeOfSizeBias(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	var log []byte
	var starts []int
	var bases []int64
	var end int64
	for range 20_000 {
		records := []int32{1, 100}[random.IntN(2)]
		starts, bases = append(starts, len(log)), append(bases, end)
		log = append(log, fetchtest.Encode(kmsg.RecordBatch{
			FirstOffset: end, NumRecords: records, LastOffsetDelta: records - 1, Records: make([]byte, 10*records),
		})...)
		end += int64(records)
	}
	const limit = 2500
	for name, offsetIn := range map[string]func() int64{
		"from a boundary": func() int64 { return bases[random.IntN(len(bases)-100)] },
		"from any offset": func() int64 { return random.Int64N(bases[len(bases)-100]) },
	} {
		var records, batches float64
		for range 5000 {
			s := sampleRead{Read: fetch.Read{Offset: offsetIn(), MaxBytes: limit}, end: end}
			next, _ := slices.BinarySearch(bases, s.Offset+1)
			headers, err := headersBefore(&fetch.Result{Read: s.Read, Records: log[starts[next-1]:][:limit]}, end)
			if err != nil {
				t.Fatal(err)
			}
			for _, b := range s.unbiased(headers) {
				records, batches = records+float64(b.Records), batches+1
			}
		}
		if got, want := records/batches, float64(end)/float64(len(bases)); math.Abs(got/want-1) > 0.02 {
			t.Errorf("%s: %.1f records a batch, want %.1f", name, got, want)
		}
	}
}

func TestShortBatchCountsOnlyIfTheLimitCutIt(t *testing.T) {
	for limit, want := range map[int32]int{200: 1, 201: 0} {
		got, _ := headersBefore(&fetch.Result{Read: fetch.Read{MaxBytes: limit}, Records: batchOf(5, 1000)[:200]}, 5)
		if len(got) != want {
			t.Errorf("with a limit of %d: %v", limit, got)
		}
	}
}
