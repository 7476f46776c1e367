package promtext

import (
	"bytes"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

func TestParsesARealScrape(t *testing.T) {
	clean, err := os.ReadFile("testdata/jmx-exporter.prom")
	if err != nil {
		t.Fatal(err)
	}
	want := []cluster.Client{{
		ID: "checkout", Role: cluster.Producer,
		BatchBytesAvg:     cluster.Some(6977.781333333333),
		RecordsPerRequest: cluster.Some(17.0),
		QueueTimeAvg:      cluster.Some(500674666 * time.Nanosecond),
		CompressionRatio:  cluster.Some(0.9927919232050578),
	}, {
		ID: "search-1", Role: cluster.Consumer,
		LastHeartbeat:    cluster.Some(time.Second),
		LastPoll:         cluster.Some(6 * time.Second),
		PollGapMax:       cluster.Some(20095 * time.Millisecond),
		PollGapAvg:       cluster.Some(20093750 * time.Microsecond),
		FetchesPerSecond: cluster.Some(0.021605271686291457),
		FetchBytesAvg:    cluster.Some(480723.0),
		BytesInByBroker:  map[int32]int64{1: 648705 + 2385, 2: 1472293, 3: 922224},
	}}
	for name, page := range map[string][]byte{
		"clean":            clean,
		"BOM and CRLF":     append([]byte("\uFEFF"), bytes.ReplaceAll(clean, []byte("\n"), []byte("\r\n"))...),
		"no final newline": bytes.TrimSpace(clean),
	} {
		got, malformed, err := parseText(bytes.NewReader(page))
		if diff := cmp.Diff(want, got); diff != "" || malformed != 0 || err != nil {
			t.Errorf("%s: %d malformed, error %v (-want +got):\n%s", name, malformed, err, diff)
		}
	}
}

func TestBadLineCostsOnlyItself(t *testing.T) {
	got, malformed, err := parseText(strings.NewReader(`
kafka_consumer_last_poll_seconds_ago{client_id="a",} 1.0E1
kafka_consumer_last_poll_seconds_ago{client_id="cut
<html> not a metric
{"kafka.consumer.last_poll_seconds_ago","client-id"="b"} 10 1700000000000
`))
	ten := cluster.Some(10 * time.Second)
	want := []cluster.Client{{ID: "a", Role: cluster.Consumer, LastPoll: ten}, {ID: "b", Role: cluster.Consumer, LastPoll: ten}}
	if diff := cmp.Diff(want, got); diff != "" || malformed != 1 || err != nil {
		t.Errorf("%d malformed, error %v (-want +got):\n%s", malformed, err, diff)
	}
}

func FuzzParseText(f *testing.F) {
	f.Add(`kafka_consumer_last_poll_seconds_ago{client_id="a"} 1e300`)
	f.Add(`{"kafka.consumer.incoming_byte_total",clientId="c, node-id=node-+1"} 9`)
	f.Fuzz(func(t *testing.T, page string) {
		clients, _, _ := parseText(strings.NewReader(page))
		for _, c := range clients {
			if c.LastPoll.Value < 0 || c.PollGapMax.Value < 0 || c.BatchBytesAvg.Value < 0 {
				t.Errorf("negative figure in %+v", c)
			}
		}
	})
}
