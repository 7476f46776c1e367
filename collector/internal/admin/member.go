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

func (b *broker) classicMembers(group *sarama.GroupDescription) []cluster.Member {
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
			asked := b.subscriptions.get(described.MemberMetadata, decodeSubscription)
			member.Topics, member.Rack, member.SubscriptionVersion = asked.topics, asked.rack, asked.version
			given := b.assignments.get(described.MemberAssignment, decodeAssignment)
			member.Assigned, member.AssignmentUnreadable = given.partitions, given.unreadable
		}
		members = append(members, member)
	}
	slices.SortFunc(members, func(a, b cluster.Member) int { return cmp.Compare(a.ID, b.ID) })
	return members
}

type subscription struct {
	topics  []string
	rack    string
	version cluster.Maybe[int16]
}

// decodeSubscription uses kmsg because sarama refuses versions that are newer
// than it knows. The bytes come from a client, and may be anything.
func decodeSubscription(encoded []byte) subscription {
	var decoded kmsg.ConsumerMemberMetadata
	if len(encoded) == 0 || decoded.ReadFrom(encoded) != nil {
		return subscription{}
	}
	slices.Sort(decoded.Topics)
	return subscription{decoded.Topics, orEmpty(decoded.Rack), cluster.Some(decoded.Version)}
}

type assignment struct {
	partitions []cluster.TopicPartition
	unreadable bool
}

func decodeAssignment(encoded []byte) assignment {
	var decoded kmsg.ConsumerMemberAssignment
	if err := decoded.ReadFrom(encoded); err != nil {
		return assignment{unreadable: len(encoded) > 0} // it is empty until the first assignment
	}
	return assignment{partitions: flatten(decoded.Topics, func(t kmsg.ConsumerMemberAssignmentTopic) (string, []int32) {
		return t.Topic, t.Partitions
	})}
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
		members[i] = consumerMember(described, b.catalog.names)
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

// shareMembers returns before if it equals now. Otherwise it returns now, in which each
// member has the slices of its former self where they are equal.
func shareMembers(now, before []cluster.Member) []cluster.Member {
	for i := range now {
		m := &now[i]
		if former := cluster.Find(before, m.ID, func(m *cluster.Member) string { return m.ID }); former != nil {
			m.Topics, m.Assigned, m.Target = share(m.Topics, former.Topics), share(m.Assigned, former.Assigned), share(m.Target, former.Target)
		}
	}
	if cluster.EqualMembers(now, before) {
		return before
	}
	return now
}

func share[T comparable](now, before []T) []T {
	if cluster.Same(now, before) || slices.Equal(now, before) {
		return before
	}
	return now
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
