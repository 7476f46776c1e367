// Package collector reads a Kafka cluster and its clients' metrics into snapshots. It
// only reads: it never joins a group, commits, produces or creates a topic.
package collector

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/rackpulse/rackpulse/collector/internal/admin"
	"github.com/rackpulse/rackpulse/collector/internal/brokermetrics"
	"github.com/rackpulse/rackpulse/collector/internal/connect"
	"github.com/rackpulse/rackpulse/collector/internal/connectors"
	"github.com/rackpulse/rackpulse/collector/internal/push"
	"github.com/rackpulse/rackpulse/collector/internal/scrape"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/credentials"
	"github.com/rackpulse/rackpulse/internal/platform"
)

// Config says what to observe.
type Config struct {
	// Name tells the cluster from the others in Routing.
	Name string
	// Brokers are bootstrap addresses, as HOST:PORT.
	Brokers []string
	// Credentials are the TLS and SASL settings. The zero value is plaintext.
	Credentials credentials.Credentials
	// Interval is the time between calls of Collect; zero means 10 s. The timeout for
	// each phase of a cycle is a third of it, kept between 3 s and 30 s.
	Interval time.Duration
	// ScrapeTargets are URLs that serve clients' metrics as Prometheus text, up to
	// 32 MiB each.
	ScrapeTargets []string
	// ScrapeFiles are paths or glob patterns of Prometheus file_sd files that list
	// more targets. They are read again every cycle.
	ScrapeFiles []string
	// Federate are base URLs of Prometheus servers that already scrape clients.
	Federate []string
	// ScrapeMatch holds patterns by label name, in which * stands for any characters. A
	// federated or discovered client must fit one pattern of each label.
	ScrapeMatch map[string][]string
	// Routing leaves out the scraped clients of other clusters. Nil means that there are none.
	Routing *Routing
	// CheckPush authorizes a request to [Collector.PushHandler]. Its error is sent to
	// the client. If it is nil, every push is refused.
	CheckPush func(*http.Request) error
	// BrokerTargets are the URLs of the brokers' JMX exporters, one per broker. Their
	// byte counts reveal traffic that no other source accounts for.
	BrokerTargets []string
	// ConnectURLs are base URLs of Kafka Connect workers, of any number of Connect
	// clusters. Only the states of connectors and tasks are read from them.
	ConnectURLs []string
	// Kubernetes adds pods, nodes and workloads to snapshots. The caller runs it. Nil is off.
	Kubernetes *Kubernetes
	// SampleBytes is a cycle's budget for reading batch headers. Zero turns
	// sampling and probes off.
	SampleBytes int64
	// SampleExclude lists topics that are never read. * stands for any characters.
	SampleExclude []string
	// CompressionBytes caps the sampled bytes that a cycle decompresses to predict
	// compression. With zero, sampled records are never decompressed.
	CompressionBytes int64
	// Rack is where the collector runs. Samples come from a replica there, if any.
	Rack string
	// SkipOffsetsTopic leaves __consumer_offsets unread.
	SkipOffsetsTopic bool
	// Ignore leaves groups and topics out of snapshots, with the clients that use only those.
	Ignore Ignore
	// Logger receives changes of a source's state. Nil discards them.
	Logger *slog.Logger
}

const (
	defaultInterval = 10 * time.Second
	// The minimum prevents false timeouts on a busy machine with a short interval.
	minPhaseTimeout = 3 * time.Second
	maxPhaseTimeout = 30 * time.Second
)

// Collector observes one cluster. One goroutine at a time may use it.
type Collector struct {
	settings   *connect.Settings
	identity   cluster.Identity
	franz      *kgo.Client // shared by admin and logs
	admin      *admin.Reader
	logs       *logSources
	scraper    *scrape.Scraper
	receiver   *push.Receiver
	counters   *brokermetrics.Reader
	connectors *connectors.Reader
	kubernetes *Kubernetes
	firstList  sync.Once // waits for kubernetes
	throttling throttling
	logger     *slog.Logger
	incomplete map[cluster.Source]cluster.SourceState // as last logged
	closed     bool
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
	scraped, err := config.routedScrape()
	if err != nil {
		return nil, err
	}
	scraper, err := scrape.New(scraped, interval)
	if err != nil {
		return nil, err
	}
	counters, err := brokermetrics.New(config.BrokerTargets)
	if err != nil {
		return nil, err
	}
	workers, err := connectors.New(config.ConnectURLs, interval)
	if err != nil {
		return nil, err
	}
	timeout := min(max(interval/3, minPhaseTimeout), maxPhaseTimeout)
	franz, err := settings.FranzClient()
	if err != nil {
		return nil, fmt.Errorf("set up the Kafka client: %w", err)
	}
	return &Collector{
		settings:   settings,
		identity:   config.Credentials.Identity(),
		admin:      admin.NewReader(settings, franz, admin.Config{Interval: interval, Timeout: timeout, Ignore: config.Ignore}),
		franz:      franz,
		logs:       newLogSources(config, franz, timeout),
		scraper:    scraper,
		receiver:   push.New(config.CheckPush),
		counters:   counters,
		connectors: workers,
		kubernetes: config.Kubernetes,
		logger:     cmp.Or(config.Logger, slog.New(slog.DiscardHandler)),
		incomplete: map[cluster.Source]cluster.SourceState{},
	}, nil
}

// Remember names groups that existed before this collector did. Like those that it has
// seen itself, they are asked for until they have no members or offsets, even if no broker
// lists them. It must not run at the same time as Collect.
func (c *Collector) Remember(groups []cluster.Group) { c.admin.Remember(groups) }

// Collect runs one cycle. If a broker or source fails, only its data is missing, and
// the snapshot says so. An error means that ctx ended or that the whole cluster is
// unreachable. The error is fit to show to a user, and the next call tries again.
func (c *Collector) Collect(ctx context.Context) (*cluster.Snapshot, error) {
	if c.closed {
		return nil, errors.New("the collector is closed")
	}
	began := time.Now()
	defer c.settings.LinkThrottles.ForgetEnded()
	defer c.settings.FranzThrottles.ForgetEnded()
	c.scraper.Begin()
	snap, err := c.admin.Read(ctx)
	if err != nil {
		return nil, err
	}
	c.connectors.Begin(ctx) // after the groups, so that a task whose consumer has left already has its new state
	offsetsStatus, samplesStatus := c.logs.read(ctx, snap)
	c.admin.Finish(snap)
	kubernetesStatus := c.readKubernetes(ctx, snap)
	clientsStatus := c.readClients(ctx, snap)
	snap.Sources = append(snap.Sources, offsetsStatus, samplesStatus, clientsStatus)
	c.counters.Read(ctx, snap)
	c.connectors.Read(ctx, snap)
	c.dropIgnoredClients(snap)
	snap.Sources = append(snap.Sources, kubernetesStatus)
	throttled := c.throttling.observe(c.settings)
	if throttled {
		c.logs.sampler.BackOff()
	}
	c.throttling.report(snap.Sources)
	platform.Of(snap.Platform.Value).MarkLacking(snap.Sources)
	snap.Requests, snap.BytesRead = c.settings.TakeTraffic()
	snap.Identity = c.identity
	snap.Took = time.Since(began)
	c.logChanges(ctx, snap.Sources)
	return snap, nil
}

// logChanges logs a source when its state changes, not on every cycle.
func (c *Collector) logChanges(ctx context.Context, sources []cluster.SourceStatus) {
	for _, s := range sources {
		before, wasIncomplete := c.incomplete[s.Source]
		incomplete := s.State == cluster.SourcePartial || s.State == cluster.SourceFailed
		switch {
		case incomplete && s.State != before:
			c.incomplete[s.Source] = s.State
			c.logger.WarnContext(ctx, "source is incomplete", "source", s.Source, "state", s.State, "detail", s.Detail, "remedy", s.Remedy)
		case !incomplete && wasIncomplete:
			delete(c.incomplete, s.Source)
			c.logger.InfoContext(ctx, "source recovered", "source", s.Source)
		}
	}
}

// Close ends every connection and scrape. Call it once Collect has returned.
func (c *Collector) Close() error {
	if !c.closed {
		c.closed = true
		c.scraper.Close()
		c.counters.Close()
		c.connectors.Close()
		c.admin.Close()
		c.franz.Close()
	}
	return nil
}
