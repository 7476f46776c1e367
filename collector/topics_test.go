package collector_test

import (
	"encoding/base64"
	"net/netip"
	"strconv"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

func TestReadsPlacementOffsetsAndSizes(t *testing.T) {
	t.Parallel()
	f := newFake(t)
	f.topic("orders", 3, nil)
	f.topic("audit", 1, nil)
	f.produce("orders", 1, 10)
	must(t, f.DeleteRecords("orders", 1, 4))
	open := f.newClient(kgo.TransactionalID("open"), kgo.TransactionTimeout(5*time.Minute))
	must(t, open.BeginTransaction())
	must(t, open.ProduceSync(t.Context(), &kgo.Record{Topic: "orders", Partition: 1}).FirstErr())

	c := f.adminOnly()
	first, second := collect(t, c), collect(t, c)

	limits := cluster.ClientLimits{
		MinSession: cluster.Some(6 * time.Second), MaxSession: cluster.Some(5 * time.Minute), MaxTransaction: cluster.Some(15 * time.Minute),
	}
	for id, b := range first.Brokers {
		want(t, "broker", b, cluster.Broker{ID: int32(id), Address: f.ListenAddrs()[id], Rack: "krack", Limits: limits})
	}
	want(t, "brokers", len(first.Brokers), brokers)
	want(t, "first topic", first.Topics[0].Name, "audit")
	id := f.TopicInfo("orders").TopicID
	want(t, "topic id", first.Topic("orders").ID, base64.RawURLEncoding.EncodeToString(id[:]))

	p := first.Partition(tp("orders", 1))
	want(t, "leader", p.Leader, cluster.Some[int32](1))
	want(t, "replicas and in-sync replicas", [2]int{len(p.Replicas), len(p.InSync)}, [2]int{3, 3})
	want(t, "start", p.Start, cluster.Some[int64](4))
	want(t, "last stable", p.LastStable, cluster.Some[int64](10))
	want(t, "end", p.End, cluster.Some[int64](11))
	if size := second.Partition(tp("orders", 1)).Size; size.Value.Bytes == 0 || size.Value.Offsets != 7 {
		t.Errorf("size is %+v, want some bytes over 7 offsets", size)
	}
	for _, source := range []cluster.Source{cluster.SourceGroups, cluster.SourceOffsets, cluster.SourceConfigs, cluster.SourceLogDirs} {
		wantSource(t, first, source, cluster.SourceOK)
		wantSource(t, second, source, cluster.SourceOK)
	}
}

func TestTopicConfigs(t *testing.T) {
	t.Parallel()
	f := newFake(t)
	c := f.adminOnly()
	collect(t, c)

	for i, test := range []struct {
		policy, ms, bytes string
		want              cluster.TopicConfig
	}{
		{"delete", "3600000", "4096", cluster.TopicConfig{Retention: time.Hour, RetentionBytes: 4096}},
		{"delete", "-1", "-1", cluster.TopicConfig{}},
		{"delete", "9223372036854775807", "-1", cluster.TopicConfig{}},
		{"delete", "0", "0", cluster.TopicConfig{Retention: time.Millisecond, RetentionBytes: 1}},
		{"compact", "3600000", "4096", cluster.TopicConfig{Compacted: true}},
		{"compact,delete", "3600000", "-1", cluster.TopicConfig{Compacted: true, Retention: time.Hour}},
	} {
		name := "topic-" + strconv.Itoa(i)
		f.topic(name, 1, map[string]string{
			"cleanup.policy": test.policy, "retention.ms": test.ms, "retention.bytes": test.bytes,
			"min.insync.replicas": "2", "max.message.bytes": "5000",
		})
		test.want.MinInSync, test.want.MaxMessageBytes, test.want.CapsMinInSync = 2, 5000, cluster.Some(true)
		want(t, name+", in the cycle that it appears", collect(t, c).Topic(name).Config, cluster.Some(test.want))
	}
}

func TestRecreatedTopicInheritsNothing(t *testing.T) {
	t.Parallel()
	f := newFake(t)
	f.topic("orders", 1, map[string]string{"cleanup.policy": "compact"})
	f.produce("orders", 0, 10)
	c := f.adminOnly()
	collect(t, c)
	before := collect(t, c).Topic("orders")

	must(t, f.DeleteTopic("orders"))
	f.topic("orders", 1, nil)
	after := collect(t, c).Topic("orders")

	want(t, "same id", after.ID == before.ID, false)
	want(t, "compacted", [2]bool{before.Config.Value.Compacted, after.Config.Value.Compacted}, [2]bool{true, false})
	want(t, "sized", [2]bool{before.Partitions[0].Size.Known, after.Partitions[0].Size.Known}, [2]bool{true, false})
	collectUntil(t, c, func(s *cluster.Snapshot) bool { return s.Topics[0].Partitions[0].Size.Known })
}

func TestReplicaSelectorIsEachBrokersOwn(t *testing.T) {
	t.Parallel()
	f := newFake(t)
	selectors := []*string{new("org.apache.kafka.common.replica.RackAwareReplicaSelector"), nil, new("com.example.Nearest")}
	f.intercept(kmsg.DescribeConfigs, func(broker int32, request kmsg.Request) kmsg.Response {
		response := request.ResponseKind().(*kmsg.DescribeConfigsResponse)
		response.Resources = []kmsg.DescribeConfigsResponseResource{{
			ResourceType: kmsg.ConfigResourceTypeBroker,
			ResourceName: strconv.Itoa(int(broker)),
			Configs:      []kmsg.DescribeConfigsResponseResourceConfig{{Name: "replica.selector.class", Value: selectors[broker]}},
		}}
		return response
	})
	snap := collect(t, f.adminOnly())
	want(t, "Kafka's selector", snap.Broker(0).RackAware, cluster.Some(true))
	want(t, "no selector", snap.Broker(1).RackAware, cluster.Some(false))
	want(t, "another selector", snap.Broker(2).RackAware, cluster.Maybe[bool]{})
}

func TestRefusedPartitionLosesOnlyItsOffsets(t *testing.T) {
	t.Parallel()
	f := newFake(t)
	f.topic("orders", 6, nil)
	f.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.ListOffsets}, Topic: "orders", Partitions: []int32{3}, Err: kerr.KafkaStorageError, Count: -1})

	snap := collect(t, f.adminOnly())
	for _, p := range snap.Topic("orders").Partitions {
		want(t, "end known", p.End.Known, p.ID != 3)
	}
	want(t, "failure", snap.Broker(0).Failure, "")
	wantSource(t, snap, cluster.SourceOffsets, cluster.SourcePartial, "5 of 6 partitions", "KAFKA_STORAGE_ERROR")
}

// advertise returns a metadata entry that gives broker the address of the broker with
// id at.
func (f *fakeCluster) advertise(broker, at int32) kmsg.MetadataResponseBroker {
	address := netip.MustParseAddrPort(f.ListenAddrs()[at])
	return kmsg.MetadataResponseBroker{NodeID: broker, Host: address.Addr().String(), Port: int32(address.Port())}
}

func TestBrokersThatAdvertiseOneAddressShareNoConnection(t *testing.T) {
	t.Parallel()
	f := newFake(t)
	f.intercept(kmsg.Metadata, func(_ int32, request kmsg.Request) kmsg.Response {
		response := request.ResponseKind().(*kmsg.MetadataResponse)
		response.Brokers = []kmsg.MetadataResponseBroker{f.advertise(0, 0), f.advertise(1, 0)}
		return response
	})
	take, c := f.recordRequests(), f.adminOnly()
	for range 3 {
		want(t, "brokers", len(collect(t, c).Brokers), 2)
	}
	want(t, "a handshake for each broker", count(take(), kmsg.ApiVersions), 2)
}

func TestNoRacksNoIDsAndAnOfflineOffsetsPartition(t *testing.T) {
	t.Parallel()
	f := newFake(t, withVersions(map[kmsg.Key]int16{kmsg.Metadata: 8}))
	f.topic("__consumer_offsets", 2, nil)
	f.intercept(kmsg.Metadata, func(_ int32, request kmsg.Request) kmsg.Response {
		response := request.ResponseKind().(*kmsg.MetadataResponse)
		response.Brokers = []kmsg.MetadataResponseBroker{f.advertise(0, 0)}
		response.Topics = []kmsg.MetadataResponseTopic{{
			Topic: new("__consumer_offsets"), IsInternal: true,
			Partitions: []kmsg.MetadataResponseTopicPartition{
				{Partition: 1, Leader: -1, Replicas: []int32{1}, ErrorCode: kerr.LeaderNotAvailable.Code},
				{Partition: 0, Leader: 0, Replicas: []int32{0}, ISR: []int32{0}},
			},
		}}
		return response
	})

	snap := collect(t, f.adminOnly())
	topic := snap.Topics[0]
	want(t, "rack and topic id", snap.Brokers[0].Rack+topic.ID, "")
	want(t, "internal", topic.Internal, true)
	want(t, "online partition's end", topic.Partitions[0].End, cluster.Some[int64](0))
	want(t, "offline partition", topic.Partitions[1], cluster.Partition{ID: 1, Replicas: []int32{1}})
	want(t, "groups complete", snap.GroupsComplete, false)
	wantSource(t, snap, cluster.SourceGroups, cluster.SourcePartial, "offline")
	wantSource(t, snap, cluster.SourceOffsets, cluster.SourcePartial, "offline")
}
