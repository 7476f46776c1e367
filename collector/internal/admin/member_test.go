package admin

import (
	"slices"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

func TestNormalizeHost(t *testing.T) {
	for host, want := range map[string]string{
		"/10.0.0.7":          "10.0.0.7",
		"app1/10.0.0.7":      "10.0.0.7",
		"/0:0:0:0:0:0:0:1":   "::1",
		"/0:0:0:0:0:0:0:1%2": "::1",
		"10.0.0.7:51234":     "10.0.0.7",
		"/::ffff:10.0.0.7":   "10.0.0.7",
		"proxy":              "proxy",
		"":                   "",
	} {
		if got := normalizeHost(host); got != want {
			t.Errorf("normalizeHost(%q) = %q, want %q", host, got, want)
		}
	}
}

func TestSubscriptionDecodesFutureVersionsAndIgnoresTruncatedOnes(t *testing.T) {
	future := kmsg.ConsumerMemberMetadata{Version: 4, Topics: []string{"b", "a"}, Rack: new("az-1")}
	encoded := future.AppendTo(nil)

	got := decodeSubscription(append(slices.Clone(encoded), "a new field"...))
	if got.rack != "az-1" || !slices.Equal(got.topics, []string{"a", "b"}) || got.version.Value != 4 {
		t.Errorf("decoded %+v", got)
	}
	if got := decodeSubscription(encoded[:8]); got.topics != nil || got.version.Known {
		t.Errorf("decoded %+v from a truncated subscription", got)
	}
}

func TestAnUnreadableAssignmentIsToldFromAnEmptyOne(t *testing.T) {
	whole := (&kmsg.ConsumerMemberAssignment{Topics: []kmsg.ConsumerMemberAssignmentTopic{{Topic: "a", Partitions: []int32{0, 1}}}}).AppendTo(nil)
	for _, c := range []struct {
		encoded    []byte
		partitions int
		unreadable bool
	}{{whole, 2, false}, {nil, 0, false}, {new(kmsg.ConsumerMemberAssignment).AppendTo(nil), 0, false}, {whole[:9], 0, true}} {
		if got := decodeAssignment(c.encoded); len(got.partitions) != c.partitions || got.unreadable != c.unreadable {
			t.Errorf("decoded %+v from %x", got, c.encoded)
		}
	}
}

func TestPatternSubscriberReadsTheTopicsOfItsTarget(t *testing.T) {
	member := consumerMember(&sarama.ConsumerGroupMemberDescription{
		SubscribedTopicRegex: new("orders.*"),
		TargetAssignment: sarama.ConsumerGroupAssignment{
			TopicPartitions: []sarama.ConsumerGroupTopicPartitions{{TopicName: "orders-eu", Partitions: []int32{0}}},
		},
	}, nil)
	if !slices.Equal(member.Topics, []string{"orders-eu"}) {
		t.Errorf("topics are %q", member.Topics)
	}
}

func TestClassicMemberOfAMigratingGroupKeepsItsOwnTimeout(t *testing.T) {
	b := &broker{catalog: &catalog{}, config: brokerConfig{sessionTimeouts: map[cluster.GroupType]cluster.Maybe[time.Duration]{cluster.ConsumerGroup: cluster.Some(45 * time.Second)}}}
	members := b.consumerMembers(&sarama.ConsumerGroupDescription{Members: []sarama.ConsumerGroupMemberDescription{
		{MemberID: "old", MemberType: 0}, {MemberID: "new", MemberType: 1},
	}}, 1)
	b.applySessionTimeouts()
	for _, m := range members {
		if m.SessionTimeout.Known || m.DefaultSession.Known != (m.ID == "new") {
			t.Errorf("member %s has the timeout %+v, and the default %+v", m.ID, m.SessionTimeout, m.DefaultSession)
		}
	}
}
