package push

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	metrics "go.opentelemetry.io/proto/otlp/metrics/v1"

	"github.com/rackpulse/rackpulse/collector/internal/clientmetrics"
	"github.com/rackpulse/rackpulse/collector/internal/clientmetrics/metricstest"
	"github.com/rackpulse/rackpulse/collector/internal/otlp"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

const sender = "192.0.2.1" // httptest's

func line(id string) string {
	return fmt.Sprintf("kafka_consumer_last_poll_seconds_ago{client_id=%q} 4\n", id)
}

// post sends a request. headers are alternating names and values.
func post[T string | []byte](rc http.Handler, path string, body T, headers ...string) *httptest.ResponseRecorder {
	// MultiReader hides the length, as in a chunked request.
	request := httptest.NewRequest(http.MethodPost, path, io.MultiReader(bytes.NewReader([]byte(body))))
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response := httptest.NewRecorder()
	rc.ServeHTTP(response, request)
	return response
}

func want(t *testing.T, got *httptest.ResponseRecorder, status int, phrase string) {
	t.Helper()
	if got.Code != status || !strings.Contains(got.Body.String(), phrase) {
		t.Errorf("answered %d %q, want %d with %q", got.Code, got.Body, status, phrase)
	}
}

func zipped(content []byte) []byte {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	_, _ = w.Write(content)
	_ = w.Close()
	return out.Bytes()
}

func newLocal() *Receiver { return New(func(*http.Request) error { return nil }) }

// forwarded is a Java consumer's push as the plugin passes it on.
func forwarded(instance, address string, at time.Time, bytesIn float64) *metrics.MetricsData {
	return metricstest.Request(
		metricstest.Attributes("group_id", "g", "group_member_id", "m-"+instance, "group_instance_id", "static", "client_rack", "r",
			"kafka.client.id", "c", "kafka.client.address", address, "kafka.client.instance.id", instance, "kafka.broker.id", "of "+instance),
		metricstest.Gauge("org.apache.kafka.consumer.last.poll.seconds.ago", at, 4),
		metricstest.Delta("org.apache.kafka.consumer.node.incoming.byte.total", at, bytesIn, "node_id", "node-1"))
}

func forward(t *testing.T, rc *Receiver, dropped string, pushes ...*metrics.MetricsData) {
	t.Helper()
	want(t, post(rc, "/v1/metrics", zipped(metricstest.Protobuf(pushes...)),
		"Content-Type", otlp.Protobuf, "Content-Encoding", "gzip", "Rackpulse-Dropped", dropped), http.StatusOK, "")
}

func TestPluginsBatches(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rc := newLocal()
		// One client's clock is an hour slow. Its last push waits 3 s in the broker.
		slow := func(ago time.Duration) time.Time { return time.Now().Add(-time.Hour - ago) }
		forward(t, rc, "0", forwarded("a", "192.0.2.7", slow(0), 100), forwarded("b", "192.0.2.8", time.Now(), 5))
		time.Sleep(13 * time.Second)
		forward(t, rc, "2", forwarded("a", "192.0.2.7", slow(3*time.Second), 20))

		clients, feeds := rc.Clients()
		first := cluster.Client{
			Source: "a", ID: "c", Role: cluster.Consumer, Hosts: []string{"192.0.2.7"},
			At: time.Now().Add(-3 * time.Second), Period: 10 * time.Second,
			Group: "g", MemberID: "m-a", InstanceID: "static", Rack: "r",
			LastPoll: cluster.Some(4 * time.Second), BytesInByBroker: map[int32]int64{1: 120},
		}
		if len(clients) != 2 || clients[1].MemberID != "m-b" {
			t.Fatalf("clients are %+v", clients)
		}
		if diff := cmp.Diff(first, clients[0]); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
		if f := feeds[0]; len(feeds) != 1 || f.Kind != cluster.PluginFeed || f.Clients != 2 || f.State != cluster.SourcePartial || !strings.Contains(f.Detail, "dropped 2 ") {
			t.Errorf("feeds are %+v", feeds)
		}
	})
}

func TestDropsAreSummedOverBrokersAtOneAddress(t *testing.T) {
	rc := newLocal()
	for _, push := range [][2]string{{"a", "9"}, {"b", "4"}, {"a", "1"}, {"b", "many"}} {
		forward(t, rc, push[1], forwarded(push[0], "192.0.2.7", time.Now(), 1))
	}
	if _, feeds := rc.Clients(); !strings.Contains(feeds[0].Detail, "dropped 5 ") {
		t.Errorf("feeds are %+v", feeds)
	}
}

func TestClientWhoseClockIsSetBackIsSoonFreshAgain(t *testing.T) {
	for _, step := range []time.Duration{7 * time.Second, 25 * time.Second, time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			rc := newLocal()
			for push := range 10 {
				time.Sleep(10 * time.Second)
				at := time.Now()
				if push > 2 {
					at = at.Add(-step)
				}
				forward(t, rc, "0", forwarded("a", "192.0.2.7", at, 1))
			}
			if clients, _ := rc.Clients(); len(clients) != 1 || time.Since(clients[0].At) != 0 {
				t.Errorf("after a step of %v, clients are %+v", step, clients)
			}
		})
	}
}

func TestRepeatingAnOldPushKeepsNoClientAlive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rc, push := newLocal(), forwarded("a", "192.0.2.7", time.Now(), 1)
		for range 12 {
			time.Sleep(10 * time.Second)
			forward(t, rc, "0", push)
		}
		if clients, _ := rc.Clients(); len(clients) != 0 {
			t.Errorf("clients are %+v", clients)
		}
	})
}

func TestClientsGoStaleAfterThreeOfTheirOwnPeriods(t *testing.T) {
	for _, period := range []time.Duration{5 * time.Second, 5 * time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			rc := newLocal()
			for range 2 {
				want(t, post(rc, "/text", line("c")), http.StatusOK, "Read 1 client.")
				time.Sleep(period)
				rc.Clients()
			}
			time.Sleep(2 * period)
			if clients, _ := rc.Clients(); len(clients) != 1 || clients[0].Period != period || !slices.Equal(clients[0].Hosts, []string{sender}) {
				t.Errorf("after three periods of %v, clients are %+v", period, clients)
			}
			time.Sleep(time.Second)
			if clients, feeds := rc.Clients(); len(clients) != 0 || !strings.Contains(feeds[0].Detail, "Nothing has arrived") {
				t.Errorf("then they are %+v from %+v", clients, feeds)
			}
			time.Sleep(time.Hour)
			if _, feeds := rc.Clients(); feeds[0].State != cluster.SourceOff || len(rc.entries)+rc.bytes != 0 {
				t.Errorf("an hour on, feeds are %+v with %d bytes held", feeds, rc.bytes)
			}
		})
	}
}

func TestARefusedPushShowsInItsFeed(t *testing.T) {
	for status, access := range map[int]Access{
		http.StatusForbidden:    nil,
		http.StatusUnauthorized: func(*http.Request) error { return errors.New("pushes are turned away") },
	} {
		rc := New(access)
		want(t, post(rc, "/text", line("c")), status, "pushes are turned")
		if clients, feeds := rc.Clients(); len(clients) != 0 || feeds[0].State != cluster.SourceFailed || !strings.Contains(feeds[0].Detail, "pushes are turned") {
			t.Errorf("then there are %+v from %+v", clients, feeds)
		}
	}
}

func TestBadPushesAreRefusedAndLeaveNoState(t *testing.T) {
	rc := newLocal()
	const bad, large, unsupported = http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnsupportedMediaType
	want(t, post(rc, "/text", make([]byte, maxBodyBytes+1)), large, "limit of 16 MiB")
	want(t, post(rc, "/text", zipped(make([]byte, maxDecompressedBytes+1)), "Content-Encoding", "gzip"), large, "limit of 32 MiB")
	want(t, post(rc, "/text", line("c"), "Content-Encoding", "gzip"), bad, "gzip")
	want(t, post(rc, "/text", zipped([]byte(line("c")))[:30], "Content-Encoding", "gzip"), bad, "EOF")
	want(t, post(rc, "/text", line("c"), "Content-Encoding", "zstd"), unsupported, "gzip")
	want(t, post(rc, "/text", "<html>"), bad, "Prometheus text")
	want(t, post(rc, "/librdkafka", line("c")), bad, "not JSON")
	want(t, post(rc, "/librdkafka", "{}"), bad, `"type"`)
	want(t, post(rc, "/v1/metrics", "{}"), unsupported, otlp.Protobuf)
	want(t, post(rc, "/v1/metrics", "{", "Content-Type", "application/json; charset=utf-8"), bad, `{"message":"`)
	want(t, post(rc, "/v1/metrics", "\n\x05a", "Content-Type", otlp.Protobuf), bad, "cut short")
	var wide strings.Builder
	for i := range clientmetrics.MaxSeriesPerClient + 1 {
		fmt.Fprintf(&wide, "kafka_consumer_bytes_consumed{client_id=\"c\",topic=\"%d\"} 1\n", i)
	}
	want(t, post(rc, "/text", wide.String()), large, "100,000 series for one client")

	if clients, _ := rc.Clients(); len(clients) != 0 || rc.inFlight.Load() != 0 {
		t.Errorf("left %+v and %d bytes in flight", clients, rc.inFlight.Load())
	}
	want(t, post(rc, "/text", line("c")+"oops{\n"), http.StatusOK, "Read 1 client. Skipped line 2")
	want(t, post(rc, "/v1/metrics", "{}", "Content-Type", otlp.JSON), http.StatusOK, "{}")
}

func TestPointsThatAreSkippedCountAsRejected(t *testing.T) {
	const nameless = `{"resourceMetrics": [{"scopeMetrics": [{"metrics": [
		{"name": "kafka.consumer.last_poll_seconds_ago", "gauge": {"dataPoints": [{"asInt": "7"}, {"asInt": "8"}]}}]}]}]}`
	want(t, post(newLocal(), "/v1/metrics", nameless, "Content-Type", otlp.JSON), http.StatusOK, `"rejectedDataPoints":"2"`)
}

func TestASlowUploadMayBeTriedAgain(t *testing.T) {
	got := httptest.NewRecorder()
	newLocal().ServeHTTP(got, httptest.NewRequest(http.MethodPost, "/text", iotest.ErrReader(os.ErrDeadlineExceeded)))
	want(t, got, http.StatusServiceUnavailable, "in time")
}

func TestUnauthorizedSenderCannotLearnWhichClustersExist(t *testing.T) {
	locked := func(*http.Request) error { return errors.New("no token") }
	for _, mediaType := range []string{otlp.JSON, otlp.Protobuf, "text/plain"} {
		some := post(New(locked), "/v1/metrics", "", "Content-Type", mediaType)
		none := post(NotFoundHandler(locked, "no such cluster"), "/v1/metrics", "", "Content-Type", mediaType)
		want(t, none, some.Code, some.Body.String())
		if !cmp.Equal(none.Header(), some.Header()) {
			t.Errorf("the headers are %v and %v", none.Header(), some.Header())
		}
	}
}

func TestBusyReceiverAsksToWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rc := newLocal()
		rc.limiter.AllowN(time.Now(), maxBurst)
		got := post(rc, "/text", line("c"))
		want(t, got, http.StatusTooManyRequests, "pushes a second")
		if got.Header().Get("Retry-After") == "" {
			t.Error("there is no Retry-After")
		}
		time.Sleep(time.Second)
		rc.inFlight.Add(maxBytesInFlight)
		want(t, post(rc, "/text", line("c")), http.StatusTooManyRequests, "at once")
		rc.inFlight.Add(-maxBytesInFlight)
		want(t, post(rc, "/text", line("c")), http.StatusOK, "")
	})
}

func TestFullRegistryKeepsLiveClientsAndEvictsStaleOnes(t *testing.T) {
	for _, limit := range []func(*registry){func(reg *registry) { reg.maxClients = 2 }, func(reg *registry) { reg.maxBytes = 2200 }} {
		synctest.Test(t, func(t *testing.T) {
			rc := newLocal()
			limit(rc.registry)
			want(t, post(rc, "/text", line("a")+line("b")), http.StatusOK, "Read 2 clients.")
			want(t, post(rc, "/text", line("c")), http.StatusTooManyRequests, "at its limit")
			want(t, post(rc, "/text", line("a")+line("c")), http.StatusOK, "Read 1 client. Skipped 1 client")
			time.Sleep(2 * time.Minute)
			want(t, post(rc, "/text", line("c")), http.StatusOK, "Read 1 client.")
		})
	}
}
