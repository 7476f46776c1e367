package admin

import (
	"context"

	"github.com/IBM/sarama"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// offsetField picks one of a partition's offsets.
type offsetField func(*cluster.Partition) *cluster.Maybe[int64]

func lastStableOffset(p *cluster.Partition) *cluster.Maybe[int64] { return &p.LastStable }
func startOffset(p *cluster.Partition) *cluster.Maybe[int64]      { return &p.Start }
func endOffset(p *cluster.Partition) *cluster.Maybe[int64]        { return &p.End }

// readOffsets reads the end last, so that nothing read before can exceed it.
func (b *broker) readOffsets(ctx context.Context) {
	if len(b.led) == 0 {
		return
	}
	latest := b.offsetRequest(sarama.OffsetNewest)

	// A handshake can use up the allowance. The last stable offset is what gives
	// way, because one reading of it shows nothing yet.
	const stillNeeded = 3 // start, end and the slow beat
	if b.requestsLeft() > stillNeeded {
		latest.IsolationLevel = sarama.ReadCommitted
		b.listOffsets(ctx, latest, lastStableOffset)
	}
	b.listOffsets(ctx, b.offsetRequest(sarama.OffsetOldest), startOffset)
	latest.IsolationLevel = sarama.ReadUncommitted
	b.listOffsets(ctx, latest, endOffset)

	for _, topic := range b.led {
		for _, id := range topic.ids {
			dropOffsetsPastEnd(&topic.Partitions[id])
		}
	}
}

func (b *broker) offsetRequest(timestamp int64) *sarama.OffsetRequest {
	request := &sarama.OffsetRequest{Version: 6}
	for _, topic := range b.led {
		for _, id := range topic.ids {
			request.AddBlock(topic.Name, id, timestamp, 1)
		}
	}
	return request
}

func (b *broker) listOffsets(ctx context.Context, request *sarama.OffsetRequest, field offsetField) {
	response, err := ask(ctx, b, (*sarama.Broker).GetAvailableOffsets, request)
	if err != nil {
		b.offsetGaps.add(listOffsets.gap(b, err))
		return
	}
	for _, topic := range b.led {
		blocks := response.Blocks[topic.Name]
		for _, id := range topic.ids {
			switch block := blocks[id]; {
			case block == nil:
				b.offsetGaps.add(listOffsets.gap(b, errOmitted))
			case block.Err != sarama.ErrNoError:
				b.offsetGaps.add(listOffsets.gap(b, block.Err))
			case block.Offset >= 0:
				*field(&topic.Partitions[id]) = cluster.Some(block.Offset)
			}
		}
	}
}

// dropOffsetsPastEnd forgets readings from before a log was truncated or
// recreated in the middle of the phase.
func dropOffsetsPastEnd(p *cluster.Partition) {
	for _, earlier := range [...]*cluster.Maybe[int64]{&p.LastStable, &p.Start} {
		if p.End.Known && earlier.Value > p.End.Value {
			*earlier = cluster.Maybe[int64]{}
		}
	}
}
