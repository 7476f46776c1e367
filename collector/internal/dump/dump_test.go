package dump

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/rackpulse/rackpulse/collector/internal/clientmetrics/metricstest"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// Each of these says that client "c" has read 1234 bytes from broker 1.
const (
	text     = "# TYPE up gauge\nup 1\nkafka_consumer_node_incoming_byte_total{client_id=\"c\",node_id=\"node-1\"} 1234\n"
	oneLine  = `{"name": "c#consumer-1", "type": "consumer", "brokers": {"a/1": {"nodeid": 1, "rxbytes": 1234, "tx": 1}, "b/2": {"nodeid": -1, "name": "}\""}}}`
	indented = `{
  "client_id": "c",
  "type": "consumer",
  "replyq": 0,
  "brokers": {
    "a/1": {
      "nodeid": 1,
      "rxbytes": 1234
    }
  }
}
`
)

var request = metricstest.Request(nil, metricstest.Delta("kafka.consumer.incoming_byte_total", time.Unix(1, 0), 1234, "client-id", "c", "node-id", "node-1"))

func check(t *testing.T, dump, format, skipped string) {
	t.Helper()
	got, err := Read(strings.NewReader(dump))
	said := strings.Join(got.Skipped, " ")
	if err != nil || got.Format != format || len(got.Clients) != 1 || got.Clients[0].ID != "c" || got.Clients[0].BytesInByBroker[1] != 1234 ||
		!strings.Contains(said, skipped) || skipped == "" && said != "" {
		t.Errorf("%q gave %+v and error %v, want %s with %q", dump, got, err, format, skipped)
	}
}

func TestFormatsAsPeopleSaveThem(t *testing.T) {
	for clean, format := range map[string]string{
		text: prometheusText, text + "# EOF\n": openMetrics, oneLine: librdkafka, indented: librdkafka, protojson.Format(request): otlpJSON,
	} {
		windows := strings.ReplaceAll(clean, "\n", "\r\n")
		little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
		big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)
		var zipped bytes.Buffer
		w := gzip.NewWriter(&zipped)
		fmt.Fprint(w, clean)
		w.Close()
		for _, dump := range []string{clean, "\n\n" + clean, "\uFEFF" + windows, little, big, zipped.String()} {
			check(t, dump, format, "")
		}
	}
	check(t, string(metricstest.Protobuf(request)), otlpProtobuf, "")
}

func TestDamagedDumps(t *testing.T) {
	check(t, "er_id=\"c\"} 3\n"+text, prometheusText, "line 1:")
	check(t, text+"kafka_consumer_last_poll_seconds_ago{cli", prometheusText, "line 4:")
	check(t, text+`{"name": "a log line"}`, prometheusText, "line 4:")
	check(t, "12:00 INFO stats "+strings.Replace(oneLine, "1234", "7", 1)+"\n12:01 INFO stats "+oneLine, librdkafka, "")
	check(t, "["+oneLine+",\n"+oneLine+"]", librdkafka, "")
	check(t, "{\"name\" oops\n"+oneLine, librdkafka, "line 1")
	check(t, strings.Replace(indented, `"replyq": 0,`, "...", 1), librdkafka, "Skipped line 4:")
	check(t, strings.TrimSuffix(indented, "  }\n}\n"), librdkafka, "breaks off on line 9")
	check(t, string(metricstest.Protobuf(request))+"\n\x7f", otlpProtobuf, "cut short")
}

func TestJSONCutAnywhereGivesNoWrongFigure(t *testing.T) {
	for _, whole := range []string{oneLine, strings.TrimSpace(indented)} {
		known := 0
		for end := range len(whole) {
			got, err := Read(strings.NewReader(whole[:end]))
			if err == nil && len(got.Skipped) == 0 {
				t.Errorf("%q passed for whole", whole[:end])
			}
			for _, c := range got.Clients {
				if known += len(c.BytesInByBroker); c.BytesInByBroker != nil && c.BytesInByBroker[1] != 1234 {
					t.Errorf("%q gave %v", whole[:end], c.BytesInByBroker)
				}
			}
		}
		if known == 0 {
			t.Errorf("no part of %q gave the figure", whole)
		}
	}
}

func TestRefusals(t *testing.T) {
	for dump, want := range map[string]string{
		" \r\n":                         "empty",
		"<html>Sign in</html>":          "not Prometheus",
		text + "# caf\xe9":              "line 4 is not valid text",
		`{"name": "package"}`:           "line 1",
		`"rxbytes": 1}}`:                "lacks its beginning",
		strings.Repeat("#", maxBytes+1): "32 MiB",
	} {
		if _, err := Read(strings.NewReader(dump)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.30q gave %v, want %q", dump, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{text, oneLine, indented, protojson.Format(request), string(metricstest.Protobuf(request))} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, dump string) {
		got, err := Read(strings.NewReader(dump))
		if (err == nil) == (got.Format == "") {
			t.Errorf("format %q with error %v", got.Format, err)
		}
		metricstest.CheckSane(t, got.Clients)
	})
}

func TestRealClientsShowTheGapThatTheyTimedThemselves(t *testing.T) {
	for file, want := range map[string]struct {
		id, group string
		library   cluster.Library
		gap       float64
	}{
		"micrometer.prom":        {"micrometer-a", "", cluster.Java, 10.019},
		"federate.prom":          {"micrometer-a", "", cluster.Java, 10.019},
		"opentelemetry-agent.pb": {"otel-a", "", cluster.Java, 10.295},
		"plugin-classic.pb":      {"sub-classic-a", "sub-classic", cluster.Java, 10.030},
		"python-recipe.json":     {"python-a", "python", cluster.Librdkafka, 10.017},
		"sarama-recipe.prom":     {"sarama-a", "sarama", cluster.Sarama, 10.003},
	} {
		got, err := Read(bytes.NewReader(metricstest.Capture(file)))
		if err != nil || len(got.Clients) == 0 || got.Skipped != nil {
			t.Fatalf("%s gave %+v and error %v", file, got, err)
		}
		c := got.Clients[0]
		if c.ID != want.id || c.Group != want.group || c.Library != want.library || math.Abs(c.PollGapMax.Value.Seconds()-want.gap) > 0.02 {
			t.Errorf("%s gave %+v, want %+v", file, c, want)
		}
		if named := c.Rack == "az-2" && strings.HasPrefix(c.MemberID, c.ID+"-"); named != (want.group != "") {
			t.Errorf("%s gave rack %q and member %q", file, c.Rack, c.MemberID)
		}
	}
}
