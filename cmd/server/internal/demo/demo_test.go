package demo_test

import (
	"context"
	"log/slog"
	"math"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/rackpulse/rackpulse/cmd/server/internal/demo"
	"github.com/rackpulse/rackpulse/cmd/server/internal/demo/company"
	"github.com/rackpulse/rackpulse/collector"
	"github.com/rackpulse/rackpulse/internal/analysis"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/config"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/testkit"
)

// shop is a running demo, seen from outside.
type shop struct {
	config config.Cluster
	client *kgo.Client
	admin  *kadm.Client
	past   *cluster.Snapshot // the last of its history
}

func TestDemo(t *testing.T) {
	d, err := demo.Start(t.Context(), slog.New(slog.NewTextHandler(t.Output(), nil)))
	must(t, err)
	t.Cleanup(func() { must(t, d.Close()) })
	c := d.Configure(config.Config{}).Clusters[0]
	client, err := kgo.NewClient(kgo.SeedBrokers(c.Brokers...), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	must(t, err)
	t.Cleanup(client.Close)
	s := shop{config: c, client: client, admin: kadm.NewClient(client)}
	for s.past = range d.History(time.Now()) {
	}

	// In order: the first waits for the groups to settle, and the last floods a topic.
	t.Run("groups are those of the history", s.testGroups)
	t.Run("brokers and topics are those of the history", s.testPlacement)
	t.Run("hosts are in the zone of their rack", s.testHosts)
	t.Run("batches are those of the history", s.testBatches)
	t.Run("only a rack keeps fetches in one zone", s.testFetchSources)
	t.Run("only the abandoned group has an old backlog", s.testBacklogs)
	t.Run("the recent services are seen for what they are", s.testRecent)
	t.Run("logs are trimmed", s.testTrimming)
}

func TestStartGivesUpWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if d, err := demo.Start(ctx, slog.New(slog.DiscardHandler)); err == nil {
		must(t, d.Close())
		t.Fatal("the demo started")
	}
}

func (s shop) testGroups(t *testing.T) {
	listed, err := s.admin.ListGroups(t.Context())
	must(t, err)
	for _, group := range s.past.Groups {
		if got := listed[group.Name].Coordinator; got != group.Coordinator {
			t.Errorf("%s: coordinator %d, was %d", group.Name, got, group.Coordinator)
		}
		if group.Name == s.config.Jobs[0].Group {
			continue // it comes and goes
		}
		var want []string
		for _, m := range group.Members {
			want = append(want, m.ClientID+" /"+m.Host+" "+m.Rack)
		}
		slices.Sort(want)
		eventually(t, group.Name+" to have members "+strings.Join(want, ", "), func() bool {
			return slices.Equal(s.members(t, group), want)
		})
	}
}

// members lists the members that hold partitions, by the call for the group's type.
func (s shop) members(t *testing.T, group cluster.Group) []string {
	var members []string
	add := func(clientID, host string, rack *string) {
		if rack == nil {
			rack = new("")
		}
		members = append(members, clientID+" "+host+" "+*rack)
	}
	if group.Type == cluster.ConsumerGroup {
		described, err := s.admin.DescribeConsumerGroups(t.Context(), group.Name)
		must(t, err)
		for _, m := range described[group.Name].Members {
			if len(m.Assignment) > 0 {
				add(m.ClientID, m.ClientHost, m.RackID)
			}
		}
	} else {
		described, err := s.admin.DescribeGroups(t.Context(), group.Name)
		must(t, err)
		for _, m := range described[group.Name].Members {
			join, _ := m.Join.AsConsumer()
			if assigned, ok := m.Assigned.AsConsumer(); ok && len(assigned.Topics) > 0 {
				add(m.ClientID, m.ClientHost, join.Rack)
			}
		}
	}
	slices.Sort(members)
	return members
}

func (s shop) testPlacement(t *testing.T) {
	recentTopics := len(company.LiveTopics) - len(company.Topics)
	metadata, err := kmsg.NewPtrMetadataRequest().RequestWith(t.Context(), s.client)
	must(t, err)
	for _, b := range metadata.Brokers {
		if was := s.past.Broker(b.NodeID); *b.Rack != was.Rack {
			t.Errorf("broker %d is in %s, was in %s", b.NodeID, *b.Rack, was.Rack)
		}
	}
	if len(metadata.Brokers) != 3 || len(metadata.Topics) != len(s.past.Topics)+recentTopics {
		t.Fatalf("%d brokers and %d topics, want 3 and %d", len(metadata.Brokers), len(metadata.Topics), len(s.past.Topics)+recentTopics)
	}
	for _, topic := range metadata.Topics {
		was := s.past.Topic(*topic.Topic)
		if was == nil && strings.HasPrefix(*topic.Topic, "delivery-eta-") {
			continue
		}
		id := strings.NewReplacer("+", "-", "/", "_", "=", "").Replace(kadm.TopicID(topic.TopicID).String())
		if id != was.ID || topic.IsInternal != was.Internal || len(topic.Partitions) != len(was.Partitions) {
			t.Fatalf("topic %+v, was %+v", topic, was)
		}
		for _, p := range topic.Partitions {
			if was := was.Partition(p.Partition); p.Leader != was.Leader.Value || !slices.Equal(p.Replicas, was.Replicas) {
				t.Errorf("%s: partition %+v, was %+v", *topic.Topic, p, was)
			}
		}
	}
}

func (s shop) testHosts(t *testing.T) {
	seen := map[string]bool{}
	for _, group := range s.past.Groups {
		for _, m := range group.Members {
			var zone string
			for _, subnet := range s.config.Zones.Subnets {
				if subnet.Prefix.Contains(netip.MustParseAddr(m.Host)) {
					zone = subnet.Zone
				}
			}
			if seen[m.Host] || m.Rack != "" && m.Rack != zone || (zone == "") != (group.Name == "ad-attribution") {
				t.Errorf("%s on %s: rack %q, zone %q, host shared: %v", m.ClientID, m.Host, m.Rack, zone, seen[m.Host])
			}
			seen[m.Host] = true
		}
	}
}

// batchTotals sums the batches that a client fetches.
type batchTotals struct{ batches, records, bytes float64 }

type batchHook chan kgo.FetchBatchMetrics

func (h batchHook) OnFetchBatchRead(_ kgo.BrokerMetadata, _ string, _ int32, m kgo.FetchBatchMetrics) {
	select {
	case h <- m:
	default:
	}
}

func (s shop) testBatches(t *testing.T) {
	for topic, want := range map[string]struct {
		codec                  string
		minRecords, maxRecords float64
	}{
		"clickstream":       {"snappy", 15, 200},
		"inventory-changes": {"none", 1, 1.5},
		"supplier-prices":   {"none", 1, 1.5},
	} {
		hook := make(batchHook, 48)
		reader, err := kgo.NewClient(kgo.SeedBrokers(s.config.Brokers...), kgo.ConsumeTopics(topic), kgo.WithHooks(hook))
		must(t, err)
		eventually(t, "batches of "+topic, func() bool {
			reader.PollFetches(t.Context())
			return len(hook) == cap(hook)
		})
		reader.Close()

		var live, past batchTotals
		for range cap(hook) {
			m := <-hook
			live = batchTotals{live.batches + 1, live.records + float64(m.NumRecords), live.bytes + float64(61+m.CompressedBytes)}
			if codec := cluster.Codec(m.CompressionType).String(); codec != want.codec {
				t.Errorf("%s is compressed with %s, want %s", topic, codec, want.codec)
			}
		}
		for _, run := range s.past.Batches {
			for _, b := range run.Batches {
				if run.Topic == topic {
					past = batchTotals{past.batches + 1, past.records + float64(b.Records), past.bytes + float64(b.Bytes)}
				}
			}
		}
		for _, totals := range []batchTotals{live, past} {
			if perBatch := totals.records / totals.batches; perBatch < want.minRecords || perBatch > want.maxRecords {
				t.Errorf("%s has %.1f records a batch (live %v, past %v)", topic, perBatch, live, past)
			}
		}
		if now, was := live.bytes/live.records, past.bytes/past.records; math.Abs(now/was-1) > 0.15 {
			t.Errorf("%s has %.0f bytes a record, had %.0f", topic, now, was)
		}
	}
}

func (s shop) testFetchSources(t *testing.T) {
	const plenty = 100 << 10 // more than heartbeats and commits come to
	for group, wantSources := range map[string]int{"recommendations": 1, "clickstream-archiver": 3} {
		for _, m := range s.past.Group(group).Members {
			var sources []int32
			eventually(t, m.ClientID+" to fetch", func() bool {
				sources = nil
				for broker, bytes := range s.bytesIn(t, m.ClientID) {
					if bytes > plenty {
						sources = append(sources, broker)
					}
				}
				return len(sources) >= wantSources
			})
			if m.Rack != "" && (len(sources) != 1 || s.past.Broker(sources[0]).Rack != m.Rack) {
				t.Errorf("%s in %s fetches from brokers %v", m.ClientID, m.Rack, sources)
			}
		}
	}
}

// bytesIn scrapes what a consumer has read from each broker.
func (s shop) bytesIn(t *testing.T, clientID string) map[int32]float64 {
	targets := s.config.ScrapeTargets
	i := slices.IndexFunc(targets, func(url string) bool { return strings.Contains(url, "/"+clientID+"/") })
	response, err := http.Get(targets[i])
	must(t, err)
	defer response.Body.Close()
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(response.Body)
	must(t, err)

	brokers := map[string]int32{"node-0": 0, "node-1": 1, "node-2": 2}
	bytes := map[int32]float64{}
	for _, metric := range families["kafka_consumer_node_incoming_byte_total"].GetMetric() {
		for _, label := range metric.GetLabel() {
			if broker, ok := brokers[label.GetValue()]; ok {
				bytes[broker] = metric.GetCounter().GetValue()
			}
		}
	}
	return bytes
}

func (s shop) testBacklogs(t *testing.T) {
	for _, group := range s.past.Groups {
		topic := group.Commits[0].Topic
		ends, err := s.admin.ListEndOffsets(t.Context(), topic)
		must(t, err)
		end := ends[topic][0].Offset
		switch group.Name {
		case "privacy-eraser":
			if end != 0 {
				t.Errorf("the idle group's topic ends at %d", end)
			}
		case "legacy-price-sync":
			was := s.past.Topic(topic).Partitions[0].End.Value - group.Commits[0].Offset
			if lag := end - s.committed(t, group.Name, topic); was < 500 || lag < was-5 || lag > was+5 {
				t.Errorf("the abandoned group lags by %d, and did by %d", lag, was)
			}
		default:
			eventually(t, group.Name+" to commit", func() bool { return s.committed(t, group.Name, topic) > 0 })
		}
	}
}

func (s shop) testRecent(t *testing.T) {
	reader, err := collector.New(collector.Config{Brokers: s.config.Brokers, ConnectURLs: s.config.ConnectURLs})
	must(t, err)
	defer reader.Close()
	state := analysis.New()
	var seen *insight.Cluster
	for name, kind := range map[string]insight.ReaderKind{
		"connect-warehouse": insight.ConnectSink, "delivery-eta": insight.StreamsApplication, "push-notifier": insight.ShareGroup,
	} {
		eventually(t, name+" to have lag as a "+string(kind), func() bool {
			snap, err := reader.Collect(t.Context())
			must(t, err)
			seen = state.Step(snap, analysis.Settings{Interval: time.Second})
			g := seen.Group(name)
			return g != nil && g.ReaderKind() == kind && g.Records.Known() && (g.Sink == nil || g.Sink.Failed())
		})
	}
	if len(seen.Groups) != len(company.LiveGroups) || len(seen.Group("delivery-eta").Streams.Topics) != 3 {
		t.Errorf("%d groups; delivery-eta has %+v", len(seen.Groups), seen.Group("delivery-eta").Streams)
	}
}

// committed returns the group's commit in partition 0.
func (s shop) committed(t *testing.T, group, topic string) int64 {
	offsets, err := s.admin.FetchOffsets(t.Context(), group)
	must(t, err)
	return offsets[topic][0].At
}

func (s shop) testTrimming(t *testing.T) {
	const topic = "orders"
	flood := make([]*kgo.Record, 1000) // a minute and a half of this partition
	for i := range flood {
		flood[i] = &kgo.Record{Topic: topic}
	}
	must(t, s.client.ProduceSync(t.Context(), flood...).FirstErr())
	eventually(t, "the log to be trimmed", func() bool {
		starts, err := s.admin.ListStartOffsets(t.Context(), topic)
		must(t, err)
		start := starts[topic][0].Offset
		if committed := s.committed(t, "fraud-scoring", topic); start > committed {
			t.Fatalf("the log starts at %d, past the commit at %d", start, committed)
		}
		return start > 0
	})
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

var must = testkit.Must
