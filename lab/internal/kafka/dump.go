package kafka

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/rackpulse/rackpulse/lab/internal/truth"
)

// TopicBatches runs Kafka's log dump tool once, on the leaders' copies of all the
// partitions of the topics, and returns the batches by topic.
func (c *Cluster) TopicBatches(ctx context.Context, topics ...string) (map[string][]truth.Batch, error) {
	details, err := c.Admin.ListTopics(ctx, topics...)
	if err != nil {
		return nil, fmt.Errorf("find the leaders: %w", err)
	}
	var files []string
	topicOf := map[string]string{}
	for _, topic := range details {
		for _, p := range topic.Partitions {
			if p.Leader < 1 {
				return nil, fmt.Errorf("%s-%d has no leader", p.Topic, p.Partition)
			}
			segments, err := filepath.Glob(filepath.Join(c.Broker(p.Leader).dataDir(), fmt.Sprintf("%s-%d", p.Topic, p.Partition), "*.log"))
			if err != nil {
				return nil, err
			}
			for _, file := range segments {
				files, topicOf[file] = append(files, file), p.Topic
			}
		}
	}
	output, err := c.dumpLogs(ctx, files)
	if err != nil {
		return nil, err
	}
	byTopic := map[string][]truth.Batch{}
	for _, dump := range strings.Split(output, "Dumping ")[1:] {
		file, _, _ := strings.Cut(dump, "\n")
		batches, err := truth.ParseBatches(dump)
		if err != nil {
			return nil, err
		}
		byTopic[topicOf[file]] = append(byTopic[topicOf[file]], batches...)
	}
	return byTopic, nil
}

func (c *Cluster) dumpLogs(ctx context.Context, files []string) (string, error) {
	class := c.toolClass("org.apache.kafka.tools.DumpLogSegments", "kafka.tools.DumpLogSegments")
	return c.Tool(ctx, class, "--files", strings.Join(files, ","))
}
