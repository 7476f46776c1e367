package collector

import (
	"context"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/rackpulse/rackpulse/collector/internal/headers"
	"github.com/rackpulse/rackpulse/collector/internal/offsetslog"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// logSources runs the sources that fetch from Kafka's logs.
type logSources struct {
	offsets *offsetslog.Reader // nil when it is off
	sampler *headers.Sampler
	timeout time.Duration
}

func newLogSources(config Config, client *kgo.Client, timeout time.Duration) *logSources {
	l := &logSources{timeout: timeout}
	if !config.SkipOffsetsTopic {
		l.offsets = offsetslog.NewReader(client)
	}
	l.sampler = headers.NewSampler(client, headers.Config{
		BytesPerCycle: config.SampleBytes, Exclude: config.SampleExclude, Rack: config.Rack, TrialBytes: config.CompressionBytes,
	})
	return l
}

// read runs both sources at once, which is safe because they write different fields of snap.
func (l *logSources) read(ctx context.Context, snap *cluster.Snapshot) (offsets, samples cluster.SourceStatus) {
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
