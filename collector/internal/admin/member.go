package admin

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

func classicMembers(group *sarama.GroupDescription) []cluster.Member {
	members := slices.Grow([]cluster.Member(nil), len(group.Members))
	for id, described := range group.Members {
		member := cluster.Member{
			ID:         id,
			InstanceID: orEmpty(described.GroupInstanceId),
			ClientID:   described.ClientId,
			Host:       normalizeHost(described.ClientHost),
		}
		// Connect and others put their own formats in the same fields.
		if group.ProtocolType == consumerProtocol {
			decodeSubscription(&member, described.MemberMetadata)
			decodeAssignment(&member, described.MemberAssignment)
		}
		members = append(members, member)
	}
	slices.SortFunc(members, func(a, b cluster.Member) int { return cmp.Compare(a.ID, b.ID) })
	return members
}

// decodeSubscription uses kmsg because sarama refuses versions that are newer
// than it knows. The bytes come from a client, and may be anything.
func decodeSubscription(member *cluster.Member, encoded []byte) {
	var subscription kmsg.ConsumerMemberMetadata
	if len(encoded) == 0 || subscription.ReadFrom(encoded) != nil {
		return
	}
	slices.Sort(subscription.Topics)
	member.Topics = subscription.Topics
	member.Rack = orEmpty(subscription.Rack)
	member.SubscriptionVersion = cluster.Some(subscription.Version)
}

func decodeAssignment(member *cluster.Member, encoded []byte) {
	var assignment kmsg.ConsumerMemberAssignment
	if err := assignment.ReadFrom(encoded); err != nil {
		member.AssignmentUnreadable = len(encoded) > 0 // it is empty until the first assignment
		return
	}
	member.Assigned = flatten(assignment.Topics, func(t kmsg.ConsumerMemberAssignmentTopic) (string, []int32) {
		return t.Topic, t.Partitions
	})
}

// classicMemberType marks a member of a KIP-848 group that still uses the classic
// protocol, and so sets its own session timeout.
const classicMemberType = 0

func (b *broker) consumerMembers(group *sarama.ConsumerGroupDescription, version int16) []cluster.Member {
	slices.SortFunc(group.Members, func(x, y sarama.ConsumerGroupMemberDescription) int {
		return cmp.Compare(x.MemberID, y.MemberID)
	})
	members := make([]cluster.Member, len(group.Members))
	for i := range group.Members {
		described := &group.Members[i]
		members[i] = consumerMember(described, b.topicNames)
		if version == 0 || described.MemberType != classicMemberType {
			b.timedMembers = append(b.timedMembers, timedMember{&members[i], group.GroupID, cluster.ConsumerGroup})
		}
	}
	return members
}

func consumerMember(described *sarama.ConsumerGroupMemberDescription, names topicNames) cluster.Member {
	// Some brokers give only a topic's id.
	split := func(t sarama.ConsumerGroupTopicPartitions) (string, []int32) {
		if name := cmp.Or(t.TopicName, names[t.TopicID]); name != "" {
			return name, t.Partitions
		}
		return "", nil
	}
	member := cluster.Member{
		ID:         described.MemberID,
		InstanceID: orEmpty(described.InstanceID),
		ClientID:   described.ClientID,
		Host:       normalizeHost(described.ClientHost),
		Rack:       orEmpty(described.RackID),
		Topics:     described.SubscribedTopicNames,
		Epoch:      cluster.Some(described.MemberEpoch),
		Assigned:   flatten(described.Assignment.TopicPartitions, split),
		Target:     flatten(described.TargetAssignment.TopicPartitions, split),
	}
	// The broker does not list the topics that a pattern matches, so take them from
	// the target assignment.
	if orEmpty(described.SubscribedTopicRegex) != "" {
		for _, partition := range member.Target {
			member.Topics = append(member.Topics, partition.Topic)
		}
	}
	slices.Sort(member.Topics)
	member.Topics = slices.Compact(member.Topics)
	return member
}

// flatten turns topics with their partition ids into one sorted list.
func flatten[T any](topics []T, split func(T) (string, []int32)) (flat []cluster.TopicPartition) {
	total := 0
	for _, topic := range topics {
		_, ids := split(topic)
		total += len(ids)
	}
	flat = slices.Grow(flat, total)
	for _, topic := range topics {
		name, ids := split(topic)
		for _, id := range ids {
			flat = append(flat, cluster.TopicPartition{Topic: name, Partition: id})
		}
	}
	slices.SortFunc(flat, cluster.TopicPartition.Compare)
	return flat
}

// normalizeHost reduces Java's "name/address%zone", or an address with a port, to the
// canonical IP address.
func normalizeHost(host string) string {
	host = host[strings.LastIndexByte(host, '/')+1:]
	address, err := netip.ParseAddr(host)
	if err != nil {
		withPort, err := netip.ParseAddrPort(host)
		if err != nil {
			return host
		}
		address = withPort.Addr()
	}
	return address.WithZone("").Unmap().String()
}

func orEmpty(s *string) string {
	if s == nil {
		return ""
	}
	return *s
}
