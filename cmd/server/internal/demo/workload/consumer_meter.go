package workload

import (
	"math"
	"net/http"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/rackpulse/rackpulse/cmd/server/internal/demo/company"
)

// ConsumerMeter measures a consumer through its client's hooks, and serves the
// result as Prometheus text. It counts each record as the block that it stands for.
type ConsumerMeter struct {
	group  *company.Group
	member int

	mu sync.Mutex
	consumerReadings
}

type consumerReadings struct {
	lastHeartbeat, lastPoll time.Time
	pollGapMillis           window
	fetches, fetchedBytes   window
	bytesIn                 map[int32]int64 // by broker
}

func newConsumerMeter(group *company.Group, member int) *ConsumerMeter {
	m := &ConsumerMeter{group: group, member: member}
	m.restart()
	return m
}

func (m *ConsumerMeter) restart() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.consumerReadings = consumerReadings{bytesIn: map[int32]int64{}}
}

func (m *ConsumerMeter) polled() {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := time.Now()
	if !m.lastPoll.IsZero() {
		m.pollGapMillis.record(now, float64(now.Sub(m.lastPoll).Milliseconds()))
	}
	m.lastPoll = now
}

// OnBrokerWrite implements kgo.HookBrokerWrite.
func (m *ConsumerMeter) OnBrokerWrite(_ kgo.BrokerMetadata, key int16, _ int, _, _ time.Duration, err error) {
	if err == nil && (key == kmsg.Heartbeat.Int16() || key == kmsg.ConsumerGroupHeartbeat.Int16()) {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.lastHeartbeat = time.Now()
	}
}

// OnBrokerRead implements kgo.HookBrokerRead.
func (m *ConsumerMeter) OnBrokerRead(broker kgo.BrokerMetadata, key int16, bytes int, _, _ time.Duration, _ error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	const bootstrap = -1
	m.bytesIn[max(broker.NodeID, bootstrap)] += int64(bytes)
	if key == kmsg.Fetch.Int16() {
		m.fetches.record(time.Now(), 1)
	}
}

// OnFetchBatchRead implements kgo.HookFetchBatchRead.
func (m *ConsumerMeter) OnFetchBatchRead(broker kgo.BrokerMetadata, _ string, _ int32, batch kgo.FetchBatchMetrics) {
	m.mu.Lock()
	defer m.mu.Unlock()
	topic, blocks := m.group.Topic, int64(batch.NumRecords)
	m.bytesIn[broker.NodeID] += blocks * topic.Block().Bytes
	m.fetchedBytes.record(time.Now(), float64(blocks*topic.Block().Records*int64(topic.RecordBytes)))
}

func (m *ConsumerMeter) ServeHTTP(w http.ResponseWriter, _ *http.Request) { m.read().serve(w) }

func (m *ConsumerMeter) read() *exposition {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := time.Now()
	gaps, fetches := m.pollGapMillis.total(now), m.fetches.total(now)
	e := newExposition(m.group.Members[m.member].ClientID, m.group.Service.Labels(m.member))
	e.gauge("kafka_consumer_coordinator_last_heartbeat_seconds_ago", secondsAgo(now, m.lastHeartbeat))
	e.gauge("kafka_consumer_last_poll_seconds_ago", secondsAgo(now, m.lastPoll))
	// A maximum that never changed would be taken for one old gap.
	longest := m.group.LongestPoll(m.member, now.Sub(now.Truncate(time.Minute)))
	e.gauge("kafka_consumer_time_between_poll_max", max(gaps.max, float64(longest.Milliseconds())))
	e.gauge("kafka_consumer_time_between_poll_avg", gaps.avg())
	e.gauge("kafka_consumer_fetch_manager_fetch_rate", fetches.perSecond(now))
	e.gauge("kafka_consumer_fetch_manager_fetch_size_avg", m.fetchedBytes.total(now).sum/fetches.count)
	e.counterByNode("kafka_consumer_node_incoming_byte_total", m.bytesIn)
	return e
}

// secondsAgo counts whole seconds, and is -1 before the first event, as in Java.
func secondsAgo(now, then time.Time) float64 {
	if then.IsZero() {
		return -1
	}
	return math.Floor(now.Sub(then).Seconds())
}
