package collector_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/rackpulse/rackpulse/collector"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

func TestBrokerTargetsSupplyByteCounts(t *testing.T) {
	t.Parallel()
	exporter := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "kafka_server_brokertopicmetrics_bytesin_total 10\nkafka_server_brokertopicmetrics_bytesout_total 30\n")
	}))
	t.Cleanup(exporter.Close)
	c := newCollector(t, collector.Config{Brokers: newFake(t).ListenAddrs(), BrokerTargets: []string{exporter.URL}})

	snap := collectUntil(t, c, func(s *cluster.Snapshot) bool { return len(s.BrokerBytes) > 0 })
	want(t, "counts", snap.BrokerBytes, []cluster.BrokerBytes{{Source: exporter.URL, In: 10, Out: 30}})
	wantSource(t, snap, cluster.SourceBrokerMetrics, cluster.SourcePartial, "1 of 3 brokers")
}
