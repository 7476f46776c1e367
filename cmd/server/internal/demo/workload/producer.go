package workload

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/rackpulse/rackpulse/cmd/server/internal/demo/company"
	"github.com/rackpulse/rackpulse/cmd/server/internal/demo/kafka"
)

// Producer is the service that writes one topic.
type Producer struct {
	Meter *ProducerMeter

	topic   *company.Topic
	client  *kgo.Client
	values  *values
	written int
}

// NewProducer returns the topic's producer, which the caller must close.
func NewProducer(cluster *kafka.Cluster, topic *company.Topic) (*Producer, error) {
	codecs := map[string]kgo.CompressionCodec{"none": kgo.NoCompression(), "snappy": kgo.SnappyCompression()}
	meter := newProducerMeter(topic.Producer, topic.Name)
	client, err := cluster.NewClient("127.0.0.1",
		kgo.WithHooks(meter),
		kgo.ClientID(topic.Producer),
		kgo.DefaultProduceTopic(topic.Name),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerBatchCompression(codecs[topic.Codec.String()]),
		kgo.ProducerLinger(topic.Linger),
	)
	if err != nil {
		return nil, fmt.Errorf("produce to %s: %w", topic.Name, err)
	}
	return &Producer{Meter: meter, topic: topic, client: client, values: newValues(topic.RecordBytes)}, nil
}

// Close drops what has not been sent.
func (p *Producer) Close() { p.client.Close() }

// Backfill writes the records of the span that ends now, one per batch and
// dated as they would have been. It must return before Run begins.
func (p *Producer) Backfill(ctx context.Context, span time.Duration) error {
	now := time.Now()
	records := make([]*kgo.Record, int(p.topic.Written(now.Add(-span), now)))
	for i := range records {
		records[i] = p.next()
		records[i].Timestamp = now.Add(-span + span/time.Duration(len(records))*time.Duration(i))
	}
	for round := range slices.Chunk(records, p.topic.Partitions) {
		if err := p.client.ProduceSync(ctx, round...).FirstErr(); err != nil {
			return fmt.Errorf("backfill %s: %w", p.topic.Name, err)
		}
	}
	p.Meter.restart()
	return nil
}

// Run writes at the topic's rate until ctx ends. Time lost to a busy or sleeping
// machine is not made up in a burst.
func (p *Producer) Run(ctx context.Context) {
	ticks := time.Tick(p.writeInterval())
	var due float64
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-ticks:
			for due += p.topic.RateAt(now) * p.writeInterval().Seconds(); due >= 1; due-- {
				record := p.next()
				p.Meter.queued(record.Partition, now)
				p.client.Produce(ctx, record, nil)
			}
		}
	}
}

// writeInterval is the longest pause between writes at which the producer's linger still
// decides the batch size: a few writes per linger, or else at most one record per
// partition in each write.
func (p *Producer) writeInterval() time.Duration {
	const peak = 1.5
	onePerPartition := time.Duration(float64(p.topic.Partitions) / (peak * p.topic.Rate) * float64(time.Second))
	// Just over a third, so that no write races with the end of the linger.
	return min(max(onePerPartition, p.topic.Linger*34/100), time.Second)
}

func (p *Producer) next() *kgo.Record {
	p.written++
	return &kgo.Record{Partition: int32(p.written % p.topic.Partitions), Value: p.values.next()}
}
