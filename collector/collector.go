// Package collector observes a Kafka cluster and its clients, and returns what
// it sees as snapshots. It only reads: it never joins a group, commits,
// produces or creates a topic.
package collector

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/rackpulse/rackpulse/collector/internal/admin"
	"github.com/rackpulse/rackpulse/collector/internal/brokermetrics"
	"github.com/rackpulse/rackpulse/collector/internal/connect"
	"github.com/rackpulse/rackpulse/collector/internal/push"
	"github.com/rackpulse/rackpulse/collector/internal/scrape"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/credentials"
)

// Config says what to observe.
type Config struct {
	// Brokers are bootstrap addresses, as HOST:PORT.
	Brokers []string
	// Credentials are the TLS and SASL settings. The zero value is plaintext.
	Credentials credentials.Credentials
	// Interval is how often the caller means to collect; zero means 10 s. A broker
	// gets a third of it, but from 3 s to 30 s, for each phase of a cycle.
	Interval time.Duration
	// ScrapeTargets are URLs that serve clients' metrics as Prometheus text, up to
	// 32 MiB each.
	ScrapeTargets []string
	// ScrapeFiles are Prometheus file_sd files that list more targets, or patterns
	// for them. They are read again every cycle.
	ScrapeFiles []string
	// Federate are base URLs of Prometheus servers that already scrape clients.
	Federate []string
	// CheckPush says why [Collector.PushHandler] must refuse a request, in words for
	// its sender. If it is nil, all are refused.
	CheckPush func(*http.Request) error
	// BrokerTargets are the URLs of the brokers' own JMX exporters, one for each.
	// They show the traffic that nothing else explains.
	BrokerTargets []string
	// SampleBytes is a cycle's budget for reading batch headers. Zero turns
	// sampling and probes off.
	SampleBytes int64
	// SampleExclude lists topics that are never read. * stands for any characters.
	SampleExclude []string
	// CompressionBytes caps what a cycle decompresses of sampled records, to predict
	// compression. Zero leaves them unopened.
	CompressionBytes int64
	// Rack is where the collector runs. Samples come from a replica there, if any.
	Rack string
	// SkipOffsetsTopic leaves __consumer_offsets unread.
	SkipOffsetsTopic bool
	// Logger is told when a source's state changes. Nil discards.
	Logger *slog.Logger
}

const (
	defaultInterval = 10 * time.Second
	// The floor keeps a busy machine with a short interval from seeing failures.
	minPhaseTimeout = 3 * time.Second
	maxPhaseTimeout = 30 * time.Second
)

// Collector observes one cluster. One goroutine at a time may use it.
type Collector struct {
	settings *connect.Settings
	identity cluster.Identity
	admin    *admin.Reader
	logs     *logs
	scraper  *scrape.Scraper
	receiver *push.Receiver
	counters *brokermetrics.Reader
	changes  changeLog
	closed   bool
}

// New checks config and returns a collector. It does not connect.
func New(config Config) (*Collector, error) {
	if config.Interval < 0 {
		return nil, fmt.Errorf("the interval is %v, and must be positive", config.Interval)
	}
	if config.SampleBytes < 0 {
		return nil, fmt.Errorf("the sampling budget is %d bytes, and must not be negative", config.SampleBytes)
	}
	interval := cmp.Or(config.Interval, defaultInterval)
	settings, err := connect.NewSettings(config.Brokers, config.Credentials)
	if err != nil {
		return nil, err
	}
	scraper, err := scrape.New(scrape.Config{Targets: config.ScrapeTargets, Files: config.ScrapeFiles, Federate: config.Federate}, interval)
	if err != nil {
		return nil, err
	}
	counters, err := brokermetrics.New(config.BrokerTargets)
	if err != nil {
		return nil, err
	}
	timeout := min(max(interval/3, minPhaseTimeout), maxPhaseTimeout)
	logs, err := newLogs(config, settings, timeout)
	if err != nil {
		return nil, err
	}
	return &Collector{
		settings: settings,
		identity: config.Credentials.Identity(),
		admin:    admin.NewReader(settings, timeout),
		logs:     logs,
		scraper:  scraper,
		receiver: push.New(config.CheckPush),
		counters: counters,
		changes:  newChangeLog(config.Logger),
	}, nil
}

// Collect runs one cycle. A broker or source that fails costs only its own
// facts, and the snapshot says so. An error means that ctx ended or that the
// cluster cannot be seen at all; it is worded for a person, and a later call
// tries afresh.
func (c *Collector) Collect(ctx context.Context) (*cluster.Snapshot, error) {
	if c.closed {
		return nil, errors.New("the collector is closed")
	}
	began := time.Now()
	c.scraper.Begin()
	snap, err := c.admin.Read(ctx)
	if err != nil {
		return nil, err
	}
	logStatuses := c.logs.read(ctx, snap)
	clientsStatus := c.readClients(ctx, snap)

	snap.Sources = append(append(snap.Sources, logStatuses...), clientsStatus)
	c.counters.Read(ctx, snap)
	snap.Requests, snap.BytesRead = c.settings.TakeTraffic()
	snap.Identity = c.identity
	snap.Took = time.Since(began)
	c.changes.note(ctx, snap.Sources)
	return snap, nil
}

// Close ends every connection and scrape. Call it once Collect has returned.
func (c *Collector) Close() error {
	if !c.closed {
		c.closed = true
		c.scraper.Close()
		c.counters.Close()
		c.admin.Close()
		c.logs.close()
	}
	return nil
}
