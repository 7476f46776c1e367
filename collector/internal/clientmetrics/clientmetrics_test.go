package clientmetrics

import (
	"math"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

type sample struct {
	name   string
	value  float64
	labels []Label
}

// of makes a sample of client "c", with further labels as names and values.
func of(name string, value float64, more ...string) sample {
	s := sample{name, value, []Label{{"client_id", "c"}}}
	for i := 0; i < len(more); i += 2 {
		s.labels = append(s.labels, Label{more[i], more[i+1]})
	}
	return s
}

func check(t *testing.T, what string, role cluster.Role, want cluster.Client, samples ...sample) {
	t.Helper()
	var reading Reading
	for _, s := range samples {
		reading.Add(s.name, s.labels, s.value)
	}
	want.ID, want.Role = "c", role
	if diff := cmp.Diff([]cluster.Client{want}, reading.Clients()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestEveryExportersSpelling(t *testing.T) {
	for exporter, s := range map[string]sample{
		"JMX 0.x":        of("kafka_consumer_consumer_node_metrics_incoming_byte_total", 9, "node_id", "node-2"),
		"JMX 1.x":        of("kafka_consumer_consumer_node_metrics_incoming_byte", 9, "node_id", `"node-+2"`),
		"Micrometer":     of("kafka_consumer_node_incoming_byte_total", 9, "node_id", "node-2"),
		"Connect rules":  {"kafka_consumer_node_incoming_byte", 9, []Label{{"clientId", "c"}, {"nodeId", "node-2"}}},
		"Strimzi":        {"kafka_consumer_node_incoming_byte_total", 9, []Label{{"clientid", `"c"`}, {"nodeid", "node-2"}}},
		"Strimzi Bridge": {"strimzi_bridge_kafka_consumer_incoming_byte_total", 9, []Label{{"clientId", "c, node-id=node-2"}}},
		"OpenTelemetry":  {"kafka.consumer.incoming_byte_total", 9, []Label{{"client-id", "c"}, {"node-id", "node-2"}}},
	} {
		check(t, exporter, cluster.Consumer, cluster.Client{BytesInByBroker: map[int32]int64{2: 9}}, s)
	}
}

func TestConnectionsAreAddedToTheirBroker(t *testing.T) {
	const name = "kafka_consumer_incoming_byte_total"
	check(t, "bytes", cluster.Consumer, cluster.Client{BytesInByBroker: map[int32]int64{1: 110, 1001: 7}},
		of(name, 100, "node_id", "node-1"),
		of(name, 10, "node_id", "node-2147483646"),
		of(name, 7, "node_id", "node-1001"),
		of(name, 5, "node_id", "node--1"),
		of(name, math.NaN(), "node_id", "node-3"),
		of(name, 122))
}

func TestPlaceholdersAreUnknown(t *testing.T) {
	for _, value := range []float64{math.NaN(), math.Inf(-1), math.Inf(1), -1} {
		check(t, "consumer", cluster.Consumer, cluster.Client{},
			of("kafka_consumer_last_heartbeat_seconds_ago", value),
			of("kafka_consumer_time_between_poll_max", value),
			of("kafka_consumer_fetch_rate", value))
	}
	check(t, "an old client's empty average", cluster.Producer, cluster.Client{}, of("kafka_producer_batch_size_avg", 0))
	check(t, "a poll just now", cluster.Consumer, cluster.Client{LastPoll: cluster.Some(time.Duration(0))},
		of("kafka_consumer_last_poll_seconds_ago", 0))
}

func TestFetchSizeBesideItsPerTopicSeries(t *testing.T) {
	const name = "kafka_consumer_fetch_manager_fetch_size_avg"
	fifty := cluster.Client{FetchBytesAvg: cluster.Some(50.0)}
	check(t, "with a total", cluster.Consumer, fifty, of(name, 50), of(name, 20, "topic", "a"), of(name, 40, "topic", "b"))
	check(t, "topic in the id", cluster.Consumer, fifty, of(name, 50), sample{name, 20, []Label{{"clientid", "c, topic=a"}}})
	check(t, "one topic, twice", cluster.Consumer, fifty, of(name, 50, "topic", "a.b"), of(name, 50, "topic", "a_b"))
	check(t, "two topics", cluster.Consumer, cluster.Client{}, of(name, 20, "topic", "a"), of(name, 40, "topic", "b"))
}

func TestPythonExportersBatchSizeIsNotBytes(t *testing.T) {
	messages := of("kafka_producer_batch_size_avg", 3)
	check(t, "busy", cluster.Producer, cluster.Client{BatchBytesAvg: cluster.Some(200.0)}, of("kafka_producer_batch_size_bytes_avg", 200), messages)
	check(t, "no bytes yet", cluster.Producer, cluster.Client{}, messages, of("kafka_producer_batch_size_bytes_avg", 0))
}
