package admin

import (
	"cmp"
	"encoding/base64"
	"slices"

	"github.com/IBM/sarama"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// topicKey includes the id, if any, to distinguish a recreated topic.
type topicKey struct{ name, id string }

func keyOf(t *cluster.Topic) topicKey { return topicKey{t.Name, t.ID} }

// topicsOf returns the topics in name order, except any being created or deleted.
func topicsOf(metadata *sarama.MetadataResponse) []cluster.Topic {
	topics := make([]cluster.Topic, 0, len(metadata.Topics))
	for _, t := range metadata.Topics {
		if len(t.Partitions) == 0 {
			continue
		}
		topic := cluster.Topic{Name: t.Name, Internal: t.IsInternal, Partitions: partitionsOf(t)}
		if t.Uuid != (sarama.Uuid{}) {
			topic.ID = base64.RawURLEncoding.EncodeToString(t.Uuid[:])
		}
		topics = append(topics, topic)
	}
	slices.SortFunc(topics, func(a, b cluster.Topic) int { return cmp.Compare(a.Name, b.Name) })
	return topics
}

func partitionsOf(t *sarama.TopicMetadata) []cluster.Partition {
	partitions := make([]cluster.Partition, len(t.Partitions))
	for i := range partitions {
		partitions[i].ID = int32(i)
	}
	for _, p := range t.Partitions {
		if p.ID < 0 || int(p.ID) >= len(partitions) {
			continue
		}
		partition := &partitions[p.ID]
		partition.Replicas, partition.InSync = p.Replicas, p.Isr
		if p.Leader >= 0 {
			partition.Leader = cluster.Some(p.Leader)
		}
	}
	return partitions
}

// topicNames maps topic ids to names.
type topicNames map[sarama.Uuid]string

func topicNamesOf(metadata *sarama.MetadataResponse) topicNames {
	names := make(topicNames, len(metadata.Topics))
	for _, t := range metadata.Topics {
		if t.Uuid != (sarama.Uuid{}) {
			names[t.Uuid] = t.Name
		}
	}
	return names
}

// ledTopic is the part of a topic that one broker leads.
type ledTopic struct {
	*cluster.Topic
	ids []int32
}

// assignPartitions sets each broker's list of the partitions that it leads.
func (r *Reader) assignPartitions(topics []cluster.Topic) {
	for i := range topics {
		topic := &topics[i]
		for j := range topic.Partitions {
			leader, online := topic.Partitions[j].Leader.Get()
			b := r.broker(leader)
			if !online || b == nil {
				continue
			}
			if len(b.led) == 0 || b.led[len(b.led)-1].Topic != topic {
				b.led = append(b.led, ledTopic{topic, make([]int32, 0, len(topic.Partitions)/len(r.brokers)+1)})
			}
			led := &b.led[len(b.led)-1]
			led.ids = append(led.ids, int32(j))
		}
	}
}
