package collector

import (
	"context"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/rackpulse/rackpulse/collector/internal/headers"
	"github.com/rackpulse/rackpulse/collector/internal/offsetslog"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// logSource adds to a snapshot by fetching from Kafka's logs. Each writes only
// its own fields, so they run at once.
type logSource func(context.Context, *cluster.Snapshot) cluster.SourceStatus

func logSources(config Config, client *kgo.Client) []logSource {
	offsetsTopic := off(cluster.SourceOffsetsTopic,
		"The offsets topic is not read, so commit times and classic members' timeouts are unknown.",
		"Set offsets_topic.enabled to true.")
	batchHeaders := off(cluster.SourceBatchHeaders,
		"Batch headers are not sampled, so batching and the age of unread records are unknown.",
		"Set sampling.enabled to true.")
	if !config.SkipOffsetsTopic {
		offsetsTopic = offsetslog.NewReader(client).Read
	}
	if config.SampleBytes > 0 {
		batchHeaders = headers.NewSampler(client, config.SampleBytes).Sample
	}
	return []logSource{offsetsTopic, batchHeaders}
}

func off(source cluster.Source, detail, remedy string) logSource {
	return func(context.Context, *cluster.Snapshot) cluster.SourceStatus {
		return cluster.SourceStatus{Source: source, State: cluster.SourceOff, Detail: detail, Remedy: remedy}
	}
}

func (c *Collector) readLogs(ctx context.Context, snap *cluster.Snapshot) []cluster.SourceStatus {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	statuses := make([]cluster.SourceStatus, len(c.logs))
	var reading sync.WaitGroup
	for i, read := range c.logs {
		reading.Go(func() { statuses[i] = read(ctx, snap) })
	}
	reading.Wait()
	return statuses
}
