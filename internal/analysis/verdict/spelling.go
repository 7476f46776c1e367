package verdict

import (
	"fmt"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/membership"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// spelling is how one client library names its settings. What it lacks is empty.
type spelling struct {
	session, heartbeat, pollLimit, pollRecords    string
	fetchMin, fetchWait, partitionFetch, fetchMax string
	instance                                      string
	cooperative, nextGen, earliest                insight.Setting
	goDurations                                   bool
}

var java = spelling{
	session: "session.timeout.ms", heartbeat: "heartbeat.interval.ms",
	pollLimit: "max.poll.interval.ms", pollRecords: "max.poll.records",
	fetchMin: "fetch.min.bytes", fetchWait: "fetch.max.wait.ms",
	partitionFetch: "max.partition.fetch.bytes", fetchMax: "fetch.max.bytes",
	instance:    "group.instance.id",
	cooperative: insight.Setting{Name: "partition.assignment.strategy", Value: "org.apache.kafka.clients.consumer.CooperativeStickyAssignor"},
	nextGen:     insight.Setting{Name: "group.protocol", Value: "consumer"},
	earliest:    insight.Setting{Name: "auto.offset.reset", Value: "earliest"},
}

var spellings = map[cluster.Library]spelling{
	cluster.Librdkafka: {
		session: java.session, heartbeat: java.heartbeat, pollLimit: java.pollLimit,
		fetchMin: java.fetchMin, fetchWait: "fetch.wait.max.ms",
		partitionFetch: java.partitionFetch, fetchMax: java.fetchMax,
		instance:    java.instance,
		cooperative: insight.Setting{Name: "partition.assignment.strategy", Value: "cooperative-sticky"},
		nextGen:     java.nextGen,
		earliest:    java.earliest,
	},
	cluster.Sarama: {
		session: "Consumer.Group.Session.Timeout", heartbeat: "Consumer.Group.Heartbeat.Interval",
		fetchMin: "Consumer.Fetch.Min", fetchWait: "Consumer.MaxWaitTime",
		partitionFetch: "Consumer.Fetch.Default", fetchMax: "Consumer.Fetch.MaxBytes",
		instance: "Consumer.Group.InstanceId",
		cooperative: insight.Setting{
			Name:  "Consumer.Group.Rebalance.GroupStrategies",
			Value: "[]sarama.BalanceStrategy{sarama.NewBalanceStrategyCooperativeSticky(), sarama.NewBalanceStrategyRange()}",
		},
		earliest:    insight.Setting{Name: "Consumer.Offsets.Initial", Value: "sarama.OffsetOldest"},
		goDurations: true,
	},
	cluster.FranzGo: {
		session: "kgo.SessionTimeout", heartbeat: "kgo.HeartbeatInterval",
		fetchMin: "kgo.FetchMinBytes", fetchWait: "kgo.FetchMaxWait",
		partitionFetch: "kgo.FetchMaxPartitionBytes", fetchMax: "kgo.FetchMaxBytes",
		instance:    "kgo.InstanceID",
		cooperative: insight.Setting{Name: "kgo.Balancers", Value: "kgo.CooperativeStickyBalancer()"},
		earliest:    insight.Setting{Name: "kgo.ConsumeResetOffset", Value: "kgo.NewOffset().AtStart()"},
		goDurations: true,
	},
}

// spellingOf falls back on Java's names, which Kafka's own docs use, less the one
// that an unidentified client may well lack. m may be nil.
func spellingOf(m *membership.Member) spelling {
	if m == nil || m.Library == cluster.Java {
		return java
	}
	if s, known := spellings[m.Library]; known {
		return s
	}
	s := java
	if !m.AutoCommits {
		s.pollRecords = ""
	}
	return s
}

func (s *spelling) duration(name string, d time.Duration) insight.Setting {
	switch {
	case !s.goDurations:
		return insight.Setting{Name: name, Value: fmt.Sprint(d.Milliseconds())}
	case d%time.Second == 0:
		return insight.Setting{Name: name, Value: fmt.Sprintf("%d * time.Second", d/time.Second)}
	}
	return insight.Setting{Name: name, Value: fmt.Sprintf("%d * time.Millisecond", d.Milliseconds())}
}
