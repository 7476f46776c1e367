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

// logSources runs the sources that fetch from Kafka's logs, and owns their client.
type logSources struct {
	client  *kgo.Client // nil when every source is off
	timeout time.Duration
	sources []logSource
	brokers []cluster.Broker // in the previous cycle
}

// A logSource adds to a snapshot. Each writes different fields, so they can run
// concurrently.
type logSource func(context.Context, *cluster.Snapshot) cluster.SourceStatus

func newLogSources(config Config, settings *connect.Settings, timeout time.Duration) (*logSources, error) {
	l := &logSources{timeout: timeout}
	if !config.SkipOffsetsTopic || config.SampleBytes > 0 {
		var err error
		l.client, err = settings.FranzClient()
		if err != nil {
			return nil, fmt.Errorf("set up the Kafka client: %w", err)
		}
	}
	offsetsTopic := offsetsTopicOff
	if !config.SkipOffsetsTopic {
		offsetsTopic = offsetslog.NewReader(l.client).Read
	}
	sampler := headers.NewSampler(l.client, headers.Config{
		BytesPerCycle: config.SampleBytes, Exclude: config.SampleExclude, Rack: config.Rack, TrialBytes: config.CompressionBytes,
	})
	l.sources = []logSource{offsetsTopic, sampler.Sample}
	return l, nil
}

func offsetsTopicOff(context.Context, *cluster.Snapshot) cluster.SourceStatus {
	return cluster.SourceStatus{
		Source: cluster.SourceOffsetsTopic,
		State:  cluster.SourceOff,
		Detail: "The offsets topic is not read, so commit times and classic members' timeouts are unknown.",
		Remedy: "Set offsets_topic.enabled to true.",
	}
}

func (l *logSources) read(ctx context.Context, snap *cluster.Snapshot) []cluster.SourceStatus {
	l.refreshIfBrokersMoved(snap.Brokers)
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

// refreshIfBrokersMoved refreshes the client's metadata when the brokers have changed.
// The client caches their addresses, and would dial an old one for minutes.
func (l *logSources) refreshIfBrokersMoved(brokers []cluster.Broker) {
	sameAddress := func(a, b cluster.Broker) bool { return a.ID == b.ID && a.Address == b.Address }
	if l.client != nil && l.brokers != nil && !slices.EqualFunc(l.brokers, brokers, sameAddress) {
		l.client.ForceMetadataRefresh()
	}
	l.brokers = brokers
}

func (l *logSources) close() {
	if l.client != nil {
		l.client.Close()
	}
}
