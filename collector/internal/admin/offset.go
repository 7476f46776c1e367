package admin

import (
	"context"
	"slices"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/rackpulse/rackpulse/collector/internal/wire"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// offsetField picks one of a partition's offsets.
type offsetField func(*cluster.Partition) *cluster.Maybe[int64]

func lastStableOffset(p *cluster.Partition) *cluster.Maybe[int64] { return &p.LastStable }
func startOffset(p *cluster.Partition) *cluster.Maybe[int64]      { return &p.Start }
func endOffset(p *cluster.Partition) *cluster.Maybe[int64]        { return &p.End }

// readOffsets reads the end offset last, so that no earlier value can exceed it.
func (b *broker) readOffsets(ctx context.Context) {
	if len(b.led) == 0 {
		return
	}
	// A handshake counts against requestsPerBroker. If too few requests remain, skip
	// the last stable offset, which means something only over several cycles.
	const stillNeeded = 3 // start, end, and configs or log dirs
	if b.requestsLeft() > stillNeeded {
		b.listOffsets(ctx, sarama.OffsetNewest, sarama.ReadCommitted, lastStableOffset)
	}
	b.listOffsets(ctx, sarama.OffsetOldest, sarama.ReadUncommitted, startOffset)
	b.listOffsets(ctx, sarama.OffsetNewest, sarama.ReadUncommitted, endOffset)

	for _, topic := range b.led {
		for _, id := range topic.ids {
			dropOffsetsPastEnd(&topic.Partitions[id])
		}
	}
}

// offsetRequest names every partition that b leads. It is valid until the next call.
func (b *broker) offsetRequest(timestamp int64, isolation sarama.IsolationLevel) *kmsg.ListOffsetsRequest {
	topics, partitions := b.askedTopics[:0], slices.Grow(b.askedPartitions[:0], len(b.ledIDs))
	asked := kmsg.NewListOffsetsRequestTopicPartition()
	asked.Timestamp = timestamp
	for _, topic := range b.led {
		first := len(partitions)
		for _, asked.Partition = range topic.ids {
			partitions = append(partitions, asked)
		}
		topics = append(topics, kmsg.ListOffsetsRequestTopic{Topic: topic.Name, Partitions: partitions[first:]})
	}
	b.askedTopics, b.askedPartitions = topics, partitions

	request := kmsg.NewPtrListOffsetsRequest()
	request.Version, request.IsolationLevel, request.Topics = wire.ListOffsetsVersion, int8(isolation), topics
	return request
}

func (b *broker) listOffsets(ctx context.Context, timestamp int64, isolation sarama.IsolationLevel, field offsetField) {
	if err := b.request(ctx, b.offsetRequest(timestamp, isolation), &b.offsets); err != nil {
		b.offsetProblems.add(listOffsets.problem(b, err))
		return
	}
	answered, failed := 0, int16(0)
	for _, listed := range b.offsets.Topics {
		topic := b.catalog.byName[string(listed.Name)]
		if topic == nil {
			continue
		}
		for _, answer := range listed.Partitions {
			if answer.Partition < 0 || int(answer.Partition) >= len(topic.draft) || topic.draft[answer.Partition].Leader != cluster.Some(b.id) {
				continue
			}
			answered++
			switch {
			case answer.Code == 0 && answer.Offset >= 0:
				*field(&topic.draft[answer.Partition]) = cluster.Some(answer.Offset)
			case answer.Code != 0 && answer.Code != failed:
				failed = answer.Code
				b.offsetProblems.add(listOffsets.problem(b, sarama.KError(failed)))
			}
		}
	}
	if answered < len(b.ledIDs) {
		b.offsetProblems.add(listOffsets.problem(b, errOmitted))
	}
}

// dropOffsetsPastEnd discards offsets that were read before the log was truncated or
// recreated during the phase.
func dropOffsetsPastEnd(p *cluster.Partition) {
	for _, earlier := range [...]*cluster.Maybe[int64]{&p.LastStable, &p.Start} {
		if p.End.Known && earlier.Value > p.End.Value {
			*earlier = cluster.Maybe[int64]{}
		}
	}
}
