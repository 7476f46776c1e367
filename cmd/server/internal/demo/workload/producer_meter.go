package workload

import (
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// ProducerMeter measures a producer as ConsumerMeter does a consumer.
type ProducerMeter struct {
	clientID, topic string

	mu sync.Mutex
	producerReadings
}

type producerReadings struct {
	batchBegan map[int32]time.Time // by partition
	lastSent   map[int32]time.Time // by broker

	requests, batchBytes, batchRecords, queueMillis, compression window
}

func newProducerMeter(clientID, topic string) *ProducerMeter {
	m := &ProducerMeter{clientID: clientID, topic: topic}
	m.restart()
	return m
}

func (m *ProducerMeter) restart() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.producerReadings = producerReadings{batchBegan: map[int32]time.Time{}, lastSent: map[int32]time.Time{}}
}

func (m *ProducerMeter) queued(partition int32, now time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, open := m.batchBegan[partition]; !open {
		m.batchBegan[partition] = now
	}
}

// OnBrokerWrite implements kgo.HookBrokerWrite.
func (m *ProducerMeter) OnBrokerWrite(broker kgo.BrokerMetadata, key int16, _ int, _, _ time.Duration, err error) {
	if err == nil && key == kmsg.Produce.Int16() {
		m.mu.Lock()
		defer m.mu.Unlock()
		now := time.Now()
		m.lastSent[broker.NodeID] = now
		m.requests.record(now, 1)
	}
}

// OnProduceBatchWritten implements kgo.HookProduceBatchWritten.
func (m *ProducerMeter) OnProduceBatchWritten(broker kgo.BrokerMetadata, _ string, partition int32, batch kgo.ProduceBatchMetrics) {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := time.Now()
	m.batchBytes.record(now, float64(cluster.BatchHeaderBytes+batch.CompressedBytes))
	m.batchRecords.record(now, float64(batch.NumRecords))
	m.compression.record(now, float64(batch.CompressedBytes)/float64(batch.UncompressedBytes))
	if began, sent := m.batchBegan[partition], m.lastSent[broker.NodeID]; !began.IsZero() && sent.After(began) {
		m.queueMillis.record(now, float64(sent.Sub(began).Milliseconds()))
		delete(m.batchBegan, partition)
	}
}

func (m *ProducerMeter) ServeHTTP(w http.ResponseWriter, _ *http.Request) { m.read().serve(w) }

func (m *ProducerMeter) read() *exposition {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := time.Now()
	e := &exposition{clientID: m.clientID}
	e.gauge("kafka_producer_batch_size_avg", m.batchBytes.total(now).avg())
	e.gauge("kafka_producer_records_per_request_avg", m.batchRecords.total(now).sum/m.requests.total(now).count)
	e.gauge("kafka_producer_record_queue_time_avg", m.queueMillis.total(now).avg())
	e.gauge("kafka_producer_compression_rate_avg", m.compression.total(now).avg())
	sent := m.batchRecords.total(now)
	e.gauge("kafka_producer_topic_record_send_rate", sent.perSecond(now)*sent.avg(), fmt.Sprintf("topic=%q", m.topic))
	return e
}
