package collector_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/rackpulse/rackpulse/collector"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

func namesOf(snap *cluster.Snapshot) (names []string) {
	for _, topic := range snap.Topics {
		names = append(names, "topic "+topic.Name)
	}
	for _, g := range snap.Groups {
		names = append(names, "group "+g.Name)
	}
	return names
}

func TestIgnoredGroupsAndTopicsAreNeitherAskedAboutNorReported(t *testing.T) {
	t.Parallel()
	f := newFake(t)
	for _, topic := range []string{"orders", "scratch.1"} {
		f.topic(topic, 1, nil)
		f.produce(topic, 0, 5)
		f.commit("mixed", topic, 0, 1)
	}
	f.commit("console-1", "orders", 0, 1)
	f.commit("scratch-reader", "scratch.1", 0, 1)
	f.join("mixed", cluster.ClassicGroup, kgo.ConsumeTopics("orders", "scratch.1"))
	all := []string{"topic orders", "topic scratch.1", "group console-1", "group mixed", "group scratch-reader"}
	c := newCollector(t, collector.Config{Brokers: f.ListenAddrs(), SampleBytes: 1 << 20})
	want(t, "before", namesOf(collect(t, c)), all)

	c.SetIgnore(collector.Ignore{Groups: []string{"console-*"}, Topics: []string{"scratch.*"}})
	take := f.recordRequests()
	for range 14 { // long enough to read configs and sizes again
		snap := collect(t, c)
		want(t, "names", namesOf(snap), []string{"topic orders", "group mixed"})
		want(t, "complete", snap.GroupsComplete, true)
		mixed := snap.Group("mixed")
		want(t, "commits", len(mixed.Commits), 1)
		want(t, "subscription", mixed.Members[0].Topics, []string{"orders"})
		want(t, "assignment", mixed.Members[0].Assigned, []cluster.TopicPartition{tp("orders", 0)})
		want(t, "readers", snap.Ignored.Readers, []string{"scratch-reader"})
		wantSource(t, snap, cluster.SourceGroups, cluster.SourceOK, "ignore.groups leaves out 1 group.")
		wantSource(t, snap, cluster.SourceOffsets, cluster.SourceOK, "ignore.topics leaves out 1 topic. It also leaves out 1 group")
	}
	for _, request := range take() {
		switch encoded := string(request.AppendTo(nil)); kmsg.Key(request.Key()) {
		case kmsg.DescribeGroups, kmsg.OffsetFetch, kmsg.ListOffsets, kmsg.DescribeConfigs, kmsg.DescribeLogDirs:
			if strings.Contains(encoded, "console-1") || strings.Contains(encoded, "scratch.1") {
				t.Errorf("asked %+v", request)
			}
		}
	}

	c.SetIgnore(collector.Ignore{})
	snap := collect(t, c)
	want(t, "afterwards", namesOf(snap), all)
	want(t, "commits afterwards", len(snap.Group("mixed").Commits), 2)
}

func TestTheOffsetsTopicIsReadEvenIfItIsIgnored(t *testing.T) {
	t.Parallel()
	m := startModel(t, 1, nil)
	c := newCollector(t, collector.Config{Brokers: m.ListenAddrs(), Ignore: collector.Ignore{Topics: []string{"_*"}}})
	snap := collect(t, c)
	want(t, "names", namesOf(snap), []string{"topic orders", "group group-0"})
	wantSource(t, snap, cluster.SourceOffsetsTopic, cluster.SourceOK)
}

func TestClientMetricsDoNotBringBackWhatIsIgnored(t *testing.T) {
	t.Parallel()
	f := newFake(t)
	f.topic("orders", 1, nil)
	f.topic("scratch.1", 1, nil)
	f.join("billing", cluster.ClassicGroup, kgo.ConsumeTopics("orders"), kgo.ClientID("test-member"))
	c := newCollector(t, collector.Config{
		Brokers: f.ListenAddrs(), CheckPush: func(*http.Request) error { return nil },
		Ignore: collector.Ignore{Groups: []string{"test-*"}, Topics: []string{"scratch.*"}},
	})
	c.PushHandler().ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/text", strings.NewReader(`
kafka_consumer_last_poll_seconds_ago{client_id="consumer-test-a-1"} 4
kafka_consumer_last_poll_seconds_ago{client_id="test-flink-0"} 4
kafka_consumer_last_poll_seconds_ago{client_id="test-member"} 4
kafka_consumer_fetch_manager_records_lag{client_id="reads-both",topic="orders",partition="0"} 1
kafka_consumer_fetch_manager_records_lead{client_id="reads-both",topic="orders",partition="0"} 1
kafka_consumer_fetch_manager_records_lag{client_id="reads-both",topic="scratch_1",partition="0"} 1
kafka_consumer_fetch_manager_records_lead{client_id="reads-both",topic="scratch_1",partition="0"} 1
kafka_consumer_fetch_manager_records_lag{client_id="reads-scratch",topic="scratch_1",partition="0"} 1
kafka_consumer_fetch_manager_records_lead{client_id="reads-scratch",topic="scratch_1",partition="0"} 1
kafka_producer_batch_size_avg{client_id="writes-orders"} 100
kafka_producer_batch_size_avg{client_id="writes-scratch"} 100
kafka_producer_topic_record_send_rate{client_id="writes-orders",topic="orders"} 1
kafka_producer_topic_record_send_rate{client_id="writes-scratch",topic="scratch_1"} 1
`)))
	positions := map[string]int{}
	for _, client := range collect(t, c).Clients {
		positions[client.ID] = len(client.Positions)
	}
	want(t, "clients, with their positions", positions, map[string]int{"test-member": 0, "reads-both": 1, "writes-orders": 0})
}
