package doctor_test

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/rackpulse/rackpulse/cmd/server/internal/doctor"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/config"
	"github.com/rackpulse/rackpulse/internal/credentials"
	"github.com/rackpulse/rackpulse/internal/credentials/credentialstest"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/testkit"
	"github.com/rackpulse/rackpulse/web"
)

func startKafka(t *testing.T) *kfake.Cluster {
	t.Helper()
	kafka, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "orders"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(kafka.Close)
	return kafka
}

func serve(t *testing.T, h http.Handler) string {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

var hangUp = http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })

func settings(t *testing.T, broker string, atListen http.Handler) config.Config {
	return config.Config{
		Listen: serve(t, atListen), DB: filepath.Join(t.TempDir(), "r.db"), Interval: 10 * time.Millisecond,
		Clusters: []config.Cluster{config.DefaultCluster(broker)},
	}
}

// examine runs the doctor, and checks that its output has the phrases, ignoring line breaks.
func examine(t *testing.T, cfg config.Config, phrases ...string) error {
	t.Helper()
	var out strings.Builder
	err := doctor.Run(t.Context(), cfg, &out)
	for _, phrase := range phrases {
		if !strings.Contains(strings.Join(strings.Fields(out.String()), " "), phrase) {
			t.Errorf("%q is not in:\n%s", phrase, &out)
		}
	}
	return err
}

func TestADeniedSourceGetsItsCommand(t *testing.T) {
	kafka := startKafka(t)
	kafka.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.DescribeConfigs}, Err: kerr.ClusterAuthorizationFailed, Count: -1})
	broker := kafka.ListenAddrs()[0]
	cfg := settings(t, broker, hangUp)
	cfg.Clusters[0].SampleBytes = 0

	err := examine(t, cfg,
		"ok groups", "failed configs", "off batch-headers", "No group has members to measure",
		"kafka-acls.sh --bootstrap-server "+broker+" --add", "--operation DescribeConfigs --cluster --group '*' --topic '*'",
		"--operation Read --topic __consumer_offsets", "sampling: enabled: true",
		"Kafka hides, with no error", "--operation Describe --cluster --group '*' --topic '*'",
		"rackpulse.url=http://"+cfg.Listen+"/ingest/default", "kafka-client-metrics.sh --bootstrap-server "+broker,
		"Pushed metrics reach only a running Rackpulse server", "no server answers at http://"+cfg.Listen)
	if err != nil {
		t.Errorf("an optional source failed the examination: %v", err)
	}
	if _, err := os.Stat(cfg.DB); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the database was touched: %v", err)
	}
}

func TestAClusterThatCannotBeWatchedFails(t *testing.T) {
	denying := startKafka(t)
	denying.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.ListOffsets}, Err: kerr.TopicAuthorizationFailed, Count: -1})
	notKafka := serve(t, hangUp)
	cfg := settings(t, notKafka, http.NotFoundHandler())
	cfg.Clusters = append(cfg.Clusters, config.Cluster{Name: "second", Brokers: denying.ListenAddrs()})

	err := examine(t, cfg, "Cluster second", "To get more from offsets", `answers "404 Not Found"`)
	for _, cause := range []string{"cluster default: ", notKafka, "cluster second: its offsets cannot be read", "Kafka denied ListOffsets"} {
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q is not in the error %v", cause, err)
		}
	}
}

type present []*insight.Cluster

func (p present) Clusters() []*insight.Cluster { return p }
func (present) Ready() bool                    { return true }

func TestPushesAreReadFromARunningServer(t *testing.T) {
	measured := insight.Member{Metrics: "plugin", Poll: insight.Timer{Current: cluster.Measure(time.Second, "")}}
	running := web.New(web.Options{Present: present{{
		Name: "default", At: time.Now(), Interval: time.Hour,
		Groups: []insight.Group{{Kind: cluster.KindClassic, Members: []insight.Member{measured, {}}}},
		Feeds:  []cluster.Feed{{Kind: cluster.PluginFeed, Name: "/v1/metrics", State: cluster.SourcePartial, Detail: "Dropped \x1b[2J."}},
	}}})
	cfg := settings(t, startKafka(t).ListenAddrs()[0], running)
	if err := examine(t, cfg, "1 of 2 members is measured (50%)", `partial /v1/metrics: Dropped \x1b[2J.`); err != nil {
		t.Error(err)
	}
}

func TestTheIAMPolicyIsPrintedEvenIfNothingAnswers(t *testing.T) {
	credentialstest.IsolateAWS(t)
	cfg := settings(t, serve(t, hangUp), hangUp)
	cfg.Clusters[0].Credentials.SASL = &credentials.SASL{Mechanism: credentials.MSKIAM}
	if examine(t, cfg, "offsets-topic --operation Read --topic __consumer_offsets", `"kafka-cluster:Connect"`, `"kafka-cluster:ReadData"`) == nil {
		t.Error("an unreachable cluster passed")
	}
}

func TestBrokerExportersAreChecked(t *testing.T) {
	exporter := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "kafka_server_brokertopicmetrics_bytesin_total 1\nkafka_server_brokertopicmetrics_bytesout_total 1\n")
	})
	cfg := settings(t, startKafka(t).ListenAddrs()[0], hangUp)
	cfg.Interval = time.Second // exporters are scraped in the background, between cycles

	cfg.Clusters[0].BrokerTargets = []string{"http://" + serve(t, exporter) + "/metrics"}
	testkit.Must(t, examine(t, cfg, "ok broker-metrics Read the byte counts of 1 of 1 broker"))

	cfg.Clusters[0].BrokerTargets = []string{"http://" + serve(t, http.NotFoundHandler()) + "/metrics"}
	testkit.Must(t, examine(t, cfg, "failed broker-metrics", "404", "To get more from broker-metrics"))
}

func TestRedpandaIsNamedAndOfferedNoPlugin(t *testing.T) {
	kafka, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.ClusterID("redpanda.0faa4595"))
	testkit.Must(t, err)
	t.Cleanup(kafka.Close)
	var out strings.Builder
	testkit.Must(t, doctor.Run(t.Context(), settings(t, kafka.ListenAddrs()[0], hangUp), &out))
	for phrase, wanted := range map[string]bool{
		"Platform: Redpanda": true, "its cluster id is redpanda.0faa4595": true, "enable_rack_awareness": true, "rackpulse-plugin.jar": false,
	} {
		if strings.Contains(out.String(), phrase) != wanted {
			t.Errorf("want %q to be shown: %v\n%s", phrase, wanted, &out)
		}
	}
}

func TestAWrongAddressGetsItsRemedy(t *testing.T) {
	if err := examine(t, settings(t, serve(t, hangUp), hangUp), "Check that the port in --brokers"); err == nil {
		t.Error("a web server passed for Kafka")
	}
}
