package headers

import (
	"slices"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/rackpulse/rackpulse/collector/internal/fetch/fetchtest"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

func TestExcludedTopicIsNeitherSampledNorProbed(t *testing.T) {
	f := start(t, 1<<20, 1, "a")
	f.Append("a", 0, batchOf(5, 100))
	for pattern, read := range map[string]bool{"a*": false, "b*": true} {
		before := f.Fetches.Load()
		f.sampler = NewSampler(f.Client, Config{BytesPerCycle: 1 << 20, Exclude: []string{pattern}})
		f.cycle(groupAt("g", 1))
		if f.Fetches.Load() > before != read {
			t.Errorf("without %s, %d fetches were sent", pattern, f.Fetches.Load()-before)
		}
	}
}

func TestRecordsAreDecompressedOnlyWhenConfigured(t *testing.T) {
	f := start(t, 1<<20, 1, "a")
	f.Append("a", 0, fetchtest.Batch(2, fetchtest.Body(kmsg.Record{Value: []byte("one")}, kmsg.Record{Value: []byte("two")}), written))
	for limit, steps := range map[int64]int{0: 0, 10: 0, 1000: 2} {
		f.sampler = NewSampler(f.Client, Config{BytesPerCycle: 1 << 20, TrialBytes: limit})
		if got := f.cycle().Batches[0].Compression; len(got) != steps {
			t.Errorf("under a cap of %d: %v", limit, got)
		}
	}
}

func TestNearFollowerIsAskedFirstAndTheLeaderIfItRefuses(t *testing.T) {
	c := fetchtest.Start(t, kfake.NumBrokers(2), kfake.SeedTopics(1, "a"))
	leader := c.LeaderFor("a", 0)
	follower := 1 - leader
	var mu sync.Mutex
	var asked []int32
	c.ControlKey(kmsg.Fetch.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		c.KeepControl()
		mu.Lock()
		defer mu.Unlock()
		asked = append(asked, c.CurrentNode())
		if c.CurrentNode() == leader {
			return nil, nil, false
		}
		topic := request.(*kmsg.FetchRequest).Topics[0]
		refusal := request.ResponseKind().(*kmsg.FetchResponse)
		refusal.Topics = []kmsg.FetchResponseTopic{{Topic: topic.Topic, TopicID: topic.TopicID,
			Partitions: []kmsg.FetchResponseTopicPartition{{ErrorCode: kerr.NotLeaderForPartition.Code}}}}
		return refusal, nil, true
	})

	sampler := NewSampler(c.Client, Config{BytesPerCycle: 1 << 20, Rack: "near"})
	var got []int32
	for records := range 3 {
		c.Append("a", 0, batchOf(records+1, 100))
		snap := c.Snapshot()
		snap.Brokers = []cluster.Broker{{ID: 0}, {ID: 1}}
		snap.Brokers[follower].Rack, snap.Topics[0].Partitions[0].InSync = "near", []int32{0, 1}
		if status := sampler.Sample(t.Context(), snap); status.State != cluster.SourceOK {
			t.Errorf("the status is %+v", status)
		}
		got = append(got, sampled(snap, "a")...)
	}
	mu.Lock()
	defer mu.Unlock()
	if !slices.Equal(asked, []int32{follower, leader, leader}) || !slices.Equal(got, []int32{1, 3}) {
		t.Errorf("asked %v, where %d leads, and sampled %v", asked, leader, got)
	}
}
