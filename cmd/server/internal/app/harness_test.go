package app_test

import (
	"encoding/json"
	"io"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/rackpulse/rackpulse/cmd/server/internal/app"
	"github.com/rackpulse/rackpulse/internal/config"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// kafka is a fake cluster with the topic "orders". It tests our wiring, and
// shows nothing about real Kafka.
type kafka struct {
	t      *testing.T
	addr   string
	client *kgo.Client
	fake   *kfake.Cluster
}

func startKafka(t *testing.T, opts ...kfake.Opt) *kafka {
	fake := must(kfake.NewCluster(append(opts, kfake.NumBrokers(1), kfake.SeedTopics(1, "orders"))...))
	t.Cleanup(fake.Close)
	addr := fake.ListenAddrs()[0]
	client := must(kgo.NewClient(kgo.SeedBrokers(addr), kgo.ManualFlushing(), kgo.ProducerBatchCompression(kgo.NoCompression())))
	t.Cleanup(client.Close)
	return &kafka{t, addr, client, fake}
}

// produce writes one batch of ten records, each with a value of 100 bytes.
func (k *kafka) produce() {
	for range 10 {
		k.client.Produce(k.t.Context(), &kgo.Record{Topic: "orders", Value: make([]byte, 100)}, nil)
	}
	if err := k.client.Flush(k.t.Context()); err != nil {
		k.t.Fatal(err)
	}
}

func (k *kafka) commit(group string, offset int64) {
	var offsets kadm.Offsets
	offsets.AddOffset("orders", 0, offset, -1)
	if err := kadm.NewClient(k.client).CommitAllOffsets(k.t.Context(), group, offsets); err != nil {
		k.t.Fatal(err)
	}
}

func listener(t *testing.T) net.Listener {
	l := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { l.Close() })
	return l
}

func testConfig(t *testing.T, broker string) config.Config {
	cfg := config.Default()
	cfg.Listen, cfg.DB, cfg.Interval = "127.0.0.1:0", filepath.Join(t.TempDir(), "r.db"), 100*time.Millisecond
	cfg.Clusters = []config.Cluster{config.DefaultCluster(broker)}
	return cfg
}

type server struct {
	*app.App
	t *testing.T
}

func start(t *testing.T, cfg config.Config) server {
	t.Helper()
	running, err := app.Start(t.Context(), cfg, app.Options{Logger: slog.New(slog.NewTextHandler(t.Output(), nil))})
	if err != nil {
		t.Fatal(err)
	}
	s := server{running, t}
	t.Cleanup(s.stop)
	return s
}

func (s server) stop() {
	if err := s.Stop(); err != nil {
		s.t.Error(err)
	}
}

func (s server) get(path string) (int, []byte) {
	response, err := http.Get(s.URL() + path)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode, must(io.ReadAll(response.Body))
}

func (s server) status(path string) int {
	status, _ := s.get(path)
	return status
}

// apiResponse has the fields of every list that these tests read.
type apiResponse struct {
	Total           int
	ObservedSeconds float64 `json:"observed_seconds"`
	Clusters        []struct {
		CollectedAt  time.Time `json:"collected_at"`
		StoreFailure string    `json:"store_failure"`
		Outage       *struct{ Cause string }
	}
	Groups []struct {
		Name         string
		Lag          *int64
		FetchedBytes int64 `json:"fetched_bytes"`
	}
	Findings []struct {
		ID, Verdict, Severity string
		OpenedAt              time.Time  `json:"opened_at"`
		EndedAt               *time.Time `json:"ended_at"`
	}
	Reports []struct{ Period struct{ To time.Time } }
	Topics  []struct {
		RecordsPerBatch float64 `json:"records_per_batch"`
	}
}

// await polls the API until wanted accepts the response.
func (s server) await(path string, wanted func(apiResponse) bool) apiResponse {
	s.t.Helper()
	deadline := time.After(4 * time.Minute) // the demo is slow to seed under the race detector
	for {
		status, body := s.get("/api/v1/clusters" + path)
		var a apiResponse
		if status != http.StatusOK || json.Unmarshal(body, &a) != nil {
			s.t.Fatalf("%s: %d %s", path, status, body)
		}
		if wanted(a) {
			return a
		}
		select {
		case <-time.After(20 * time.Millisecond):
		case err := <-s.Failed():
			s.t.Fatal(err)
		case <-deadline:
			s.t.Fatalf("%s never gave the wanted answer; the last was %s", path, body)
		}
	}
}

func (s server) getJSON(path string) apiResponse {
	return s.await(path, func(apiResponse) bool { return true })
}

// awaitStoredCycle returns once a collection that began after the call has been stored,
// which is certain once the next one is visible.
func (s server) awaitStoredCycle() {
	s.t.Helper()
	since := time.Now()
	for range 2 {
		since = s.await("", func(a apiResponse) bool { return a.Clusters[0].CollectedAt.After(since) }).Clusters[0].CollectedAt
	}
}

// wantCounted checks that the only group has fetched that many of produce's batches: 1,000
// bytes of values, 90 of their framing and a header.
func (s server) wantCounted(batches int64) {
	s.t.Helper()
	const batchBytes = 1000 + 90 + 61
	s.awaitStoredCycle()
	groups := s.getJSON("/default/cost").Groups
	if len(groups) != 1 || max(groups[0].FetchedBytes-batches*batchBytes, batches*batchBytes-groups[0].FetchedBytes) > batchBytes/2 {
		s.t.Fatalf("traffic = %+v, want %d batches of %d bytes", groups, batches, batchBytes)
	}
}
