package metrics

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// degraded has lost broker 2, and with it the only replica in sync of orders-1.
func degraded(name string) *insight.Cluster {
	offset, broker := cluster.Some[int64], cluster.Some[int32]
	at := func(topic string, partition int32) cluster.TopicPartition {
		return cluster.TopicPartition{Topic: topic, Partition: partition}
	}
	return &insight.Cluster{
		Name: name, At: time.Now(), Interval: time.Hour,
		Brokers: []insight.Broker{{Broker: cluster.Broker{ID: 1, Address: "k1:9092"}}, {Broker: cluster.Broker{ID: 2}, Absent: true}},
		Topics: []insight.Topic{
			{Topic: cluster.Topic{Name: "orders", Partitions: []cluster.Partition{
				{ID: 0, Leader: broker(1), Replicas: []int32{2, 1}, InSync: []int32{1}, Start: offset(80), End: offset(1<<53 + 1)},
				{ID: 1, Replicas: []int32{2}, InSync: []int32{2}},
			}}},
			{Topic: cluster.Topic{Name: "refunds", Partitions: []cluster.Partition{
				{Leader: broker(1), Replicas: []int32{1}, InSync: []int32{1}, Start: offset(0), End: offset(5)},
			}}},
		},
		Groups: []insight.Group{
			{Name: "billing", MemberCount: cluster.Some(2), Partitions: []insight.Partition{
				{TopicPartition: at("orders", 0), Commit: offset(1<<53 - 29), End: offset(1<<53 + 1), Lag: insight.CompactFigure[int64]{Value: 20, Basis: insight.FromOffsets}, Expired: 10},
				{TopicPartition: at("orders", 1), Commit: offset(7)},
				{TopicPartition: at("refunds", 0), End: offset(5)},
			}},
			{Name: "hidden"},
		},
	}
}

func TestKafkaExportersSeries(t *testing.T) {
	down := degraded("down")
	down.Outage = &insight.Outage{}
	wantSeries(t, scrape(degraded("c"), down), "kafka_", `
kafka_brokers{cluster="c"} 1
kafka_broker_info{cluster="c",address="k1:9092",id="1"} 1
kafka_topic_partitions{cluster="c",topic="orders"} 2
kafka_topic_partitions{cluster="c",topic="refunds"} 1
kafka_topic_partition_current_offset{cluster="c",partition="0",topic="orders"} 9007199254740993
kafka_topic_partition_current_offset{cluster="c",partition="0",topic="refunds"} 5
kafka_topic_partition_oldest_offset{cluster="c",partition="0",topic="orders"} 80
kafka_topic_partition_oldest_offset{cluster="c",partition="0",topic="refunds"} 0
kafka_topic_partition_leader{cluster="c",partition="0",topic="orders"} 1
kafka_topic_partition_leader{cluster="c",partition="0",topic="refunds"} 1
kafka_topic_partition_leader_is_preferred{cluster="c",partition="0",topic="orders"} 0
kafka_topic_partition_leader_is_preferred{cluster="c",partition="1",topic="orders"} 0
kafka_topic_partition_leader_is_preferred{cluster="c",partition="0",topic="refunds"} 1
kafka_topic_partition_replicas{cluster="c",partition="0",topic="orders"} 2
kafka_topic_partition_replicas{cluster="c",partition="1",topic="orders"} 1
kafka_topic_partition_replicas{cluster="c",partition="0",topic="refunds"} 1
kafka_topic_partition_in_sync_replica{cluster="c",partition="0",topic="orders"} 1
kafka_topic_partition_in_sync_replica{cluster="c",partition="1",topic="orders"} 1
kafka_topic_partition_in_sync_replica{cluster="c",partition="0",topic="refunds"} 1
kafka_topic_partition_under_replicated_partition{cluster="c",partition="0",topic="orders"} 1
kafka_topic_partition_under_replicated_partition{cluster="c",partition="1",topic="orders"} 0
kafka_topic_partition_under_replicated_partition{cluster="c",partition="0",topic="refunds"} 0
kafka_consumergroup_members{cluster="c",consumergroup="billing"} 2
kafka_consumergroup_current_offset{cluster="c",consumergroup="billing",partition="0",topic="orders"} 9007199254740963
kafka_consumergroup_current_offset{cluster="c",consumergroup="billing",partition="1",topic="orders"} 7
kafka_consumergroup_current_offset_sum{cluster="c",consumergroup="billing",topic="orders"} 9007199254740970
kafka_consumergroup_lag{cluster="c",consumergroup="billing",partition="0",topic="orders"} 30
kafka_consumergroup_lag_sum{cluster="c",consumergroup="billing",topic="orders"} 30
`)
}

func TestAScrapeChoosesItsSeries(t *testing.T) {
	const (
		orders  = `kafka_topic_partition_replicas{cluster="a",partition="0",topic="orders"}`
		lag     = `kafka_consumergroup_lag{cluster="a"`
		refunds = `kafka_topic_partition_replicas{cluster="a",partition="0",topic="refunds"}`
		sum     = `kafka_consumergroup_lag_sum{cluster="a",consumergroup="billing",topic="orders"} 30`
		over    = `rackpulse_topics_over_series_limit{cluster="a"} `
		other   = `cluster="b"`
	)
	for query, c := range map[string]struct{ has, lacks []string }{
		"":                        {has: []string{orders, lag, refunds, other, over + "0"}},
		"cluster=a":               {[]string{orders}, []string{other}},
		"partitions_of=ref*":      {[]string{refunds, sum, over + "0"}, []string{orders, lag}},
		"max_partition_series=25": {has: []string{orders, lag, refunds}},
		"max_partition_series=24": {[]string{orders, lag, over + "1"}, []string{refunds}},
		"max_partition_series=17": {[]string{refunds, sum, over + "1"}, []string{orders, lag}},
		"max_partition_series=0":  {[]string{sum, over + "2"}, []string{"partition="}},
		"max_partition_series=-1": {[]string{"must be a whole number"}, []string{other}},
		"inactive_groups=no":      {[]string{"must be keep or omit"}, []string{other}},
		"cluster=a&cluster=c":     {[]string{`no cluster "c"; the clusters are: a, b`}, []string{orders}},
	} {
		text := scrapeWith(query, degraded("a"), degraded("b"))
		for _, want := range c.has {
			if !strings.Contains(text, want) {
				t.Errorf("?%s lacks %s", query, want)
			}
		}
		for _, unwanted := range c.lacks {
			if strings.Contains(text, unwanted) {
				t.Errorf("?%s has %s", query, unwanted)
			}
		}
	}
}

func TestAScrapeMayOmitInactiveGroups(t *testing.T) {
	c := degraded("a")
	for name, severity := range map[string]insight.Severity{"abandoned": insight.Notice, "stopped": insight.Warning, "nightly": insight.Notice} {
		g := c.Groups[0]
		g.Name, g.Diagnosis, g.Job.Known = name, insight.Diagnosis{Verdict: insight.NoMembers, Severity: severity}, name == "nightly"
		c.Groups = append(c.Groups, g)
	}
	all, fewer := scrape(c), scrapeWith("inactive_groups=omit", c)
	var want strings.Builder
	for line := range strings.Lines(all) {
		if strings.Contains(line, `{cluster="a"`) && !strings.Contains(line, `"abandoned"`) {
			want.WriteString(line)
		}
	}
	if !strings.Contains(all, `"abandoned"`) || strings.Contains(fewer, `"abandoned"`) || strings.Count(fewer, `{cluster="a"`) != strings.Count(want.String(), "\n") {
		t.Errorf("got\n%s\nwant the series\n%s", fewer, &want)
	}
	wantSeries(t, fewer, "rackpulse_inactive", "\n"+`rackpulse_inactive_groups{cluster="a"} 1`+"\n")
}

func TestAScrapeStreams(t *testing.T) {
	small, large := clusterOf(1), clusterOf(200)
	allocations := func(c *insight.Cluster) float64 {
		return testing.AllocsPerRun(1, func() {
			views, _ := selectViews([]*insight.Cluster{c}, "", c.At)
			writeClusters(&textWriter{out: bufio.NewWriterSize(io.Discard, 32<<10), views: views}, "")
		})
	}
	// The line that straddles the end of the buffer is allocated.
	if more, lines := allocations(large)-allocations(small), strings.Count(scrape(large), "\n"); more > float64(lines)/50 {
		t.Errorf("%d lines took %.0f more allocations than a few", lines, more)
	}
}

// clusterOf has as many topics as groups. A topic has 20 partitions, and a group reads two.
func clusterOf(groups int) *insight.Cluster {
	c := &insight.Cluster{Name: "big", At: time.Now(), Interval: time.Hour}
	for i := range groups {
		t, g := cluster.Topic{Name: fmt.Sprintf("topic-%03d", i)}, insight.Group{Name: fmt.Sprintf("group-%03d", i)}
		end := cluster.Some[int64](123456789)
		for p := range int32(20) {
			t.Partitions = append(t.Partitions, cluster.Partition{ID: p, Leader: cluster.Some[int32](1), Start: end, End: end})
		}
		for p := range 40 {
			at := cluster.TopicPartition{Topic: fmt.Sprintf("topic-%03d", (i+p/20)%groups), Partition: int32(p % 20)}
			g.Partitions = append(g.Partitions, insight.Partition{TopicPartition: at, Commit: end, End: end})
		}
		c.Topics, c.Groups = append(c.Topics, insight.Topic{Topic: t}), append(c.Groups, g)
	}
	return c
}

// BenchmarkScrape times the whole page, and kafka_exporter's series both streamed and from a registry.
func BenchmarkScrape(b *testing.B) {
	c := clusterOf(500)
	views, err := selectViews([]*insight.Cluster{c}, "", c.At)
	if err != nil {
		b.Fatal(err)
	}

	b.Run("whole", func(b *testing.B) {
		handler := Handler(present{c}, "", "")
		for b.Loop() {
			handler.ServeHTTP(&httptest.ResponseRecorder{}, httptest.NewRequest(http.MethodGet, "/metrics", nil))
		}
	})
	b.Run("streamed", func(b *testing.B) {
		for b.Loop() {
			writeKafkaExporter(&textWriter{out: bufio.NewWriter(io.Discard), views: views})
		}
	})
	b.Run("registry", func(b *testing.B) {
		parser := expfmt.NewTextParser(model.UTF8Validation)
		families, err := parser.TextToMetricFamilies(strings.NewReader(scrape(c)))
		if err != nil {
			b.Fatal(err)
		}
		registry := prometheus.NewRegistry()
		for name, family := range families {
			if !strings.HasPrefix(name, "kafka_") {
				continue
			}
			var gauges *prometheus.GaugeVec
			for _, m := range family.GetMetric() {
				var names, values []string
				for _, pair := range m.GetLabel() {
					names, values = append(names, pair.GetName()), append(values, pair.GetValue())
				}
				if gauges == nil {
					gauges = prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: name}, names)
					registry.MustRegister(gauges)
				}
				gauges.WithLabelValues(values...).Set(m.GetGauge().GetValue())
			}
		}
		for b.Loop() {
			gathered, _ := registry.Gather()
			for _, family := range gathered {
				_, _ = expfmt.MetricFamilyToText(io.Discard, family)
			}
		}
	})
}
