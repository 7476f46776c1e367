package clientmetrics

import (
	"strings"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// measure is a quantity that a client reports, under whatever name.
type measure int

const (
	lastHeartbeatSeconds measure = iota
	lastPollSeconds
	pollGapMaxMillis
	pollGapAvgMillis
	fetchesPerSecond
	fetchBytesAvg
	nodeBytesIn
	batchSizeAvg  // bytes in Java, but messages in the Python exporter
	batchBytesAvg // the Python exporter's bytes
	recordsPerRequest
	queueTimeAvgMillis
	compressionRatio
	measures
)

// metric is one row of the table of names.
type metric struct {
	role      cluster.Role
	group     string // Kafka's metric group, without its role and "-metrics"
	attribute string // without "-total", which some exporters strip
	measure   measure
}

var metrics = []metric{
	{cluster.Consumer, "coordinator", "last-heartbeat-seconds-ago", lastHeartbeatSeconds},
	{cluster.Consumer, "", "last-poll-seconds-ago", lastPollSeconds},
	{cluster.Consumer, "", "time-between-poll-max", pollGapMaxMillis},
	{cluster.Consumer, "", "time-between-poll-avg", pollGapAvgMillis},
	{cluster.Consumer, "fetch-manager", "fetch-rate", fetchesPerSecond},
	{cluster.Consumer, "fetch-manager", "fetch-size-avg", fetchBytesAvg},
	{cluster.Consumer, "node", "incoming-byte", nodeBytesIn},
	{cluster.Producer, "", "batch-size-avg", batchSizeAvg},
	{cluster.Producer, "", "records-per-request-avg", recordsPerRequest},
	{cluster.Producer, "", "record-queue-time-avg", queueTimeAvgMillis},
	{cluster.Producer, "", "compression-rate-avg", compressionRatio},

	// Python's prometheus-kafka-metrics, over librdkafka.
	{cluster.Producer, "", "batch-size-bytes-avg", batchBytesAvg},
	{cluster.Producer, "", "queue-latency-avg", queueTimeAvgMillis},
}

// prefixes returns what exporters put before the metric's attribute.
func (m metric) prefixes() []string {
	role := string(m.role) + "_"
	group := ""
	if m.group != "" {
		group = m.group + "_"
	}
	return []string{
		"kafka_" + role + role + group + "metrics_", // long: the JMX exporter's default, Confluent, Strimzi's reporter
		"kafka_" + role + group,                     // short: Micrometer, the rules for Connect
		"kafka_" + role,                             // flat: OpenTelemetry
		"strimzi_bridge_kafka_" + role,
	}
}

var underscored = strings.NewReplacer("-", "_", ".", "_")

var metricsByName = func() map[string]metric {
	byName := map[string]metric{}
	for _, m := range metrics {
		for _, prefix := range m.prefixes() {
			byName[underscored.Replace(prefix+m.attribute)] = m
		}
	}
	return byName
}()

func lookUp(name string) (metric, bool) {
	m, ok := metricsByName[strings.TrimSuffix(underscored.Replace(name), "_total")]
	return m, ok
}

// Wanted reports whether a metric of that name is understood, so that a parser
// can skip the others unread.
func Wanted(name string) bool {
	_, ok := lookUp(name)
	return ok
}
