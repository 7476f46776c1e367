package collector

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/rackpulse/rackpulse/collector/internal/connect"
	"github.com/rackpulse/rackpulse/collector/internal/headers"
	"github.com/rackpulse/rackpulse/collector/internal/offsetslog"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// logs runs the sources that fetch from Kafka's logs, and owns their client.
type logs struct {
	client  *kgo.Client // nil when every source is off
	timeout time.Duration
	sources []logSource
	brokers []cluster.Broker // in the previous cycle
}

// logSource adds to a snapshot. Each writes only its own fields, so they run at
// once.
type logSource func(context.Context, *cluster.Snapshot) cluster.SourceStatus

func newLogs(config Config, settings *connect.Settings, timeout time.Duration) (*logs, error) {
	l := &logs{timeout: timeout}
	if !config.SkipOffsetsTopic || config.SampleBytes > 0 {
		var err error
		if l.client, err = settings.FranzClient(); err != nil {
			return nil, fmt.Errorf("set up the Kafka client: %w", err)
		}
	}
	offsetsTopic := off(cluster.SourceOffsetsTopic,
		"The offsets topic is not read, so commit times and classic members' timeouts are unknown.",
		"Set offsets_topic.enabled to true.")
	if !config.SkipOffsetsTopic {
		offsetsTopic = offsetslog.NewReader(l.client).Read
	}
	batchHeaders := off(cluster.SourceBatchHeaders,
		"Batch headers are not sampled, so batching and the age of unread records are unknown.",
		"Set sampling.enabled to true.")
	if config.SampleBytes > 0 {
		batchHeaders = headers.NewSampler(l.client, headers.Config{
			BytesPerCycle: config.SampleBytes, Exclude: config.SampleExclude, Rack: config.Rack, TrialBytes: config.CompressionBytes,
		}).Sample
	}
	l.sources = []logSource{offsetsTopic, batchHeaders}
	return l, nil
}

func off(source cluster.Source, detail, remedy string) logSource {
	return func(context.Context, *cluster.Snapshot) cluster.SourceStatus {
		return cluster.SourceStatus{Source: source, State: cluster.SourceOff, Detail: detail, Remedy: remedy}
	}
}

func (l *logs) read(ctx context.Context, snap *cluster.Snapshot) []cluster.SourceStatus {
	l.followBrokers(snap.Brokers)
	ctx, cancel := context.WithTimeout(ctx, l.timeout)
	defer cancel()
	statuses := make([]cluster.SourceStatus, len(l.sources))
	var reading sync.WaitGroup
	for i, source := range l.sources {
		reading.Go(func() { statuses[i] = source(ctx, snap) })
	}
	reading.Wait()
	return statuses
}

// followBrokers tells the client when brokers have moved. It keeps a list of
// its own, and would otherwise dial an old address for minutes.
func (l *logs) followBrokers(brokers []cluster.Broker) {
	inPlace := func(a, b cluster.Broker) bool { return a.ID == b.ID && a.Address == b.Address }
	if l.client != nil && l.brokers != nil && !slices.EqualFunc(l.brokers, brokers, inPlace) {
		l.client.ForceMetadataRefresh()
	}
	l.brokers = brokers
}

func (l *logs) close() {
	if l.client != nil {
		l.client.Close()
	}
}
