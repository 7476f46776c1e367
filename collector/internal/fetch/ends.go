package fetch

import (
	"context"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// latest is the ListOffsets timestamp that requests the high watermark.
const latest = -1

// Ends runs one round of ListOffsets, which sets each result's End.
func (c *Cycle) Ends(ctx context.Context, partitions []cluster.TopicPartition) []Result {
	reads := make([]Read, len(partitions))
	for i, tp := range partitions {
		reads[i].TopicPartition = tp
	}
	return c.round(ctx, reads, listEnds)
}

func listEnds(ctx context.Context, broker kmsg.Requestor, results []*Result) error {
	req := kmsg.NewPtrListOffsetsRequest()
	for _, subset := range byTopic(results) {
		topic := kmsg.NewListOffsetsRequestTopic()
		topic.Topic = subset[0].Topic
		for _, r := range subset {
			p := kmsg.NewListOffsetsRequestTopicPartition()
			p.Partition, p.Timestamp = r.Partition, latest
			topic.Partitions = append(topic.Partitions, p)
		}
		req.Topics = append(req.Topics, topic)
	}
	resp, err := req.RequestWith(ctx, broker)
	if err != nil {
		return err
	}
	index := byPartition(results)
	for _, topic := range resp.Topics {
		for _, p := range topic.Partitions {
			if r := index[cluster.TopicPartition{Topic: topic.Topic, Partition: p.Partition}]; r != nil {
				r.End, r.Err = p.Offset, kerr.ErrorForCode(p.ErrorCode)
			}
		}
	}
	return nil
}
