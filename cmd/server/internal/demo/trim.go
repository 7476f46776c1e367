package demo

import (
	"context"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/cmd/server/internal/demo/company"
	"github.com/rackpulse/rackpulse/cmd/server/internal/demo/kafka"
)

const (
	trimEvery = 5 * time.Second
	// offsetRecordsKept is several minutes of the busiest group's commits.
	offsetRecordsKept = 1000
)

// trimLoop bounds the logs, which the brokers hold in memory.
func (d *Demo) trimLoop(ctx context.Context) error {
	ticks := time.Tick(trimEvery)
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
			if err := d.trim(); err != nil {
				return err
			}
		}
	}
}

func (d *Demo) trim() error {
	for _, topic := range company.LiveTopics {
		var readers []string
		for _, group := range company.LiveGroups {
			reads := slices.ContainsFunc(group.Reads(), func(t *company.Topic) bool { return t.Name == topic.Name })
			if reads && !group.Abandoned() && group.Framework != company.ShareConsumers {
				readers = append(readers, group.Name)
			}
		}
		keep := int64(topic.Rate*topic.Kept.Seconds()) / int64(topic.Partitions)
		if err := d.kafka.Trim(topic.Name, keep, readers); err != nil {
			return err
		}
	}
	return d.kafka.Trim(kafka.OffsetsTopic, offsetRecordsKept, nil)
}
