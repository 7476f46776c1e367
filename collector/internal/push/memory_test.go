package push

import (
	"bytes"
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/rackpulse/rackpulse/collector/internal/otlp"
	"github.com/rackpulse/rackpulse/internal/testkit"
)

const knownMetric = "kafka.consumer.last_poll_seconds_ago"

func liveBytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the first only ages the pools
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func allocatedBy(f func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

func field(number protowire.Number, parts ...string) string {
	return string(protowire.AppendString(protowire.AppendTag(nil, number, protowire.BytesType), strings.Join(parts, "")))
}

func numbered(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func TestSmallBodiesThatUnpackToMuchAreRefusedWithoutBeingDecoded(t *testing.T) {
	const points = 999_000
	for _, c := range []struct{ path, mediaType, content, limit string }{
		{"/v1/metrics", otlp.JSON, `{"resourceMetrics":[{"scopeMetrics":[{"metrics":[{"name":"` + knownMetric + `","gauge":{"dataPoints":[` +
			strings.Repeat("{},", points) + `{}]}}]}]}]}`, "500,000 data points"},
		{"/v1/metrics", otlp.Protobuf, field(1, field(2, field(2, field(1, knownMetric), field(5, strings.Repeat(field(1), points))))), "500,000 data points"},
		{"/librdkafka", "", `{"type":"consumer","brokers":{` + numbered(`"%d":{},`, maxLines/10) + `"":{}}}`, "100,000 JSON objects"},
		{"/librdkafka", "", `{"type":"consumer","brokers":{` + numbered(`"%d":null,`, maxLines/10) + `"":{}}}`, "100,000 JSON objects"},
		{"/text", "", strings.Repeat("a 1\n", maxLines+1), "1,000,000 lines"},
	} {
		rc, body := newLocal(), zipped([]byte(c.content))
		allocated := allocatedBy(func() {
			want(t, post(rc, c.path, body, "Content-Type", c.mediaType, "Content-Encoding", "gzip"), http.StatusRequestEntityTooLarge, "limit of "+c.limit)
		})
		// Reading takes up to three times the content under the race detector, and decoding far more.
		if allocated > 4*len(c.content) {
			t.Errorf("%.40q: %d bytes of content took %d", c.content, len(c.content), allocated)
		}
	}
}

func TestClientsThatRepeatTheirResourceAreLimitedByMemory(t *testing.T) {
	attribute := func(number protowire.Number, key, value string) string {
		return field(number, field(1, key), field(2, field(1, value)))
	}
	long := strings.Repeat("x", 1000)
	var points strings.Builder
	for i := range 20_000 {
		points.WriteString(field(1, attribute(7, "client_id", fmt.Sprint(i))))
	}
	request := field(1, field(1, attribute(1, "pod", long), attribute(1, "namespace", long)), field(2, field(2, field(1, knownMetric), field(5, points.String()))))
	want(t, post(newLocal(), "/v1/metrics", request, "Content-Type", otlp.Protobuf), http.StatusRequestEntityTooLarge, "limit of 64 MiB of clients and series")
}

func TestALargePushIsDecodedAloneAndInFull(t *testing.T) {
	const partitions = 20_000
	point := `{"asInt":"7","attributes":[{"key":"client-id","value":{"stringValue":"mirror"}},{"key":"topic","value":{"stringValue":"orders"}},{"key":"partition","value":{"intValue":%d}}]},`
	// The name comes last, as JSON allows.
	request := `{"resourceMetrics":[{"scopeMetrics":[{"metrics":[{"gauge":{"dataPoints" : [` + numbered(point, partitions) + `null]},"name":"kafka.consumer.records_lead"}]}]}]}`
	body := zipped([]byte(request))
	synctest.Test(t, func(t *testing.T) {
		rc := newLocal()
		push := func(status int, phrase string) {
			want(t, post(rc, "/v1/metrics", body, "Content-Type", otlp.JSON, "Content-Encoding", "gzip"), status, phrase)
		}
		testkit.Must(t, decoding.Acquire(t.Context(), 1)) // as a small push would
		want(t, post(rc, "/text", line("small")), http.StatusOK, "")
		push(http.StatusTooManyRequests, "limit of 20s")
		time.AfterFunc(time.Second, func() { decoding.Release(1) })
		push(http.StatusOK, "")
		if clients, _ := rc.Clients(); len(clients) != 2 || len(clients[0].Positions) != partitions {
			t.Errorf("there are %d clients, and the first has %d positions", len(clients), len(clients[0].Positions))
		}
	})
}

func TestGzipInSeveralMembers(t *testing.T) {
	body := bytes.Join([][]byte{zipped([]byte(line("a"))), zipped([]byte(line("b")))}, nil)
	want(t, post(newLocal(), "/text", body, "Content-Encoding", "gzip"), http.StatusOK, "Read 2 clients.")
}

func TestTheRegistryCountsAllThatItHolds(t *testing.T) {
	const clients, lead = 200, "kafka_consumer_records_lead"
	long := strings.Repeat("x", 900)
	for name, page := range map[string]string{
		"one series":  line("ID"),
		"many series": numbered(lead+`{client_id="ID",topic="orders",partition="%d"} 1`+"\n", 40),
		"many topics": numbered(lead+`{client_id="ID",topic="%d`+long+`",partition="0"} 1`+"\n", 10),
		"long labels": fmt.Sprintf(`kafka_consumer_last_poll_seconds_ago{client_id="ID",pod=%q,namespace=%[1]q,group_id=%[1]q} 1`, long),
	} {
		rc := newLocal()
		for i := range 2 * clients { // each pushes twice
			want(t, post(rc, "/text", strings.ReplaceAll(page, "ID", fmt.Sprint(i/2))), http.StatusOK, "Read 1 client.")
		}
		counted, held := float64(rc.bytes), liveBytes()
		clear(rc.entries)
		held -= liveBytes()
		runtime.KeepAlive(rc)
		if held > 1.2*counted || held < counted/2 {
			t.Errorf("%s: a client is counted as %.0f bytes, and takes %.0f", name, counted/clients, held/clients)
		}
	}
}

func TestAKnownClientCannotGrowFarPastTheLimit(t *testing.T) {
	rc := newLocal()
	want(t, post(rc, "/text", line("a")), http.StatusOK, "")
	rc.maxBytes = rc.bytes
	inGroup := func(name string) string { return strings.Replace(line("a"), "{", `{group_id="`+name+`",`, 1) }
	want(t, post(rc, "/text", inGroup("billing")), http.StatusOK, "")
	want(t, post(rc, "/text", inGroup(strings.Repeat("x", 1000))), http.StatusTooManyRequests, "at its limit")
	if clients, _ := rc.Clients(); len(clients) != 1 || clients[0].Group != "billing" {
		t.Errorf("clients are %+v", clients)
	}
}
