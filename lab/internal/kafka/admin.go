package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Topic describes a topic to create.
type Topic struct {
	Name       string
	Partitions int32 // default 1
	Replicas   int16 // default: one on each broker
	// Assignment lists each partition's brokers, leader first. It replaces
	// Partitions and Replicas.
	Assignment [][]int32
	Configs    map[string]string
}

// CreateTopic returns once the topic can be written through any broker.
func (c *Cluster) CreateTopic(ctx context.Context, topic Topic) error {
	// kadm cannot place replicas.
	request := kmsg.NewPtrCreateTopicsRequest()
	request.TimeoutMillis = int32(time.Minute.Milliseconds())
	request.Topics = append(request.Topics, topic.request(int16(len(c.Brokers))))
	response, err := request.RequestWith(ctx, c.client)
	if err != nil {
		return fmt.Errorf("create topic %s: %w", topic.Name, err)
	}
	for _, result := range response.Topics {
		if err := kerr.ErrorForCode(result.ErrorCode); err != nil {
			if result.ErrorMessage != nil {
				err = fmt.Errorf("%w %s", err, *result.ErrorMessage)
			}
			return fmt.Errorf("create topic %s: %w", topic.Name, err)
		}
	}
	return c.awaitTopic(ctx, topic.Name)
}

func (t Topic) request(brokers int16) kmsg.CreateTopicsRequestTopic {
	request := kmsg.CreateTopicsRequestTopic{
		Topic:             t.Name,
		NumPartitions:     cmp.Or(t.Partitions, 1),
		ReplicationFactor: cmp.Or(t.Replicas, brokers),
	}
	for partition, replicas := range t.Assignment {
		request.NumPartitions, request.ReplicationFactor = -1, -1
		request.ReplicaAssignment = append(request.ReplicaAssignment,
			kmsg.CreateTopicsRequestTopicReplicaAssignment{Partition: int32(partition), Replicas: replicas})
	}
	for name, value := range t.Configs {
		request.Configs = append(request.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: name, Value: &value})
	}
	return request
}

// DeleteRecords moves a partition's start up to an offset, as retention would.
func (c *Cluster) DeleteRecords(ctx context.Context, topic string, partition int32, before int64) error {
	results, err := c.Admin.DeleteRecords(ctx, offsetsOf(topic, map[int32]int64{partition: before}))
	if err := cmp.Or(err, results.Error()); err != nil {
		return fmt.Errorf("delete records of %s-%d: %w", topic, partition, err)
	}
	return nil
}

// ResetOffsets commits offsets, by partition, for a group. Kafka refuses it
// while the group has members.
func (c *Cluster) ResetOffsets(ctx context.Context, group, topic string, offsets map[int32]int64) error {
	if err := c.Admin.CommitAllOffsets(ctx, group, offsetsOf(topic, offsets)); err != nil {
		return fmt.Errorf("reset offsets of %s: %w", group, err)
	}
	return nil
}

func offsetsOf(topic string, byPartition map[int32]int64) kadm.Offsets {
	const noLeaderEpoch = -1
	var offsets kadm.Offsets
	for partition, offset := range byPartition {
		offsets.AddOffset(topic, partition, offset, noLeaderEpoch)
	}
	return offsets
}

// MemberCount returns the size of a group of either protocol, and is cheap
// enough to poll. A group that does not exist has no members.
func (c *Cluster) MemberCount(ctx context.Context, group string) (int, error) {
	if c.HasConsumerProtocol() {
		described, err := c.Admin.DescribeConsumerGroups(ctx, group)
		// Each describe API reports a group of the other protocol as not found.
		if err := cmp.Or(err, described[group].Err); !errors.Is(err, kerr.GroupIDNotFound) {
			return len(described[group].Members), err
		}
	}
	described, err := c.Admin.DescribeGroups(ctx, group)
	if err := cmp.Or(err, described[group].Err); !errors.Is(err, kerr.GroupIDNotFound) {
		return len(described[group].Members), err
	}
	return 0, nil
}
