package wire

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Franz-go encodes every response here, at every version, so the two must agree on the protocol.

const throttleMillis = 250

type decoder interface {
	Decode([]byte, int16) (time.Duration, error)
}

// decode also checks that no shorter or damaged body makes it panic.
func decode(t *testing.T, into decoder, from kmsg.Response, throttledFrom int16) {
	t.Helper()
	body, version := from.AppendTo(nil), from.GetVersion()
	for i := range body {
		damaged := slices.Clone(body)
		damaged[i] = 0xff
		_, _ = into.Decode(damaged, version)
		_, _ = into.Decode(body[:i], version)
	}
	if _, err := into.Decode(body[:min(3, len(body)-1)], version); err == nil {
		t.Errorf("version %d: a truncated body was accepted", version)
	}
	throttle, err := into.Decode(body, version)
	if err != nil || (throttle == throttleMillis*time.Millisecond) != (version >= throttledFrom) {
		t.Fatalf("version %d: a throttle of %v, and the error %v", version, throttle, err)
	}
}

func same(t *testing.T, version int16, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("version %d (-want +got):\n%s", version, diff)
	}
}

// since returns the value of a field that came with some version.
func since[T any](version, first int16, value T) (absent T) {
	if version < first {
		return absent
	}
	return value
}

func futureTags() (tags kmsg.Tags) {
	tags.Set(99, []byte("a later field"))
	return tags
}

func TestMetadata(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var got Metadata
	for version := range int16(MetadataVersion + 1) {
		from := kmsg.MetadataResponse{Version: version, ThrottleMillis: throttleMillis, ClusterID: new("c"), Brokers: []kmsg.MetadataResponseBroker{
			{NodeID: 1, Host: "a", Port: 9092, UnknownTags: futureTags()}, {NodeID: 2, Host: "b", Port: 9093, Rack: new("az")},
		}}
		var want, read []string
		for i := range 4 {
			topic := kmsg.MetadataResponseTopic{Topic: new(fmt.Sprint("t", i)), TopicID: [16]byte{byte(i + 1)}, IsInternal: i == 2, UnknownTags: futureTags()}
			want = append(want, fmt.Sprint(*topic.Topic, since(version, 10, topic.TopicID), since(version, 1, topic.IsInternal), i))
			for range i {
				p := kmsg.MetadataResponseTopicPartition{
					Partition: random.Int32(), Leader: random.Int32N(3) - 1, Replicas: []int32{3, 1, 70000}, ISR: []int32{3, 1}[:random.IntN(3)],
					OfflineReplicas: []int32{70000}, UnknownTags: futureTags(),
				}
				topic.Partitions, want = append(topic.Partitions, p), append(want, fmt.Sprint(p.Partition, p.Leader, p.Replicas, p.ISR))
			}
			from.Topics = append(from.Topics, topic)
		}
		decode(t, &got, &from, 3)
		for _, topic := range got.Topics {
			read = append(read, fmt.Sprint(string(topic.Name), topic.ID, topic.Internal, topic.PartitionCount))
			for p := range topic.Partitions() {
				read = append(read, fmt.Sprint(p.ID, p.Leader, p.Replicas.Decode([]int32{3, 1, 2}), p.InSync.Decode([]int32{3, 1})))
			}
		}
		same(t, version, read, want)
		same(t, version, got.Brokers, []Broker{{1, 9092, "a", ""}, {2, 9093, "b", since(version, 1, "az")}})
		same(t, version, got.ClusterID, since(version, 2, "c"))
	}
}

func TestGroupList(t *testing.T) {
	var got GroupList
	for version := range int16(ListGroupsVersion + 1) {
		decode(t, &got, &kmsg.ListGroupsResponse{Version: version, ThrottleMillis: throttleMillis, ErrorCode: 14, Groups: []kmsg.ListGroupsResponseGroup{
			{Group: "bad\xff", ProtocolType: "consumer", GroupState: "Stable", GroupType: "classic", UnknownTags: futureTags()}, {},
		}}, 1)
		var read [][4]string
		for g := range got.Groups() {
			read = append(read, [4]string{string(g.Name), string(g.ProtocolType), string(g.State), string(g.Type)})
		}
		same(t, version, read, [][4]string{{"bad\xff", "consumer", since(version, 4, "Stable"), since(version, 5, "classic")}, {}})
		same(t, version, got.Code, int16(14))
	}
}

func TestOffsets(t *testing.T) {
	var got Offsets
	for version := range int16(ListOffsetsVersion + 1) {
		decode(t, &got, &kmsg.ListOffsetsResponse{Version: version, ThrottleMillis: throttleMillis, Topics: []kmsg.ListOffsetsResponseTopic{
			{Topic: "a", UnknownTags: futureTags(), Partitions: []kmsg.ListOffsetsResponseTopicPartition{
				{Partition: 2, Offset: 1 << 40, OldStyleOffsets: []int64{1 << 40}, UnknownTags: futureTags()}, {Partition: 0, ErrorCode: 6, Offset: -1},
			}},
			{Topic: "b"},
			{Topic: "c", Partitions: []kmsg.ListOffsetsResponseTopicPartition{{Partition: 1, Offset: 7, OldStyleOffsets: []int64{7}}}},
		}}, 2)
		same(t, version, got.Topics, []TopicOffsets{{[]byte("a"), []Offset{{2, 0, 1 << 40}, {0, 6, -1}}}, {[]byte("b"), nil}, {[]byte("c"), []Offset{{1, 0, 7}}}})
	}
}

func TestCommits(t *testing.T) {
	type topic = kmsg.OffsetFetchResponseGroupTopic
	type partition = kmsg.OffsetFetchResponseGroupTopicPartition
	var got Commits
	decode(t, &got, &kmsg.OffsetFetchResponse{Version: OffsetFetchVersion, ThrottleMillis: throttleMillis, Groups: []kmsg.OffsetFetchResponseGroup{
		{Group: "g", UnknownTags: futureTags(), Topics: []topic{
			{Topic: "a", Partitions: []partition{{Partition: 1, Offset: 5, Metadata: new("m"), UnknownTags: futureTags()}, {Offset: -1, ErrorCode: 29}}},
			{Topic: "b", Partitions: []partition{{Partition: 3, Offset: 1 << 40}}},
		}},
		{Group: "denied", ErrorCode: 30},
		{Group: "h", Topics: []topic{{Topic: "a", Partitions: []partition{{Offset: 9}}}}},
	}}, 3)
	same(t, OffsetFetchVersion, got.Groups, []GroupCommits{
		{[]byte("g"), []TopicOffsets{{[]byte("a"), []Offset{{1, 0, 5}, {0, 29, -1}}}, {[]byte("b"), []Offset{{3, 0, 1 << 40}}}}, 0},
		{[]byte("denied"), nil, 30},
		{[]byte("h"), []TopicOffsets{{[]byte("a"), []Offset{{0, 0, 9}}}}, 0},
	})
}
