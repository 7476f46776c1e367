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
	client  *kgo.Client        // nil when both sources are off
	offsets *offsetslog.Reader // nil when it is off
	sampler *headers.Sampler
	timeout time.Duration
	brokers []cluster.Broker // in the previous cycle
}

func newLogSources(config Config, settings *connect.Settings, timeout time.Duration) (l *logSources, err error) {
	l = &logSources{timeout: timeout}
	if !config.SkipOffsetsTopic || config.SampleBytes > 0 {
		l.client, err = settings.FranzClient()
		if err != nil {
			return nil, fmt.Errorf("set up the Kafka client: %w", err)
		}
	}
	if !config.SkipOffsetsTopic {
		l.offsets = offsetslog.NewReader(l.client)
	}
	l.sampler = headers.NewSampler(l.client, headers.Config{
		BytesPerCycle: config.SampleBytes, Exclude: config.SampleExclude, Rack: config.Rack, TrialBytes: config.CompressionBytes,
	})
	return l, nil
}

// read runs both sources at once, which is safe because they write different fields of snap.
func (l *logSources) read(ctx context.Context, snap *cluster.Snapshot) (offsets, samples cluster.SourceStatus) {
	l.refreshIfBrokersMoved(snap.Brokers)
	ctx, cancel := context.WithTimeout(ctx, l.timeout)
	defer cancel()
	offsets = offsetslog.StatusOff
	var reading sync.WaitGroup
	if l.offsets != nil {
		reading.Go(func() { offsets = l.offsets.Read(ctx, snap) })
	}
	samples = l.sampler.Sample(ctx, snap)
	reading.Wait()
	return offsets, samples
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
