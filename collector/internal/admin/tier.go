package admin

import (
	"context"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

const (
	// earliestLocal is the ListOffsets timestamp that requests the first offset on the leader's
	// disk. Before earliestLocalVersion, a broker would take it for a time to search for.
	earliestLocal        = -4
	earliestLocalVersion = 8
)

var noLocalStart = problem{
	cause: "This cluster does not say where the local part of a tiered topic starts, so the size of its records is known only from new batches",
}

// readLocalStarts reads where the local log starts in the topics that are tiered, and in those
// whose config is hidden. It needs this cycle's configs and offsets.
func (b *broker) readLocalStarts(ctx context.Context, configs topicConfigs) {
	request, tiered := kmsg.NewPtrListOffsetsRequest(), false
	for _, topic := range b.led {
		if !topic.Config.Value.Tiered && (topic.Config.Known || topic.Internal || configs[keyOf(topic.Topic)].problem == problem{}) {
			continue
		}
		tiered = tiered || topic.Config.Value.Tiered
		asked := kmsg.NewListOffsetsRequestTopic()
		asked.Topic = topic.Name
		for _, id := range topic.ids {
			p := kmsg.NewListOffsetsRequestTopicPartition()
			p.Partition, p.Timestamp = id, earliestLocal
			asked.Partitions = append(asked.Partitions, p)
		}
		request.Topics = append(request.Topics, asked)
	}
	if len(request.Topics) == 0 {
		return
	}
	if missing := b.listLocalStarts(ctx, request); tiered {
		b.localStartProblem = missing
	}
}

func (b *broker) listLocalStarts(ctx context.Context, request *kmsg.ListOffsetsRequest) (missing problem) {
	if !b.serves(kmsg.ListOffsets, earliestLocalVersion) {
		return noLocalStart
	}
	response, err := request.RequestWith(ctx, b.franz)
	if err != nil {
		return listOffsets.problem(b, err)
	}
	for _, listed := range response.Topics {
		topic := cluster.Find(b.led, listed.Topic, func(t *ledTopic) string { return t.Name })
		if topic == nil {
			continue
		}
		for _, answer := range listed.Partitions {
			switch p := topic.Partition(answer.Partition); {
			case answer.ErrorCode != 0:
				missing = listOffsets.problem(b, sarama.KError(answer.ErrorCode))
			case p != nil && p.Leader == cluster.Some(b.id) && p.End.Known && answer.Offset >= 0:
				p.LocalStart = cluster.Some(min(max(answer.Offset, p.Start.Value), p.End.Value)) // it was read after the end
			}
		}
	}
	return missing
}
