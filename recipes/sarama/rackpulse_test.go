package main

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/IBM/sarama"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/twmb/franz-go/pkg/kfake"
)

// unstarted returns a reporter whose goroutine ends at once, so that a test takes the reports.
func unstarted(t *testing.T, group string, config *sarama.Config) *rackpulse {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	return startRackpulse(ctx, "", "", group, config)
}

// values reads a report with Prometheus's own parser.
func values(t *testing.T, r *rackpulse) map[string]float64 {
	t.Helper()
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(r.report()))
	if err != nil {
		t.Fatal(err)
	}
	byName := map[string]float64{}
	for name, family := range families {
		for _, metric := range family.GetMetric() {
			byName[name] += metric.GetUntyped().GetValue()
		}
	}
	return byName
}

func TestGapsAreTimeInHandlers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := unstarted(t, "a \"group\"\\\n", sarama.NewConfig())
		expect := func(when string, openSeconds, longestMillis float64) {
			t.Helper()
			got := values(t, r)
			open, hasOpen := got["kafka_consumer_last_poll_seconds_ago"]
			if longest := got["kafka_consumer_time_between_poll_max"]; !hasOpen || open != openSeconds || longest != longestMillis {
				t.Errorf("%s: got %v, want %v s open and %v ms at most", when, got, openSeconds, longestMillis)
			}
		}

		time.Sleep(time.Hour)
		expect("idle", 0, 0)

		hung := r.begin()
		time.Sleep(7 * time.Second)
		quick := r.begin()
		time.Sleep(time.Second)
		quick()
		expect("one partition hangs and another goes on", 8, 1000)

		hung()
		for range 2 {
			time.Sleep(rackpulseWindow)
			expect("lately hung", 0, 8000)
		}
		expect("long ago", 0, 0)
	})
}

func TestBatchingAndBytesComeFromSarama(t *testing.T) {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "orders"))
	if err != nil {
		t.Fatal(err)
	}
	defer cluster.Close()
	config := newConfig("test")
	config.Producer.Compression = sarama.CompressionGZIP
	producer, err := sarama.NewSyncProducer(cluster.ListenAddrs(), config)
	if err != nil {
		t.Fatal(err)
	}
	defer producer.Close()
	if _, _, err := producer.SendMessage(&sarama.ProducerMessage{Topic: "orders", Value: make(sarama.ByteEncoder, 10_000)}); err != nil {
		t.Fatal(err)
	}

	r := unstarted(t, "", config)
	got := values(t, r)
	const batchHeader = 61
	if size := got["kafka_producer_batch_size_avg"]; size <= batchHeader || size > 500 {
		t.Errorf("a batch of compressed zeros has %v bytes", size)
	}
	if ratio := got["kafka_producer_compression_rate_avg"]; ratio <= 0 || ratio > 0.05 {
		t.Errorf("zeros compress to %v of their size", ratio)
	}
	if records := got["kafka_producer_records_per_request_avg"]; records != 1 {
		t.Errorf("got %v records a request, want 1", records)
	}
	if idle := values(t, r); len(idle) > 0 {
		t.Errorf("an idle producer reports %v", idle)
	}
	if bytes := values(t, unstarted(t, "billing", config))["kafka_consumer_node_incoming_byte_total"]; bytes == 0 {
		t.Error("the broker's answers were not counted")
	}
}
