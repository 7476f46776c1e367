package collector_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/collector"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

const lastPollLine = `kafka_consumer_last_poll_seconds_ago{client_id="billing-1"} 4`

// serveMetrics serves one client at /metrics, and nothing else.
func serveMetrics(t *testing.T) string {
	pages := http.NewServeMux()
	pages.HandleFunc("/metrics", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, lastPollLine) })
	app := httptest.NewServer(pages)
	t.Cleanup(app.Close)
	return app.URL
}

func TestSnapshotCarriesScrapedAndPushedClients(t *testing.T) {
	t.Parallel()
	app := serveMetrics(t)
	c := newCollector(t, collector.Config{Brokers: newFake(t).ListenAddrs(), ScrapeTargets: []string{app + "/metrics"}, CheckPush: func(*http.Request) error { return nil }})
	snap := collectUntil(t, c, func(s *cluster.Snapshot) bool { return len(s.Clients) > 0 })
	want(t, "last poll", snap.Clients[0].LastPoll, cluster.Some(4*time.Second))
	wantSource(t, snap, cluster.SourceClientMetrics, cluster.SourceOK, "1 client from 1 feed")

	for _, route := range []string{"/text", "/librdkafka"} {
		c.PushHandler().ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, route, strings.NewReader(lastPollLine)))
	}
	snap = collect(t, c)
	want(t, "feeds", len(snap.Feeds), 3)
	wantSource(t, snap, cluster.SourceClientMetrics, cluster.SourcePartial, "2 clients from 3 feeds. /librdkafka: Refused a push")
}

func TestInspectURL(t *testing.T) {
	t.Parallel()
	app := serveMetrics(t)
	got, err := collector.InspectURL(t.Context(), app+"/metrics")
	must(t, err)
	want(t, "format", got.Format, "Prometheus text")
	want(t, "client", got.Clients[0].ID, "billing-1")

	_, err = collector.InspectURL(t.Context(), strings.Replace(app, "//", "//u:secret@", 1)+"/absent?token=secret")
	want(t, "error", fmt.Sprint(err), app+"/absent answered 404 Not Found")
}

func TestInspectEndsWithItsContext(t *testing.T) {
	t.Parallel()
	silent, w := io.Pipe()
	defer w.Close()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := collector.Inspect(ctx, silent); !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v", err)
	}
}
