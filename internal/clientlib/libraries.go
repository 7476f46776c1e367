package clientlib

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Java's defaults, which several other libraries share.
const (
	DefaultPollLimit   = 5 * time.Minute
	DefaultSession     = 45 * time.Second
	DefaultHeartbeat   = 3 * time.Second
	AutoCommitInterval = 5 * time.Second
)

// All lists the libraries that Rackpulse recognises.
var All = []*Library{
	&java,
	{
		ID: cluster.Librdkafka, Name: "librdkafka",
		Session: DefaultSession, PollLimit: DefaultPollLimit, SendsPollLimit: true,
		CommitInterval: AutoCommitInterval, BackgroundCommitInterval: AutoCommitInterval,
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
		ID: cluster.Sarama, Name: "Sarama",
		Session: 10 * time.Second, CommitInterval: time.Second, BackgroundCommitInterval: time.Second,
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
		ID: cluster.FranzGo, Name: "franz-go",
		Session: DefaultSession, CommitInterval: AutoCommitInterval, BackgroundCommitInterval: AutoCommitInterval,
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
	{
		ID: cluster.KafkaGo, Name: "kafka-go",
		Session:  30 * time.Second,
		syntax:   goFields,
		Settings: SettingNames{Session: "SessionTimeout", Heartbeat: "HeartbeatInterval"},
	},
	{
		ID: cluster.KafkaJS, Name: "KafkaJS",
		Session: 30 * time.Second, HandlerStopsHeartbeats: true,
		syntax: jsFields,
		Settings: SettingNames{
			Session: "sessionTimeout", Heartbeat: "heartbeatInterval",
			FetchMin: "minBytes", FetchWait: "maxWaitTimeInMs", PartitionFetch: "maxBytesPerPartition", FetchMax: "maxBytes",
			Rack: "rackId", ResetToEarliest: Setting("fromBeginning", true),
		},
	},
	{
		ID: cluster.KafkaPython, Name: "kafka-python",
		Session: DefaultSession, PollLimit: DefaultPollLimit, SendsPollLimit: true, PollRecordsDefault: 500,
		CommitInterval: AutoCommitInterval, CommitsInPoll: true,
		syntax: keywords, Settings: pythonSettings,
	},
	{
		ID: cluster.Aiokafka, Name: "aiokafka",
		Session: 10 * time.Second, PollLimit: DefaultPollLimit, HandlerStopsHeartbeats: true,
		CommitInterval: AutoCommitInterval, BackgroundCommitInterval: AutoCommitInterval,
		syntax: keywords, Settings: pythonSettings,
	},
	{
		ID: cluster.Streams, Name: "Kafka Streams", OnJava: true,
		Session: DefaultSession, PollLimit: DefaultPollLimit, SendsPollLimit: true, PollRecordsDefault: 1000,
		CommitInterval: 30 * time.Second, CommitsInPoll: true,
		syntax: properties, Settings: memberSettings("consumer."),
	},
	{
		ID: cluster.Connect, Name: "Kafka Connect", OnJava: true,
		Session: DefaultSession, PollLimit: DefaultPollLimit, SendsPollLimit: true, PollRecordsDefault: 500,
		CommitInterval: time.Minute, CommitsInPoll: true,
		syntax: properties, Settings: memberSettings("consumer.override."),
	},
	{ID: cluster.Flink, Name: "Flink", OnJava: true, PollRecordsDefault: 500, syntax: properties, Settings: fetchSettings("")},
	{ID: cluster.Spark, Name: "Spark", OnJava: true, PollRecordsDefault: 500, syntax: properties, Settings: fetchSettings("kafka.")},
}

var pythonSettings = SettingNames{
	Session: "session_timeout_ms", Heartbeat: "heartbeat_interval_ms", PollLimit: "max_poll_interval_ms", PollRecords: "max_poll_records",
	FetchMin: "fetch_min_bytes", FetchWait: "fetch_max_wait_ms", PartitionFetch: "max_partition_fetch_bytes", FetchMax: "fetch_max_bytes",
	InstanceID: "group_instance_id", Rack: "client_rack", ResetToEarliest: Setting("auto_offset_reset", `"earliest"`),
}

// fetchSettings names Java's fetch settings under a framework's prefix.
func fetchSettings(prefix string) SettingNames {
	j := &java.Settings
	return SettingNames{
		FetchMin: prefix + j.FetchMin, FetchWait: prefix + j.FetchWait, PartitionFetch: prefix + j.PartitionFetch, FetchMax: prefix + j.FetchMax,
		Rack: prefix + j.Rack,
	}
}

// memberSettings adds the settings of a framework that joins a group.
func memberSettings(prefix string) SettingNames {
	j, names := &java.Settings, fetchSettings(prefix)
	names.Session, names.Heartbeat = prefix+j.Session, prefix+j.Heartbeat
	names.PollLimit, names.PollRecords = prefix+j.PollLimit, prefix+j.PollRecords
	return names
}

var java = Library{
	ID: cluster.Java, Name: "Java",
	Session: DefaultSession, PollLimit: DefaultPollLimit, SendsPollLimit: true, PollRecordsDefault: 500,
	CommitInterval: AutoCommitInterval, CommitsInPoll: true,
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

// unidentified has no library's defaults.
var unidentified = Library{Settings: java.Settings, syntax: java.syntax}
