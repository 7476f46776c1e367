package admin

import (
	"cmp"
	"context"
	"slices"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

func (b *broker) describeShareGroups(ctx context.Context, names []string) {
	request := kmsg.NewPtrShareGroupDescribeRequest()
	request.GroupIDs = names
	response, err := request.RequestWith(ctx, b.franz)
	if err != nil {
		b.memberProblems.add(describeShareGroups.problem(b, err))
		return
	}
	for i := range response.Groups {
		described := &response.Groups[i]
		group := b.describedGroup(described.GroupID, describeShareGroups, sarama.KError(described.ErrorCode))
		if group == nil {
			continue
		}
		group.State, group.Assignor, group.Epoch = cluster.GroupState(described.GroupState), described.Assignor, cluster.Some(described.GroupEpoch)
		members := make([]cluster.Member, len(described.Members))
		for j := range described.Members {
			members[j] = shareMember(&described.Members[j], b.catalog.names)
		}
		b.setTimedMembers(group, members)
	}
}

func shareMember(described *kmsg.ShareGroupDescribeResponseGroupMember, names topicNames) cluster.Member {
	assigned := flatten(described.Assignment.TopicPartitions, func(t kmsg.ShareGroupDescribeResponseGroupMemberAssignmentTopicPartition) (string, []int32) {
		if name := cmp.Or(t.Topic, names[t.TopicID]); name != "" {
			return name, t.Partitions
		}
		return "", nil
	})
	slices.Sort(described.SubscribedTopicNames)
	return cluster.Member{
		ID:       described.MemberID,
		ClientID: described.ClientID,
		Host:     normalizeHost(described.ClientHost),
		Rack:     orEmpty(described.RackID),
		Topics:   described.SubscribedTopicNames,
		Epoch:    cluster.Some(described.MemberEpoch),
		Assigned: assigned,
		Target:   assigned, // nothing is revoked first, as a partition may have two readers
	}
}

// readStartOffsets reads the start offsets of share groups as their commits.
func (b *broker) readStartOffsets(ctx context.Context, names []string) {
	request := kmsg.NewPtrDescribeShareGroupOffsetsRequest()
	for _, name := range names {
		request.Groups = append(request.Groups, kmsg.DescribeShareGroupOffsetsRequestGroup{GroupID: name})
	}
	response, err := request.RequestWith(ctx, b.franz)
	if err != nil {
		b.commitProblems.add(describeShareOffsets.problem(b, err))
		return
	}
	for _, described := range response.Groups {
		var commits []cluster.Commit
		code := described.ErrorCode
		for _, topic := range described.Topics {
			for _, p := range topic.Partitions {
				code = cmp.Or(code, p.ErrorCode)
				commit := cluster.Commit{TopicPartition: cluster.TopicPartition{Topic: topic.Topic, Partition: p.Partition}, Offset: p.StartOffset}
				if p.Lag >= 0 {
					commit.Lag = cluster.Some(p.Lag)
				}
				commits = append(commits, commit)
			}
		}
		b.recordCommits(described.GroupID, sortCommits(commits), describeShareOffsets, sarama.KError(code))
	}
}
