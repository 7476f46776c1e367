package synthetic

import (
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

const protocol, assignor = "consumer", "range"

func (s *Server) listGroups(broker int32) kmsg.Response {
	response := kmsg.NewPtrListGroupsResponse()
	for group := range s.AllGroups() {
		if name := GroupName(group); s.leaderOf(offsetsTopic, offsetsPartition(name)) == broker {
			response.Groups = append(response.Groups, kmsg.ListGroupsResponseGroup{
				Group: name, ProtocolType: protocol, GroupState: s.stateOf(group), GroupType: "classic",
			})
		}
	}
	return response
}

func (c Cluster) stateOf(group int) string {
	if c.abandoned(group) {
		return "Empty"
	}
	return "Stable"
}

func (s *Server) describeGroups(request *kmsg.DescribeGroupsRequest) kmsg.Response {
	response := kmsg.NewPtrDescribeGroupsResponse()
	for _, name := range request.Groups {
		group, _ := Number(name)
		g := kmsg.DescribeGroupsResponseGroup{Group: name, State: s.stateOf(group), ProtocolType: protocol}
		for nth, m := range s.membersOf(group) {
			subscription, assignment := s.membership(group, nth)
			g.Protocol, g.Members = assignor, append(g.Members, kmsg.DescribeGroupsResponseGroupMember{
				MemberID: m.id, ClientID: m.clientID, ClientHost: m.host, ProtocolMetadata: subscription, MemberAssignment: assignment,
			})
		}
		response.Groups = append(response.Groups, g)
	}
	return response
}

func (c Cluster) membersOf(group int) (members []member) {
	if c.abandoned(group) {
		return nil
	}
	for nth := range c.members() {
		members = append(members, memberOf(group, nth))
	}
	return members
}

// membership encodes the subscription and assignment of a group's nth member.
func (c Cluster) membership(group, nth int) (subscription, assignment []byte) {
	asked := kmsg.ConsumerMemberMetadata{Version: 3, Rack: memberOf(group, nth).rack}
	given := kmsg.ConsumerMemberAssignment{Version: 3}
	for _, topic := range c.topicsOf(group) {
		t := kmsg.ConsumerMemberAssignmentTopic{Topic: TopicName(topic)}
		for p := range c.partitions() {
			if (topic*int(c.partitions())+int(p))%c.members() == nth {
				t.Partitions = append(t.Partitions, p)
			}
		}
		asked.Topics, given.Topics = append(asked.Topics, t.Topic), append(given.Topics, t)
	}
	return asked.AppendTo(nil), given.AppendTo(nil)
}

func (s *Server) commits(request *kmsg.OffsetFetchRequest, now time.Time) kmsg.Response {
	response := kmsg.NewPtrOffsetFetchResponse()
	for _, asked := range request.Groups {
		g := kmsg.OffsetFetchResponseGroup{Group: asked.Group}
		group, _ := Number(asked.Group)
		for _, topic := range s.topicsOf(group) {
			t := kmsg.OffsetFetchResponseGroupTopic{Topic: TopicName(topic)}
			for p := range s.partitions() {
				t.Partitions = append(t.Partitions, kmsg.OffsetFetchResponseGroupTopicPartition{
					Partition: p, Offset: s.Commit(group, topic, p, now), Metadata: new(""),
				})
			}
			g.Topics = append(g.Topics, t)
		}
		response.Groups = append(response.Groups, g)
	}
	return response
}
