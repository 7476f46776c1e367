package clientmetrics

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

var readOfPartition3 = []cluster.Position{{
	TopicPartition: cluster.TopicPartition{Topic: "a_b", Partition: 3}, Lead: cluster.Some[int64](70), Lag: cluster.Some[int64](30),
}}

func TestEveryExportersPositions(t *testing.T) {
	plain := []string{"client_id", "c", "topic", "a_b", "partition", "3"}
	for exporter, e := range map[string]struct {
		prefix string
		labels []string
	}{
		"JMX":             {"kafka_consumer_consumer_fetch_manager_metrics_records_", plain},
		"Micrometer":      {"kafka_consumer_fetch_manager_records_", plain},
		"Strimzi Connect": {"kafka_consumer_fetch_manager_records_", []string{"clientid", "c, topic=a_b, partition=3"}},
		"Strimzi Bridge":  {"strimzi_bridge_kafka_consumer_records_", []string{"clientId", "c", "topic", "a_b, partition=3"}},
		"OpenTelemetry":   {"kafka.consumer.records_", []string{"client-id", "c", "topic", "a.b", "partition", "3"}},
		"KIP-714":         {"org.apache.kafka.consumer.fetch.manager.records.", []string{"kafka.client.id", "c", "topic", "a.b", "partition", "3"}},
	} {
		got := clients(t, newSample(e.prefix+"lag", 30, e.labels...), newSample(e.prefix+"lead", 70, e.labels...))
		if diff := cmp.Diff(readOfPartition3, got[0].Positions); diff != "" || len(got) != 1 || got[0].ID != "c" {
			t.Errorf("%s gives %+v (-want +got):\n%s", exporter, got, diff)
		}
	}
}

func TestAPartitionHasOnePosition(t *testing.T) {
	const lag, lead = "kafka_consumer_records_lag", "kafka_consumer_records_lead"
	check(t, "positions", cluster.Consumer, cluster.Client{Positions: readOfPartition3},
		clientSample(lag, 30, "topic", "a.b", "partition", "3"),
		clientSample(lead, 70, "topic", "a.b", "partition", "3"),
		clientSample(lag, 31, "topic", "a_b", "partition", "3"),
		clientSample(lead, 69, "topic", "a_b", "partition", "3"),
		clientSample(lag, 5, "topic", "lag-only", "partition", "0"),
		clientSample(lead, 5, "topic", "t", "partition", "-1"),
		clientSample(lead, 5, "topic", "t", "partition", "4294967296"),
		clientSample(lead, 5, "topic", "t"),
		clientSample(lead, 5, "partition", "0"))
}
