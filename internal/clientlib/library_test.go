package clientlib_test

import (
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/clientlib"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

func TestEveryRowIsConsistent(t *testing.T) {
	for _, l := range clientlib.All {
		if l.Name == "" || (l.Session == 0) != (l.Settings.Session == "") {
			t.Errorf("%s lacks its name, or has a session timeout without its setting, or the reverse", l.ID)
		}
		if (l.PollLimit == 0) != (l.Settings.PollLimit == "") {
			t.Errorf("%s has a poll limit without its setting, or the reverse", l.ID)
		}
		if l.HandlerStopsHeartbeats != (l.HeartbeatAdvice != "") {
			t.Errorf("%s has a handler that stops heartbeats and no advice on it, or the reverse", l.ID)
		}
		if clientlib.Of(l.ID) != l {
			t.Errorf("%s has two rows", l.ID)
		}
	}
}

func TestAdviceUsesTheLibrarysSyntax(t *testing.T) {
	wait := clientlib.FetchAtLeast(1, 1500*time.Millisecond)
	for _, c := range []struct {
		library cluster.Library
		change  clientlib.Change
		want    string
	}{
		{cluster.Java, clientlib.PollLimit(time.Minute), "Do.|max.poll.interval.ms=60000"},
		{cluster.Connect, clientlib.PollRecords(20), "Do.|consumer.override.max.poll.records=20"},
		{cluster.Librdkafka, clientlib.DefaultTimeouts(8 * time.Second), "Do.|session.timeout.ms=45000|heartbeat.interval.ms=3000|max.poll.interval.ms=45000"},
		{cluster.Sarama, clientlib.Rack, `Do.|config.RackID = "<the consumer's zone>"`},
		{cluster.FranzGo, wait, "Do.|kgo.FetchMinBytes(1),|kgo.FetchMaxWait(1500 * time.Millisecond),"},
		{cluster.KafkaGo, clientlib.DefaultTimeouts(0), "Do.|SessionTimeout: 45 * time.Second,|HeartbeatInterval: 3 * time.Second,"},
		{cluster.KafkaJS, wait, "Do.|minBytes: 1,|maxWaitTimeInMs: 1500,"},
		{cluster.Aiokafka, clientlib.ResetToEarliest, `Do.|auto_offset_reset="earliest",`},
		{cluster.Flink, clientlib.Rack, `Do. In Flink, that is .setRackIdSupplier(() -> "<the consumer's zone>").`},
		{cluster.Spark, clientlib.Rack, `Do. In Spark, that is .option("kafka.client.rack", "<the consumer's zone>").`},
		{"", clientlib.PollRecords(20), "Do. The client library is not known; in the Java client, that is max.poll.records=20."},
	} {
		advice := clientlib.Of(c.library).Advise("Do.", c.change)
		got := advice.Text
		for _, setting := range advice.Settings {
			got += "|" + clientlib.Line(setting)
		}
		if got != c.want {
			t.Errorf("%q is advised %q, want %q", c.library, got, c.want)
		}
	}
}
