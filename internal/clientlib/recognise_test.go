package clientlib_test

import (
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/clientlib"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

func TestDefaultClientIDs(t *testing.T) {
	for clientID, want := range map[string]cluster.Library{
		"consumer-billing-1": cluster.Java, "consumer-billing-pod-a": cluster.Java,
		"rdkafka": cluster.Librdkafka, "sarama": cluster.Sarama, "kgo": cluster.FranzGo, "kafkajs": cluster.KafkaJS,
		"kafka-python-2.0.2": cluster.KafkaPython, "aiokafka-0.15.0": cluster.Aiokafka,
		"app@pod-a (github.com/segmentio/kafka-go)": cluster.KafkaGo,
		"billing-0b1f-StreamThread-2-consumer":      cluster.Streams, "connector-consumer-s3-sink-0": cluster.Connect,
		"billing-enumerator-consumer": cluster.Flink, "consumer-spark-kafka-source-5e-executor-3": cluster.Spark,
		"consumer-billing": "", "consumer-7": "", "consumer-orders-1": "", "billing-0": "", "kgo-tool": "", "kafka-python-worker": "", "aiokafka-1": "", "": "",
	} {
		if got := clientlib.Recognise(&clientlib.Traits{Group: "billing", ClientID: clientID, InstanceID: "pod-a"}).ID; got != want {
			t.Errorf("%q is taken for %q, want %q", clientID, got, want)
		}
	}
}

func TestClientsWithTheirOwnID(t *testing.T) {
	classic := func(version int16, assignor string, session, rebalance int, repeats bool) clientlib.Traits {
		return clientlib.Traits{
			GroupType: cluster.ClassicGroup, SubscriptionVersion: cluster.Some(version), Assignor: assignor,
			Session: time.Duration(session) * time.Second, Rebalance: time.Duration(rebalance) * time.Second, RepeatsOffsets: repeats,
		}
	}
	for name, c := range map[string]struct {
		traits clientlib.Traits
		want   cluster.Library
	}{
		"kafkajs's assignor":                 {classic(0, "RoundRobinAssigner", 30, 60, false), cluster.KafkaJS},
		"kafkajs under an id like Java's":    {clientlib.Traits{Group: "a", ClientID: "consumer-a-1", Assignor: "RoundRobinAssigner"}, cluster.KafkaJS},
		"Streams, with Java's metrics":       {clientlib.Traits{Assignor: "stream", Reported: cluster.Java}, cluster.Streams},
		"the streams protocol":               {clientlib.Traits{GroupType: cluster.StreamsGroup}, cluster.Streams},
		"Java repeats offsets":               {classic(3, "range", 45, 300, true), cluster.Java},
		"Java repeats offsets under KIP-848": {clientlib.Traits{GroupType: cluster.ConsumerGroup, RepeatsOffsets: true}, cluster.Java},
		"Java or librdkafka":                 {classic(3, "range", 45, 300, false), ""},
		"Java or franz-go":                   {classic(3, "cooperative-sticky", 45, 60, false), ""},
		"old Java or old kafka-python":       {classic(0, "range", 10, 300, true), ""},
		"kafka-python's defaults":            {classic(0, "range", 45, 300, true), cluster.KafkaPython},
		"aiokafka's defaults":                {classic(0, "roundrobin", 10, 10, true), cluster.Aiokafka},
		"kafka-go's defaults":                {classic(1, "range", 30, 30, false), cluster.KafkaGo},
		"old Java with kafka-go's timeouts":  {classic(1, "range", 30, 30, true), ""},
	} {
		if got := clientlib.Recognise(&c.traits).ID; got != c.want {
			t.Errorf("%s: taken for %q, want %q", name, got, c.want)
		}
	}
}
