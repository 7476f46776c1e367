package admin

import (
	"cmp"
	"context"
	"errors"

	"github.com/IBM/sarama"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

const (
	consumerProtocol = "consumer"
	// stateDead is the state that Kafka reports for a group that does not exist.
	// DescribeGroups also reports it for a live KIP-848 group.
	stateDead = "Dead"
)

// readGroups lists and describes the groups that b coordinates. It only reads missing.
func (b *broker) readGroups(ctx context.Context, missing map[string]missingGroup, s schedule) {
	present := b.listGroups(ctx, s)
	if present < len(b.tracked) {
		b.resolveUnlistedGroups(s)
	}
	if len(b.listProblems) == 0 {
		b.addMissingGroups(missing, s)
	}
	classic := b.groupNames(cluster.ClassicGroup)
	if kip848 := b.groupNames(cluster.ConsumerGroup); len(kip848) > 0 {
		classic = append(classic, b.describeConsumerGroups(ctx, kip848)...)
	}
	if len(classic) > 0 {
		b.describeClassicGroups(ctx, classic)
	}
	if share := b.groupNames(cluster.ShareGroup); len(share) > 0 && b.failure == nil {
		b.describeShareGroups(ctx, share)
	}
	if streams := b.groupNames(cluster.StreamsGroup); len(streams) > 0 && b.failure == nil {
		b.describeStreamsGroups(ctx, streams)
	}
}

func (b *broker) groupNames(kind cluster.GroupType) (names []string) {
	for _, g := range b.groups {
		if g.Type == kind {
			names = append(names, g.Name)
		}
	}
	return names
}

// askedGroup returns the group of that name, or nil if this cycle did not ask for it.
func (b *broker) askedGroup(name string) *trackedGroup {
	if g := b.tracked[name]; g != nil && !g.carried {
		return g
	}
	return nil
}

// describedGroup returns the group to fill in from a description. If the description
// has an error, it records that and returns nil.
func (b *broker) describedGroup(name string, from api, code sarama.KError) *cluster.Group {
	switch group := b.askedGroup(name); {
	case group == nil:
	case code == sarama.ErrNoError:
		return &group.Group
	case !group.unlisted:
		b.memberProblems.add(from.problem(b, code))
	case code == sarama.ErrGroupIDNotFound:
		group.State, group.MembersKnown = cluster.StateEmpty, true
	}
	return nil
}

func (b *broker) describeClassicGroups(ctx context.Context, names []string) {
	response, err := call(ctx, b, (*sarama.Broker).DescribeGroups, &sarama.DescribeGroupsRequest{Version: 5, Groups: names})
	if err != nil {
		b.memberProblems.add(describeGroups.problem(b, err))
		return
	}
	for _, described := range response.Groups {
		code := described.Err
		if described.State == stateDead {
			code = cmp.Or(code, sarama.ErrGroupIDNotFound)
		}
		if group := b.describedGroup(described.GroupId, describeGroups, code); group != nil {
			group.State = cluster.GroupState(described.State)
			group.ProtocolType, group.Assignor = described.ProtocolType, described.Protocol
			group.Members, group.MembersKnown = b.classicMembers(described), true
		}
	}
}

// describeConsumerGroups describes KIP-848 groups. It returns the groups that need
// DescribeGroups instead, because the broker does not support this API.
func (b *broker) describeConsumerGroups(ctx context.Context, names []string) (left []string) {
	request := &sarama.ConsumerGroupDescribeRequest{Version: 1, GroupIDs: names}
	response, err := call(ctx, b, (*sarama.Broker).ConsumerGroupDescribe, request)
	if errors.Is(err, sarama.ErrUnsupportedVersion) {
		return names
	}
	if err != nil {
		b.memberProblems.add(describeConsumerGroups.problem(b, err))
		return nil
	}
	for i := range response.Groups {
		described := &response.Groups[i]
		if described.ErrorCode == sarama.ErrUnsupportedVersion {
			left = append(left, described.GroupID)
		} else if group := b.describedGroup(described.GroupID, describeConsumerGroups, described.ErrorCode); group != nil {
			group.State, group.ProtocolType = cluster.GroupState(described.GroupState), consumerProtocol
			group.Assignor, group.Epoch = described.AssignorName, cluster.Some(described.GroupEpoch)
			group.Members, group.MembersKnown = b.consumerMembers(described, request.Version), true
		}
	}
	return left
}
