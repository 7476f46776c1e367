package clientlib

import (
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Defaults that Java, librdkafka and franz-go share.
const (
	DefaultSession     = 45 * time.Second
	DefaultHeartbeat   = 3 * time.Second
	AutoCommitInterval = 5 * time.Second
)

// All lists the libraries that Rackpulse recognises.
var All = []*Library{
	&java,
	{
		ID: cluster.Librdkafka, Name: "librdkafka", isDefaultID: hasPrefix("rdkafka"),
		Session: DefaultSession, PollLimit: 5 * time.Minute, BackgroundCommitInterval: AutoCommitInterval,
		syntax: properties,
		Settings: SettingNames{
			Session: "session.timeout.ms", Heartbeat: "heartbeat.interval.ms", PollLimit: "max.poll.interval.ms",
			FetchMin: "fetch.min.bytes", FetchWait: "fetch.wait.max.ms", PartitionFetch: "max.partition.fetch.bytes", FetchMax: "fetch.max.bytes",
			InstanceID: "group.instance.id", Rack: "client.rack",
			Cooperative:      insight.Setting{Name: "partition.assignment.strategy", Value: "cooperative-sticky"},
			ConsumerProtocol: java.Settings.ConsumerProtocol,
			ResetToEarliest:  java.Settings.ResetToEarliest,
		},
		producer: producerSettings{
			linger: "linger.ms", batchBytes: "batch.size", codec: "compression.type", codecs: java.producer.codecs,
			// Its limit in bytes is 1 GiB by default, so the count is usually reached first.
			buffer: bufferInRecords("queue.buffering.max.messages"), idempotence: java.producer.idempotence,
		},
	},
	{
		ID: cluster.Sarama, Name: "Sarama", isDefaultID: hasPrefix("sarama"),
		Session: 10 * time.Second, BackgroundCommitInterval: time.Second,
		syntax: goFields,
		Settings: SettingNames{
			Session: "Consumer.Group.Session.Timeout", Heartbeat: "Consumer.Group.Heartbeat.Interval",
			FetchMin: "Consumer.Fetch.Min", FetchWait: "Consumer.MaxWaitTime", PartitionFetch: "Consumer.Fetch.Default", FetchMax: "Consumer.Fetch.MaxBytes",
			InstanceID: "Consumer.Group.InstanceId", Rack: "RackID",
			Cooperative: insight.Setting{
				Name:  "Consumer.Group.Rebalance.GroupStrategies",
				Value: "[]sarama.BalanceStrategy{sarama.NewBalanceStrategyCooperativeSticky(), sarama.NewBalanceStrategyRange()}",
			},
			ResetToEarliest: insight.Setting{Name: "Consumer.Offsets.Initial", Value: "sarama.OffsetOldest"},
		},
		producer: producerSettings{
			linger: "Producer.Flush.Frequency", batchBytes: "Producer.Flush.Bytes", batchBytesNeedLinger: true, codec: "Producer.Compression",
			codecs: [...]string{"sarama.CompressionNone", "sarama.CompressionGZIP", "sarama.CompressionSnappy", "sarama.CompressionLZ4", "sarama.CompressionZSTD"},
			buffer: func(int64) insight.Setting { return Setting("ChannelBufferSize", 4096) },
			idempotence: []insight.Setting{
				Setting("Producer.Idempotent", true), Setting("Producer.RequiredAcks", "sarama.WaitForAll"), Setting("Net.MaxOpenRequests", 1),
			},
		},
	},
	{
		ID: cluster.FranzGo, Name: "franz-go", isDefaultID: func(clientID, _ string) bool { return clientID == "kgo" },
		Session: DefaultSession, BackgroundCommitInterval: AutoCommitInterval,
		syntax: goOptions,
		Settings: SettingNames{
			Session: "kgo.SessionTimeout", Heartbeat: "kgo.HeartbeatInterval",
			FetchMin: "kgo.FetchMinBytes", FetchWait: "kgo.FetchMaxWait", PartitionFetch: "kgo.FetchMaxPartitionBytes", FetchMax: "kgo.FetchMaxBytes",
			InstanceID: "kgo.InstanceID", Rack: "kgo.Rack",
			Cooperative:     insight.Setting{Name: "kgo.Balancers", Value: "kgo.CooperativeStickyBalancer()"},
			ResetToEarliest: insight.Setting{Name: "kgo.ConsumeResetOffset", Value: "kgo.NewOffset().AtStart()"},
		},
		producer: producerSettings{
			linger: "kgo.ProducerLinger", batchBytes: "kgo.ProducerBatchMaxBytes", codec: "kgo.ProducerBatchCompression",
			codecs: [...]string{"kgo.NoCompression()", "kgo.GzipCompression()", "kgo.SnappyCompression()", "kgo.Lz4Compression()", "kgo.ZstdCompression()"},
			buffer: bufferInRecords("kgo.MaxBufferedRecords"), idempotence: []insight.Setting{Setting("kgo.RequiredAcks", "kgo.AllISRAcks()")},
			comments: map[string]string{
				"kgo.ProducerBatchMaxBytes": " // also the limit for one record",
				"kgo.RequiredAcks":          " // and remove kgo.DisableIdempotentWrite()",
			},
		},
	},
}

var java = Library{
	ID: cluster.Java, Name: "Java", isDefaultID: isJavaDefaultID,
	Session: DefaultSession, PollLimit: 5 * time.Minute, CommitsInPoll: true,
	syntax: properties,
	Settings: SettingNames{
		Session: "session.timeout.ms", Heartbeat: "heartbeat.interval.ms", PollLimit: "max.poll.interval.ms", PollRecords: "max.poll.records",
		FetchMin: "fetch.min.bytes", FetchWait: "fetch.max.wait.ms", PartitionFetch: "max.partition.fetch.bytes", FetchMax: "fetch.max.bytes",
		InstanceID: "group.instance.id", Rack: "client.rack",
		Cooperative:      insight.Setting{Name: "partition.assignment.strategy", Value: "org.apache.kafka.clients.consumer.CooperativeStickyAssignor"},
		ConsumerProtocol: insight.Setting{Name: "group.protocol", Value: "consumer"},
		ResetToEarliest:  insight.Setting{Name: "auto.offset.reset", Value: "earliest"},
	},
	producer: producerSettings{
		linger: "linger.ms", batchBytes: "batch.size", codec: "compression.type", codecs: [...]string{"none", "gzip", "snappy", "lz4", "zstd"},
		buffer: func(bytes int64) insight.Setting { return Setting("buffer.memory", bytes) },
		idempotence: []insight.Setting{
			Setting("enable.idempotence", true), Setting("acks", "all"), Setting("max.in.flight.requests.per.connection", 5),
		},
	},
}

// unidentified has Java's defaults and setting names, which Kafka's own docs use.
var unidentified = Library{Session: java.Session, PollLimit: java.PollLimit, Settings: java.Settings, syntax: java.syntax}

func hasPrefix(prefix string) func(clientID, instanceID string) bool {
	return func(clientID, _ string) bool { return strings.HasPrefix(clientID, prefix) }
}

// isJavaDefaultID matches consumer-<group>-<n>, consumer-<group>-<instance id>, and
// consumer-<n> from old clients.
func isJavaDefaultID(clientID, instanceID string) bool {
	stem := strings.TrimRight(clientID, "0123456789")
	numbered := stem != clientID && strings.HasSuffix(stem, "-")
	return strings.HasPrefix(clientID, "consumer-") && (numbered || instanceID != "" && strings.HasSuffix(clientID, instanceID))
}
