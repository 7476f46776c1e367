package brokermetrics

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/rackpulse/rackpulse/collector/internal/promtext"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

const defaultPage = `# TYPE kafka_server_BrokerTopicMetrics_Count untyped
kafka_server_BrokerTopicMetrics_Count{name="BytesInPerSec",} 1100.0
kafka_server_BrokerTopicMetrics_Count{name="BytesInPerSec",topic="orders",} 600.0
kafka_server_BrokerTopicMetrics_Count{name="BytesInPerSec",topic="__consumer_offsets",} 100.0
kafka_server_BrokerTopicMetrics_Count{name="BytesOutPerSec",} 3.0E9
kafka_server_BrokerTopicMetrics_Count{name="ReplicationBytesOutPerSec",} 77.0
kafka_server_BrokerTopicMetrics_OneMinuteRate{name="BytesOutPerSec",} 5.5
`

func TestExporterNamingStyles(t *testing.T) {
	for name, page := range map[string]string{
		"default":    defaultPage,
		"as saved":   "\uFEFF" + strings.ReplaceAll(strings.ToLower(defaultPage), "\n", " \r\n"),
		"bad values": defaultPage + "kafka_server_brokertopicmetrics_bytesin_total NaN\nkafka_server_brokertopicmetrics_bytesout_total{ 1\n",
		"meter in the name": `kafka_server_brokertopicmetrics_bytesin_total 1000
kafka_server_brokertopicmetrics_replicationbytesin_total 9
kafka_server_brokertopicmetrics_bytesout_total 3e9`,
		"by topic alone": `kafka_server_brokertopicmetrics_bytesinpersec_count{topic="a"} 400
kafka_server_brokertopicmetrics_bytesinpersec_count{topic="b"} 600
kafka_server_brokertopicmetrics_bytesinpersec_count{topic="__transaction_state"} 50
kafka_server_brokertopicmetrics_bytesoutpersec_count{topic="a"} 3e9`,
	} {
		if in, out, err := parse([]byte(page)); in != 1000 || out != 3e9 || err != nil {
			t.Errorf("%s: in %d, out %d, error %v", name, in, out, err)
		}
	}
	if _, _, err := parse([]byte("jvm_threads 4\n")); !errors.Is(err, errNoCounters) {
		t.Errorf("a page without the counters gave %v", err)
	}
	if _, _, err := parse([]byte(defaultPage + strings.Repeat("x", promtext.MaxLineBytes+1))); !strings.Contains(fmt.Sprint(err), "bytes in one line") {
		t.Errorf("a page with an overlong line gave %v", err)
	}
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func newReader(t *testing.T, urls ...string) *Reader {
	t.Helper()
	r, err := New(urls)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.Close)
	return r
}

func read(t *testing.T, r *Reader, brokers int) *cluster.Snapshot {
	snap := &cluster.Snapshot{Brokers: make([]cluster.Broker, brokers)}
	r.Read(t.Context(), snap)
	return snap
}

func TestARoundIsReportedOnceAndWithoutSecrets(t *testing.T) {
	good := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, defaultPage) })
	bad := serve(t, http.NotFound)
	withSecret := func(url string) string { return strings.Replace(url, "//", "//user:secret@", 1) }
	r := newReader(t, withSecret(good), withSecret(good), withSecret(bad))

	read(t, r, 2)
	r.inProgress <- <-r.inProgress // wait for the round
	snap := read(t, r, 2)
	if want := []cluster.BrokerBytes{{Source: good, In: 1000, Out: 3e9}}; !slices.Equal(snap.BrokerBytes, want) {
		t.Errorf("read %v, want %v", snap.BrokerBytes, want)
	}
	status := snap.Sources[0]
	if status.State != cluster.SourcePartial || !strings.Contains(status.Detail, bad+" answered 404") || strings.Contains(status.Detail, "secret") {
		t.Errorf("status is %+v", status)
	}
	if again := read(t, r, 1); again.BrokerBytes != nil || again.Sources[0].State != cluster.SourceOK {
		t.Errorf("the next cycle has %v and %+v", again.BrokerBytes, again.Sources)
	}
}

func TestHungExporterDoesNotBlockRead(t *testing.T) {
	r := newReader(t, serve(t, func(_ http.ResponseWriter, request *http.Request) { <-request.Context().Done() }))
	for range 2 * cyclesPerRound {
		if snap := read(t, r, 1); snap.BrokerBytes != nil || snap.Sources[0].State != cluster.SourcePartial {
			t.Fatalf("got %v and %+v", snap.BrokerBytes, snap.Sources)
		}
	}
}

func TestBadTargetsAreNamedByPosition(t *testing.T) {
	for _, url := range []string{"kafka-1:9404", "http://user:1/secret@kafka-1/metrics", "http://"} {
		if _, err := New([]string{url}); err == nil || !strings.Contains(err.Error(), "target 1") || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s gave %v", url, err)
		}
	}
}
