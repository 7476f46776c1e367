package kafka

import (
	"context"
	"strings"

	"github.com/rackpulse/rackpulse/lab/internal/truth"
)

// ShareGroupLags asks Kafka's share-groups tool for each partition of a group.
func (c *Cluster) ShareGroupLags(ctx context.Context, group string) ([]truth.PartitionLag, error) {
	return c.lagTable(ctx, "org.apache.kafka.tools.consumer.group.ShareGroupCommand", group)
}

// StreamsGroupLags asks Kafka's streams-groups tool for each partition of a group.
func (c *Cluster) StreamsGroupLags(ctx context.Context, group string) ([]truth.PartitionLag, error) {
	return c.lagTable(ctx, "org.apache.kafka.tools.streams.StreamsGroupCommand", group)
}

func (c *Cluster) lagTable(ctx context.Context, class, group string) ([]truth.PartitionLag, error) {
	output, err := c.Tool(ctx, class, "--bootstrap-server", strings.Join(c.internalAddrs(), ","), "--timeout", "30000",
		"--describe", "--offsets", "--verbose", "--group", group)
	if err != nil {
		return nil, err
	}
	return truth.ParseLagTable(output)
}
