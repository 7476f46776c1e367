package admin

import (
	"context"
	"maps"
	"slices"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

func (b *broker) describeStreamsGroups(ctx context.Context, names []string) {
	request := kmsg.NewPtrStreamsGroupDescribeRequest()
	request.Groups = names
	response, err := request.RequestWith(ctx, b.franz)
	if err != nil {
		b.memberProblems.add(describeStreamsGroups.problem(b, err))
		return
	}
	for i := range response.Groups {
		described := &response.Groups[i]
		group := b.describedGroup(described.Group, describeStreamsGroups, sarama.KError(described.ErrorCode))
		if group == nil {
			continue
		}
		group.State, group.Assignor, group.Epoch = cluster.GroupState(described.State), orEmpty(described.AssignorName), cluster.Some(described.Epoch)
		sources := sourceTopicsOf(described.Topology)
		topics := sources.all()
		members := make([]cluster.Member, len(described.Members))
		for j := range described.Members {
			m := &described.Members[j]
			members[j] = cluster.Member{
				ID:         m.MemberID,
				InstanceID: orEmpty(m.InstanceID),
				ClientID:   m.ClientID,
				Host:       normalizeHost(m.ClientHost),
				Rack:       orEmpty(m.RackID),
				Topics:     topics,
				Epoch:      cluster.Some(m.MemberEpoch),
				Assigned:   sources.partitions(m.Assignment.ActiveTasks, b.topics),
				Target:     sources.partitions(m.TargetAssignment.ActiveTasks, b.topics),
			}
		}
		b.setTimedMembers(group, members)
	}
}

// sourceTopics holds the topics that each subtopology reads, by its id.
type sourceTopics map[string][]string

// sourceTopicsOf includes repartition topics. topology is nil until a member has sent one.
func sourceTopicsOf(topology *kmsg.StreamsGroupDescribeResponseGroupTopology) sourceTopics {
	if topology == nil {
		return nil
	}
	sources := make(sourceTopics, len(topology.Subtopologies))
	for _, sub := range topology.Subtopologies {
		topics := sub.SourceTopics
		for _, repartition := range sub.RepartitionSourceTopics {
			topics = append(topics, repartition.Topic)
		}
		sources[sub.SubtopologyID] = topics
	}
	return sources
}

func (s sourceTopics) all() []string {
	topics := slices.Concat(slices.Collect(maps.Values(s))...)
	slices.Sort(topics)
	return slices.Compact(topics)
}

// partitions returns what the tasks read, sorted. Task n of a subtopology reads partition
// n of each of its source topics that has so many.
func (s sourceTopics) partitions(tasks []kmsg.TaskIDs, topics []cluster.Topic) (read []cluster.TopicPartition) {
	for _, task := range tasks {
		for _, name := range s[task.SubtopologyID] {
			topic := cluster.Find(topics, name, func(t *cluster.Topic) string { return t.Name })
			for _, id := range task.Partitions {
				if topic == nil || topic.Partition(id) != nil {
					read = append(read, cluster.TopicPartition{Topic: name, Partition: id})
				}
			}
		}
	}
	slices.SortFunc(read, cluster.TopicPartition.Compare)
	return read
}
