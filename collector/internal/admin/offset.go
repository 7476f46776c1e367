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

// readOffsets reads the end offset last, so that no earlier value can exceed it.
func (b *broker) readOffsets(ctx context.Context) {
	if len(b.led) == 0 {
		return
	}
	latest := b.offsetRequest(sarama.OffsetNewest)

	// A handshake counts against requestsPerBroker. If too few requests remain, skip
	// the last stable offset, which means something only over several cycles.
	const stillNeeded = 3 // start, end, and configs or log dirs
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
	response, err := call(ctx, b, (*sarama.Broker).GetAvailableOffsets, request)
	if err != nil {
		b.offsetProblems.add(listOffsets.problem(b, err))
		return
	}
	for _, topic := range b.led {
		blocks := response.Blocks[topic.Name]
		for _, id := range topic.ids {
			switch block := blocks[id]; {
			case block == nil:
				b.offsetProblems.add(listOffsets.problem(b, errOmitted))
			case block.Err != sarama.ErrNoError:
				b.offsetProblems.add(listOffsets.problem(b, block.Err))
			case block.Offset >= 0:
				*field(&topic.Partitions[id]) = cluster.Some(block.Offset)
			}
		}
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
