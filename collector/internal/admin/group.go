package admin

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/IBM/sarama"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

const (
	consumerProtocol = "consumer"
	// stateDead is the state that Kafka reports for a group that does not exist.
	// DescribeGroups also reports it for a live KIP-848 group.
	stateDead = "Dead"
)

// readGroups lists and describes the groups that b coordinates. It only reads known.
func (b *broker) readGroups(ctx context.Context, known map[string]knownGroup) {
	b.listGroups(ctx)
	if len(b.listProblems) == 0 {
		b.addUnlistedGroups(known)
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

func (b *broker) listGroups(ctx context.Context) {
	response, err := call(ctx, b, (*sarama.Broker).ListGroups, &sarama.ListGroupsRequest{Version: 5})
	if err != nil {
		b.listProblems.add(listGroups.problem(b, err))
		return
	}
	if response.Err != sarama.ErrNoError { // a loading coordinator may still list some
		b.listProblems.add(listGroups.problem(b, response.Err))
	}
	b.groups = make([]cluster.Group, 0, len(response.Groups))
	for name, protocolType := range response.Groups {
		listing := response.GroupsData[name]
		if listing.GroupState == stateDead {
			continue
		}
		b.groups = append(b.groups, cluster.Group{
			Name:         name,
			Type:         cmp.Or(cluster.GroupType(strings.ToLower(listing.GroupType)), cluster.ClassicGroup),
			ProtocolType: protocolType,
			State:        cluster.GroupState(listing.GroupState),
			Coordinator:  b.id,
		})
	}
	slices.SortFunc(b.groups, byName)
}

func byName(x, y cluster.Group) int { return cmp.Compare(x.Name, y.Name) }

func (b *broker) groupNames(kind cluster.GroupType) (names []string) {
	for i := range b.groups {
		if b.groups[i].Type == kind {
			names = append(names, b.groups[i].Name)
		}
	}
	return names
}

func (b *broker) group(name string) *cluster.Group {
	return cluster.Find(b.groups, name, func(g *cluster.Group) string { return g.Name })
}

// describedGroup returns the group to fill in from a description. If the description
// has an error, it records that and returns nil.
func (b *broker) describedGroup(name string, from api, code sarama.KError) *cluster.Group {
	switch group := b.group(name); {
	case group == nil, code == sarama.ErrNoError:
		return group
	case !b.unlisted[name]:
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
			group.Members, group.MembersKnown = classicMembers(described), true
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

// mergeGroups returns all brokers' groups, sorted by name. A former coordinator may
// go on listing a group as it last knew it. Of two copies, the more complete one is kept,
// then the one with members, and then the one whose commits are further on.
func (r *Reader) mergeGroups() []cluster.Group {
	var listed []*cluster.Group
	for _, b := range r.brokers {
		for i := range b.groups {
			listed = append(listed, &b.groups[i])
		}
	}
	slices.SortFunc(listed, func(a, b *cluster.Group) int {
		if a.Name != b.Name {
			return cmp.Compare(a.Name, b.Name)
		}
		return slices.Compare(freshness(b), freshness(a))
	})
	listed = slices.CompactFunc(listed, func(a, b *cluster.Group) bool { return a.Name == b.Name })
	groups := make([]cluster.Group, len(listed))
	for i, group := range listed {
		groups[i] = *group
	}
	return groups
}

// freshness orders the copies of one group: the best compares greatest.
func freshness(g *cluster.Group) []int64 {
	var knownParts, offsets int64
	if g.MembersKnown {
		knownParts++
	}
	if g.CommitsKnown {
		knownParts++
	}
	for _, commit := range g.Commits {
		offsets += commit.Offset
	}
	return []int64{knownParts, int64(min(len(g.Members), 1)), offsets}
}
