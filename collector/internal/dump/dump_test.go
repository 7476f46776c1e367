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
	notes := strings.Join(got.Skipped, " ")
	if err != nil || got.Format != format || len(got.Clients) != 1 || got.Clients[0].ID != "c" || got.Clients[0].BytesInByBroker[1] != 1234 ||
		!strings.Contains(notes, skipped) || skipped == "" && notes != "" {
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
	check(t, string(metricstest.Protobuf(request))+"\n\x7f", otlpProtobuf, "cut short")

	// The damaged objects are another client's, which must not appear.
	other := strings.NewReplacer(`"c"`, `"other"`, "c#", "other#").Replace
	elided := strings.Replace(other(indented), `  "replyq": 0,`, "...", 1)
	list := "[\n" + strings.Replace(other(indented), "1234", "12?4", 1) + ",\n" + indented + "]"
	for dump, want := range map[string]string{
		elided + indented: "line 1: it is damaged or cut short on line 4.",
		indented + strings.TrimSuffix(other(indented), "  }\n}\n"):       "line 12: it is damaged or cut short on line 20.",
		strings.ReplaceAll(list, "\n", "\n  "):                           "line 2: it is damaged or cut short on line 9.",
		"INFO start\nINFO " + other(oneLine)[:60] + "\n INFO " + oneLine: "line 2: it is damaged or cut short on line 2.",
	} {
		want = "Skipped the JSON that begins on " + want
		check(t, dump, librdkafka, want)
		if got, _ := Read(strings.NewReader(dump)); len(got.Skipped) != 1 {
			t.Errorf("%q gave %q, want only %q", dump, got.Skipped, want)
		}
	}
}

func TestJSONCutAnywhereIsSkipped(t *testing.T) {
	for _, whole := range []string{oneLine, strings.TrimSpace(indented)} {
		for end := range len(whole) {
			if got, err := Read(strings.NewReader(whole[:end])); err == nil {
				t.Errorf("%q gave %+v and no error", whole[:end], got)
			}
			if end > strings.Index(whole, `"`) {
				check(t, whole[:end]+"\n"+whole, librdkafka, "begins on line 1:")
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for dump, want := range map[string]string{
		" \r\n":                         "empty",
		"<html>Sign in</html>":          "not Prometheus",
		text + "# caf\xe9":              "line 4 is not valid text",
		`{"name": "package"}`:           "line 1",
		"\n" + indented[:40]:            "the JSON on line 2 cannot be used: it is damaged or cut short on line 4",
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

func TestCapturesOfRealClientsGiveTheirPollGap(t *testing.T) {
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
