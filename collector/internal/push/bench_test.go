//go:build unix

package push

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	metrics "go.opentelemetry.io/proto/otlp/metrics/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/rackpulse/rackpulse/collector/internal/clientmetrics/metricstest"
	"github.com/rackpulse/rackpulse/collector/internal/otlp"
	"github.com/rackpulse/rackpulse/internal/testkit"
)

const (
	fleetSize   = 5000
	fleetPeriod = 10 * time.Second
)

// fleetCase is a captured push. Each simulated client sends it with its own instance
// id.
type fleetCase struct {
	name, path, contentType string
	content                 []byte
	instance                string
	clients                 int // in one push
	gzip, keepAlive         bool
}

// BenchmarkFleet has 5,000 clients push once over HTTP, and then reads them as a
// cycle does. It reports the process's CPU time, senders included, as a share of
// the 10 s between pushes.
func BenchmarkFleet(b *testing.B) {
	const agent = "454fec01-01be-4536-a193-9a758e82e5dd"
	for _, p := range []fleetCase{
		{"plugin", "/v1/metrics", otlp.Protobuf, metricstest.Capture("plugin-classic.pb"), "K2PMApEXQnaqeqJbl77jAA", 1, true, true},
		{"agent", "/v1/metrics", otlp.Protobuf, metricstest.Capture("opentelemetry-agent.pb"), agent, 2, false, true},
		{"agent-json", "/v1/metrics", otlp.JSON, asJSON(b, metricstest.Capture("opentelemetry-agent.pb")), agent, 2, false, true},
		{"librdkafka", "/librdkafka", "application/json", withPartitions(b, metricstest.Capture("python-recipe.json"), 24), "vm/23496/1", 1, false, false},
		{"text", "/text", "text/plain", metricstest.Capture("sarama-recipe.prom"), "vm/23481/2", 1, false, true},
	} {
		b.Run(p.name, func(b *testing.B) {
			rc := newLocal()
			server := httptest.NewServer(rc)
			defer server.Close()
			bodyOf := p.bodies()
			began := testkit.CPUTime(b)
			for b.Loop() {
				p.pushAll(b, server.Listener.Addr().String(), bodyOf)
				if clients, _ := rc.Clients(); len(clients) != fleetSize {
					b.Fatalf("%d clients", len(clients))
				}
			}
			b.ReportMetric(100*(testkit.CPUTime(b)-began).Seconds()/float64(b.N)/fleetPeriod.Seconds(), "%core")
			b.ReportMetric(float64(len(p.content)), "B/push")
			held := liveBytes()
			rc.registry = newRegistry()
			b.ReportMetric((held-liveBytes())/fleetSize, "held-B/client")
		})
	}
}

// bodies returns a function that gives each sender's body. Bodies are compressed in
// advance, so that the benchmark does not measure compression.
func (p fleetCase) bodies() func(sender int) []byte {
	parts := bytes.Split(p.content, []byte(p.instance))
	var body []byte
	plain := func(sender int) []byte {
		body = append(body[:0], parts[0]...)
		for _, part := range parts[1:] {
			body = append(fmt.Appendf(body, "%0*d", len(p.instance), sender), part...)
		}
		return body
	}
	if !p.gzip {
		return plain
	}
	all := make([][]byte, fleetSize)
	for sender := range all {
		all[sender] = zipped(plain(sender))
	}
	return func(sender int) []byte { return all[sender] }
}

// pushAll writes requests by hand, to keep the senders' share of the time small.
func (p fleetCase) pushAll(b *testing.B, address string, bodyOf func(int) []byte) {
	encoding := "identity"
	if p.gzip {
		encoding = "gzip"
	}
	var conn net.Conn
	replies := bufio.NewReader(nil)
	for sender, last := 0, fleetSize/p.clients-1; sender <= last; sender++ {
		if conn == nil {
			var err error
			conn, err = net.Dial("tcp", address)
			if err != nil {
				b.Fatal(err)
			}
			replies.Reset(conn)
		}
		body := bodyOf(sender)
		head := fmt.Appendf(nil, "POST %s HTTP/1.1\r\nHost: r\r\nContent-Type: %s\r\nContent-Encoding: %s\r\nContent-Length: %d\r\n\r\n", p.path, p.contentType, encoding, len(body))
		if _, err := (&net.Buffers{head, body}).WriteTo(conn); err != nil {
			b.Fatal(err)
		}
		reply, err := http.ReadResponse(replies, nil)
		if err != nil || reply.StatusCode != http.StatusOK {
			b.Fatal(reply, err)
		}
		_, _ = io.Copy(io.Discard, reply.Body)
		reply.Body.Close()
		if !p.keepAlive || sender == last {
			conn.Close()
			conn = nil
		}
	}
}

func asJSON(b *testing.B, wire []byte) []byte {
	var request metrics.MetricsData
	if err := proto.Unmarshal(wire, &request); err != nil {
		b.Fatal(err)
	}
	text, err := protojson.MarshalOptions{UseEnumNumbers: true}.Marshal(&request)
	if err != nil {
		b.Fatal(err)
	}
	return text
}

// withPartitions gives each topic in the captured statistics count partitions.
func withPartitions(b *testing.B, statistics []byte, count int) []byte {
	var stats map[string]any
	if err := json.Unmarshal(statistics, &stats); err != nil {
		b.Fatal(err)
	}
	for _, topic := range stats["topics"].(map[string]any) {
		partitions := topic.(map[string]any)["partitions"].(map[string]any)
		for i := range count {
			partitions[fmt.Sprint(i)] = partitions["0"]
		}
	}
	larger, err := json.Marshal(stats)
	if err != nil {
		b.Fatal(err)
	}
	return larger
}
