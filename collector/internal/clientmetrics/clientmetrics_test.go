package clientmetrics

import (
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

type sample struct {
	name   string
	labels []string // names and values
	Sample
}

// newSample returns a sample with only the given labels. clientSample adds the client
// id "c".
func newSample(name string, value float64, labels ...string) sample {
	return sample{name, labels, Sample{Value: value}}
}

func clientSample(name string, value float64, labels ...string) sample {
	return newSample(name, value, append(labels, "client_id", "c")...)
}

func (s sample) at(second int64) sample { s.At = time.Unix(1_800_000_000+second, 0); return s }
func (s sample) delta() sample          { s.Delta = true; return s }

func (s sample) addTo(reading *Reading) error {
	var labels Labels
	for pair := range slices.Chunk(s.labels, 2) {
		labels.Set([]byte(pair[0]), []byte(pair[1]))
	}
	if m, ok := Lookup([]byte(s.name)); ok {
		return reading.Add(m, labels, s.Sample)
	}
	return nil
}

func reports(t *testing.T, samples ...sample) []*Report {
	t.Helper()
	var reading Reading
	for _, s := range samples {
		if err := s.addTo(&reading); err != nil {
			t.Fatal(err)
		}
	}
	return reading.Reports()
}

func clients(t *testing.T, samples ...sample) (all []cluster.Client) {
	t.Helper()
	for _, report := range reports(t, samples...) {
		all = append(all, report.Client())
	}
	return all
}

func check(t *testing.T, what string, role cluster.Role, want cluster.Client, samples ...sample) {
	t.Helper()
	want.ID, want.Role = "c", role
	if diff := cmp.Diff([]cluster.Client{want}, clients(t, samples...)); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

var exporterSamples = map[string]struct {
	sample
	library cluster.Library
}{
	"JMX 0.x":               {clientSample("kafka_consumer_consumer_node_metrics_incoming_byte_total", 9, "node_id", "node-2"), cluster.Java},
	"JMX 1.x":               {clientSample("kafka_consumer_consumer_node_metrics_incoming_byte", 9, "node_id", "node-2"), cluster.Java},
	"Confluent rules":       {clientSample("kafka_consumer_consumer_node_metrics_incoming_byte", 9, "node_id", "node-2", "client_type", "consumer"), cluster.Java},
	"Micrometer":            {clientSample("kafka_consumer_node_incoming_byte_total", 9, "node_id", "node-2", "kafka_version", "4.1.0"), cluster.Java},
	"Micrometer's OTLP":     {newSample("kafka.consumer.node.incoming.byte.total", 9, "client.id", "c", "node.id", "node-2"), ""},
	"Connect rules":         {newSample("kafka_consumer_node_incoming_byte", 9, "clientId", "c", "nodeId", "node-2"), ""},
	"Strimzi Connect":       {newSample("kafka_consumer_node_incoming_byte_total", 9, "clientid", `"c"`, "nodeid", "node-2"), ""},
	"Strimzi Bridge":        {newSample("strimzi_bridge_kafka_consumer_incoming_byte_total", 9, "clientId", "c, node-id=node-2"), cluster.Java},
	"OpenTelemetry":         {newSample("kafka.consumer.incoming_byte_total", 9, "client-id", "c", "node-id", "node-2"), ""},
	"OpenTelemetry scraped": {clientSample("kafka_consumer_incoming_byte_total", 9, "node_id", "node-2"), ""},
	"KIP-714":               {newSample("org.apache.kafka.consumer.node.incoming.byte.total", 9, "kafka.client.id", "c", "node_id", "node-2"), ""},
}

func TestEveryExportersNames(t *testing.T) {
	for exporter, s := range exporterSamples {
		check(t, exporter, cluster.Consumer, cluster.Client{Library: s.library, BytesInByBroker: map[int32]int64{2: 9}}, s.sample)
	}
}

func TestSelectorsCoverTheTableAndLittleElse(t *testing.T) {
	selected := func(name string) bool {
		return slices.ContainsFunc(Selectors(), func(selector string) bool {
			parts := strings.Split(selector, `"`)
			return selector == name || len(parts) > 1 && regexp.MustCompile("^(?:"+parts[1]+")$").MatchString(name)
		})
	}
	names := []string{"app_read_bytes_total", "produce_batches_total", "sarama_incoming_byte_rate_for_broker_total",
		"app_outgoing_byte_rate_for_broker_2", "protocol_requests_rate_12_count", "app_batch_size_mean"}
	for name := range metricsByName {
		names = append(names, name)
	}
	for _, s := range exporterSamples {
		names = append(names, s.name)
	}
	for _, name := range names {
		if !selected(name) {
			t.Errorf("%s is not selected", name)
		}
	}
	for _, name := range []string{"up", "kafka_consumer_fetch_manager_records_lag_max", "kafka_consumer_node_incoming_byte_rate"} {
		if selected(name) {
			t.Errorf("%s is selected", name)
		}
	}
}

func TestOnlyDataConnectionsCount(t *testing.T) {
	const name = "kafka_consumer_incoming_byte_total"
	check(t, "bytes", cluster.Consumer, cluster.Client{BytesInByBroker: map[int32]int64{1: 100, 1001: 7}},
		clientSample(name, 100, "node_id", "node-1"),
		clientSample(name, 10, "node_id", "node-2147483646"),
		clientSample(name, 11, "node_id", `"node-+2"`),
		clientSample(name, 12, "node_id", "node-+1"),
		clientSample(name, 7, "node_id", "node-1001"),
		clientSample(name, 5, "node_id", "node--1"),
		clientSample(name, math.NaN(), "node_id", "node-3"),
		clientSample(name, 145))
}

func TestPlaceholdersAreUnknown(t *testing.T) {
	for _, value := range []float64{math.NaN(), math.Inf(-1), math.Inf(1), -1} {
		check(t, "consumer", cluster.Consumer, cluster.Client{},
			clientSample("kafka_consumer_last_heartbeat_seconds_ago", value),
			clientSample("kafka_consumer_time_between_poll_max", value),
			clientSample("kafka_consumer_fetch_rate", value))
	}
	check(t, "an old client's empty average", cluster.Producer, cluster.Client{}, clientSample("kafka_producer_batch_size_avg", 0))
	check(t, "a poll just now", cluster.Consumer, cluster.Client{LastPoll: cluster.Some(time.Duration(0))},
		clientSample("kafka_consumer_last_poll_seconds_ago", 0))
	check(t, "a hung consumer", cluster.Consumer, cluster.Client{LastPoll: cluster.Some(95 * time.Second)},
		clientSample("kafka_consumer_last_poll_seconds_ago", 95), clientSample("kafka_consumer_time_between_poll_max", math.NaN()))
}

func TestTotalsBesidePerTopicSeries(t *testing.T) {
	const name = "kafka_consumer_fetch_manager_bytes_consumed_total"
	sixty := cluster.Client{RecordBytesIn: cluster.Some[int64](60)}
	a, b := clientSample(name, 20, "topic", "a.a"), clientSample(name, 40, "topic", "b")
	check(t, "with a total", cluster.Consumer, sixty, a, clientSample(name, 60), b)
	check(t, "without", cluster.Consumer, sixty, a, b)
	check(t, "a dotted topic twice", cluster.Consumer, sixty, a, b, clientSample(name, 20, "topic", "a_a"))
	check(t, "a dotted topic's delta twice", cluster.Consumer, sixty, a.delta().at(0), b, clientSample(name, 20, "topic", "a_a").delta().at(1))
}

func TestFetchSizeBesideItsPerTopicSeries(t *testing.T) {
	const name = "kafka_consumer_fetch_manager_fetch_size_avg"
	fifty := cluster.Client{FetchBytesAvg: cluster.Some(50.0)}
	check(t, "with a total", cluster.Consumer, fifty, clientSample(name, 50), clientSample(name, 20, "topic", "a"), clientSample(name, 40, "topic", "b"))
	check(t, "topic in the id", cluster.Consumer, fifty, clientSample(name, 50), newSample(name, 20, "clientid", "c, topic=a"))
	check(t, "one topic, twice", cluster.Consumer, fifty, clientSample(name, 50, "topic", "a.b"), clientSample(name, 50, "topic", "a_b"))
	check(t, "two topics", cluster.Consumer, cluster.Client{}, clientSample(name, 20, "topic", "a"), clientSample(name, 40, "topic", "b"))
}

func TestRequestLatencyBesideItsPerBrokerSeries(t *testing.T) {
	const name = "kafka_producer_request_latency_avg"
	check(t, "the whole", cluster.Producer, cluster.Client{RequestLatencyAvg: cluster.Some(4 * time.Millisecond)}, clientSample(name, 4), clientSample(name, 90, "node_id", "node-2"))
}

func TestOneNameWithSeveralMeanings(t *testing.T) {
	const name = "kafka_producer_batch_size_avg"
	three := cluster.Some(3.0)
	check(t, "Java", cluster.Producer, cluster.Client{BatchBytesAvg: three}, clientSample(name, 3))
	check(t, "Python", cluster.Producer, cluster.Client{Library: cluster.Librdkafka, BatchBytesAvg: cluster.Some(200.0), RecordsPerBatch: three},
		clientSample(name, 3), clientSample("kafka_producer_batch_size_bytes_avg", 200))
	check(t, "a line of Python's alone", cluster.Producer, cluster.Client{RecordsPerBatch: three}, clientSample(name, 3, "type", "producer"))
	check(t, "a tag like Python's", cluster.Producer, cluster.Client{Library: cluster.Java, BatchBytesAvg: three},
		clientSample(name, 3, "type", "producer", "kafka_version", "4.1.0"))
	if got := clients(t, clientSample("kafka_consumer_fetch_manager_records_per_request_avg", 3)); got != nil {
		t.Errorf("a consumer's records per request gave %+v", got)
	}
}

func TestProducerMetrics(t *testing.T) {
	check(t, "OpenTelemetry", cluster.Producer, cluster.Client{
		Library: cluster.Java, BufferUsed: cluster.Some(0.25), BufferWaitRatio: cluster.Some(0.5),
		Retries: cluster.Some[int64](7), Errors: cluster.Some[int64](0), BytesOutByBroker: map[int32]int64{1: 90},
		Splits: cluster.Some[int64](2), RequestLatencyAvg: cluster.Some(4 * time.Millisecond), RecordsPerSecond: cluster.Some(11.0), Topics: []string{"a", "b_c"},
	},
		clientSample("kafka.producer.buffer_available_bytes", 30), clientSample("kafka.producer.buffer_total_bytes", 40),
		clientSample("kafka.producer.bufferpool_wait_ratio", 0.5), clientSample("kafka.producer.record_error_total", 0),
		clientSample("kafka.producer.record_retry_total", 3, "topic", "a"), clientSample("kafka.producer.record_retry_total", 4, "topic", "b"),
		clientSample("kafka.producer.batch_split_total", 2), clientSample("kafka.producer.request_latency_avg", 4),
		clientSample("kafka.producer.record_send_rate", 5, "topic", "b.c"), clientSample("kafka_producer_producer_topic_metrics_record_send_rate", 6, "topic", "a"),
		clientSample("kafka.producer.outgoing_byte_total", 90, "node-id", "node-1"))
}

func TestKprom(t *testing.T) {
	connections := []sample{
		newSample("app_read_bytes_total", 500, "node_id", "1"), newSample("app_read_bytes_total", 9, "node_id", "seed_0"),
		newSample("app_write_bytes_total", 700, "node_id", "1"),
		newSample("app_buffered_fetch_bytes_total", 1), newSample("disk_read_bytes_total", 1, "node_id", "4"),
	}
	consumer := cluster.Client{Role: cluster.Consumer, Library: cluster.FranzGo, BytesInByBroker: map[int32]int64{1: 500}, RecordBytesIn: cluster.Some[int64](900), TopicsRead: []string{"a"}}
	got := clients(t, append(connections, newSample("app_fetch_bytes_total", 900, "node_id", "1", "topic", "a"))...)
	if diff := cmp.Diff([]cluster.Client{consumer}, got); diff != "" {
		t.Errorf("consumer (-want +got):\n%s", diff)
	}

	producer := cluster.Client{
		Role: cluster.Producer, Library: cluster.FranzGo, BytesOutByBroker: map[int32]int64{1: 700}, Topics: []string{"a"},
		BatchBytesAvg: cluster.Some(150.0), RecordsPerBatch: cluster.Some(5.0), CompressionRatio: cluster.Some(0.5),
	}
	for name, value := range map[string]float64{"compressed_bytes": 300, "uncompressed_bytes": 600, "batches": 2, "records": 10} {
		for _, node := range []string{"1", "2"} {
			connections = append(connections, newSample("app_produce_"+name+"_total", value, "node_id", node, "topic", "a"))
		}
	}
	if diff := cmp.Diff([]cluster.Client{producer}, clients(t, connections...)); diff != "" {
		t.Errorf("producer (-want +got):\n%s", diff)
	}
}

const lastPoll = "kafka_consumer_last_poll_seconds_ago"

func TestIdentityAndLocationLabels(t *testing.T) {
	where := cluster.Client{Labels: cluster.Labels{Pod: "p", Namespace: "n", Zone: "z"}}
	for _, names := range [][3]string{
		{"pod", "namespace", "zone"},
		{"kubernetes_pod_name", "kubernetes_namespace", "topology_kubernetes_io_zone"},
		{"k8s.pod.name", "k8s.namespace.name", "cloud.availability_zone"},
	} {
		check(t, names[0], cluster.Consumer, where, clientSample(lastPoll, -1, names[0], "p", names[1], "n", names[2], "z"))
	}
	for _, name := range []string{"topology.k8s.aws/zone-id", "label_topology_k8s_aws_zone_id"} {
		check(t, name, cluster.Consumer, cluster.Client{Labels: cluster.Labels{Zone: "us-east-1a", ZoneID: "use1-az1"}},
			clientSample(lastPoll, -1, "zone", "us-east-1a", name, "use1-az1"))
	}
	check(t, "behind a collector", cluster.Consumer, where,
		clientSample(lastPoll, -1, "exported_namespace", "n", "exported_pod", "p", "namespace", "monitoring", "pod", "otel-0", "zone", "z"))
	check(t, "target_info", cluster.Consumer, where, clientSample(lastPoll, -1, "instance", "i"),
		newSample("target_info", 1, "instance", "i", "k8s_pod_name", "p", "k8s_namespace_name", "n", "cloud_availability_zone", "z"),
		newSample("target_info", 1, "instance", "other", "k8s_pod_name", "q"))

	check(t, "a recipe", cluster.Consumer, cluster.Client{Library: cluster.Sarama, Group: "g", MemberID: "m", Rack: "r"},
		clientSample(lastPoll, -1, "group", "g", "member_id", "m", "rack", "r", "library", "sarama"))
	check(t, "a target's own group and rack", cluster.Consumer, cluster.Client{}, clientSample(lastPoll, -1, "group", "canary", "rack", "r12"))
}

func TestHost(t *testing.T) {
	for instance, want := range map[string]string{
		"10.0.0.1:9404": "10.0.0.1 true", "[::ffff:10.0.0.1]:9404": "10.0.0.1 true", "2001:db8::1": "2001:db8::1 true",
		"app-1:9404": "app-1 false", "0.0.0.0:9404": " false", "app-1/77/1": " false",
	} {
		host, isAddress := reports(t, clientSample(lastPoll, 1, "instance", instance))[0].Host()
		if got := host + " " + strconv.FormatBool(isAddress); got != want {
			t.Errorf("%s gives %q, want %q", instance, got, want)
		}
	}
}

func TestMergingPushes(t *testing.T) {
	const pollMax = "kafka_consumer_time_between_poll_max"
	bytesIn := func(value float64) sample {
		return clientSample("kafka_consumer_incoming_byte_total", value, "node_id", "node-1")
	}
	polled := cluster.Some(time.Second)
	for name, c := range map[string]struct {
		pushes []sample
		want   cluster.Client
	}{
		"deltas add up, without retries or nonsense": {
			[]sample{bytesIn(5).delta().at(0), bytesIn(7).delta().at(10), bytesIn(7).delta().at(10), bytesIn(math.NaN()).delta().at(20), bytesIn(-3).delta().at(30)},
			cluster.Client{BytesInByBroker: map[int32]int64{1: 12}}},
		"a delta that is left out was zero": {
			[]sample{bytesIn(5).delta().at(0), clientSample(lastPoll, 1).at(10)},
			cluster.Client{BytesInByBroker: map[int32]int64{1: 5}, LastPoll: polled}},
		"a total begins again": {
			[]sample{bytesIn(500).at(0), bytesIn(7).at(10)}, cluster.Client{BytesInByBroker: map[int32]int64{1: 7}}},
		"a gauge that is left out is unknown": {
			[]sample{clientSample(pollMax, 1000).at(0), clientSample(lastPoll, 1).at(10)}, cluster.Client{LastPoll: polled}},
		"one collection in two requests": {
			[]sample{clientSample(pollMax, 1000).at(0), clientSample(lastPoll, 1).at(0)}, cluster.Client{LastPoll: polled, PollGapMax: polled}},
		"a push with no times is the whole": {
			[]sample{clientSample(pollMax, 1000, "member_id", "gone"), clientSample(lastPoll, 1)}, cluster.Client{LastPoll: polled}},
		"a late push changes nothing": {
			[]sample{clientSample(lastPoll, 5, "member_id", "first").at(0), clientSample(lastPoll, 1, "member_id", "new").at(20), clientSample(lastPoll, 9, "member_id", "old").at(10)},
			cluster.Client{LastPoll: polled, MemberID: "new"}},
	} {
		held := reports(t, c.pushes[0])[0]
		for _, push := range c.pushes[1:] {
			held = held.Merged(reports(t, push)[0])
		}
		c.want.ID, c.want.Role = "c", cluster.Consumer
		if diff := cmp.Diff(c.want, held.Client()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestLimits(t *testing.T) {
	for label, limit := range map[string]int{"topic": MaxSeriesPerClient, "instance": MaxClients} {
		var reading Reading
		for i := range limit + 1 {
			err := clientSample(lastPoll, 1, label, strconv.Itoa(i)).addTo(&reading)
			if _, refused := errors.AsType[*LimitError](err); refused != (i == limit) {
				t.Fatalf("%s %d of %d: %v", label, i+1, limit, err)
			}
		}
	}
	var reading Reading
	err := errors.Join(newSample(lastPoll, 1).addTo(&reading), clientSample(lastPoll, 1, "pod", strings.Repeat("p", MaxLabelBytes+1)).addTo(&reading))
	if err != nil || len(reading.Reports()) != 0 || len(reading.Skipped()) != 2 {
		t.Errorf("error %v, reports %v, skipped %q", err, reading.Reports(), reading.Skipped())
	}
}

func TestCadence(t *testing.T) {
	var c Cadence
	for _, step := range []struct{ second, period, staleAfter int }{
		{0, 0, 90}, {0, 0, 90}, {20, 20, 60}, {40, 20, 60},
		{640, 20, 60}, // an outage
		{642, 20, 60}, {644, 2, 10},
	} {
		c.Observe(time.Unix(1_800_000_000, 0).Add(time.Duration(step.second) * time.Second))
		if c.Period().Seconds() != float64(step.period) || c.StaleAfter().Seconds() != float64(step.staleAfter) {
			t.Errorf("at %d s the period is %v, and a report is stale after %v", step.second, c.Period(), c.StaleAfter())
		}
	}
}
