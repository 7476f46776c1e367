// Package rdkafka reads the statistics that librdkafka emits as JSON.
package rdkafka

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/rackpulse/rackpulse/collector/internal/clientmetrics"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// statistics holds the fields that are used. Old versions lack many.
type statistics struct {
	Name        string            `json:"name"` // as in "billing#consumer-1"
	ClientID    string            `json:"client_id"`
	Type        cluster.Role      `json:"type"`
	ClockMicros float64           `json:"ts"`
	AgeMicros   *float64          `json:"age"`
	Queued      *float64          `json:"msg_cnt"`
	MaxQueued   float64           `json:"msg_max"`
	QueuedBytes float64           `json:"msg_size"`
	MaxBytes    float64           `json:"msg_size_max"`
	RecordBytes *float64          `json:"rxmsg_bytes"`
	Brokers     map[string]broker `json:"brokers"`
	Topics      map[string]topic  `json:"topics"`
	Group       struct {
		Rebalances         *float64 `json:"rebalance_cnt"`
		RebalanceAgeMillis *float64 `json:"rebalance_age"`
		Partitions         *float64 `json:"assignment_size"`
	} `json:"cgrp"`
	// Recipe is what recipes/python adds to librdkafka's statistics.
	Recipe struct {
		Instance          string   `json:"instance"`
		Group             string   `json:"group"`
		MemberID          string   `json:"member_id"`
		Rack              string   `json:"rack"`
		LastPollSeconds   *float64 `json:"last_poll_seconds"`
		PollGapMaxSeconds *float64 `json:"poll_gap_max_seconds"`
	} `json:"rackpulse"`
}

type broker struct {
	NodeID          *float64 `json:"nodeid"`
	Source          string   `json:"source"`
	BytesIn         *float64 `json:"rxbytes"`
	BytesOut        *float64 `json:"txbytes"`
	QueueMicros     window   `json:"int_latency"`
	RoundTripMicros window   `json:"rtt"`
	ThrottleMillis  window   `json:"throttle"`
	Requests        struct {
		Heartbeat float64 `json:"Heartbeat"`
	} `json:"req"`
}

type topic struct {
	BatchBytes   window               `json:"batchsize"`
	BatchRecords window               `json:"batchcnt"`
	Partitions   map[string]partition `json:"partitions"`
}

type partition struct {
	Assigned   bool     `json:"desired"`
	FetchState string   `json:"fetch_state"`
	Queued     float64  `json:"fetchq_cnt"`
	NextFetch  *float64 `json:"next_offset"`
	Position   *float64 `json:"app_offset"`
}

// position is the next offset to read, or NaN. The library has none until it has handed
// over a record, but with nothing queued that is the offset that it fetches next.
func (p *partition) position() float64 {
	switch {
	case orNaN(p.Position) >= 0:
		return *p.Position
	case p.FetchState == "active" && p.Queued == 0:
		return orNaN(p.NextFetch)
	}
	return math.NaN()
}

// window holds statistics since the previous report. Its "avg" field is not used,
// because it is truncated to an integer.
type window struct {
	Sum   float64 `json:"sum"`
	Count float64 `json:"cnt"`
}

func (w *window) add(other window) {
	if other.Count > 0 {
		w.Sum, w.Count = w.Sum+other.Sum, w.Count+other.Count
	}
}

// mean is NaN for an empty window.
func (w window) mean() float64 { return w.Sum / w.Count }

// maxObjects limits the brokers, topics and partitions that are decoded, as an empty one takes
// many times its size in memory. Real statistics pass the limit on JSON values first.
const maxObjects = 100_000

// Read adds one statistics object to reading.
func Read(object []byte, reading *clientmetrics.Reading) error {
	if bytes.Count(object, []byte("{"))+bytes.Count(object, []byte("null")) > maxObjects {
		return &clientmetrics.LimitError{Limit: maxObjects, Of: "JSON objects"}
	}
	var stats statistics
	if err := clientmetrics.DecodeJSON(bytes.TrimPrefix(object, []byte("\uFEFF")), &stats, "librdkafka's statistics", nil); err != nil {
		return err
	}
	out := sink{reading: reading, role: stats.Type, labels: stats.labels()}
	switch stats.Type {
	case cluster.Consumer:
		stats.consumer(&out)
	case cluster.Producer:
		stats.producer(&out)
	default:
		return errors.New(`it is not librdkafka's statistics, whose "type" is "consumer" or "producer"`)
	}
	var throttleMillis window
	for _, b := range stats.Brokers {
		throttleMillis.add(b.ThrottleMillis)
	}
	out.put(clientmetrics.ThrottleTimeAvgMillis, throttleMillis.mean())
	out.put(clientmetrics.Presence, 1)
	return out.err
}

func (s *statistics) labels() clientmetrics.Labels {
	id, handle := s.Name, ""
	if at := strings.LastIndexByte(s.Name, '#'); at >= 0 {
		id, handle = s.Name[:at], s.Name[at+1:]
	}
	if s.Recipe.Instance != "" {
		handle = "" // the instance is unique, and is known before the first statistics arrive
	} else if s.AgeMicros != nil {
		// Processes on one host may share names, so add the client's start time.
		handle += "@" + strconv.FormatInt(int64(s.ClockMicros-*s.AgeMicros), 36)
	}
	var labels clientmetrics.Labels
	labels.Library = cluster.Librdkafka
	for _, label := range [...][2]string{
		{"client_id", cmp.Or(s.ClientID, id)},
		{"instance", s.Recipe.Instance},
		{"exported_instance", handle},
		{"group_id", s.Recipe.Group},
		{"member_id", s.Recipe.MemberID},
		{"client_rack", s.Recipe.Rack},
	} {
		labels.Set([]byte(label[0]), []byte(label[1]))
	}
	return labels
}

func (s *statistics) consumer(out *sink) {
	out.put(clientmetrics.LastPollSeconds, orNaN(s.Recipe.LastPollSeconds))
	out.put(clientmetrics.PollGapMaxMillis, orNaN(s.Recipe.PollGapMaxSeconds)*1000)
	out.put(clientmetrics.RecordBytesIn, orNaN(s.RecordBytes))
	out.put(clientmetrics.Partitions, orNaN(s.Group.Partitions))
	out.put(clientmetrics.Rebalances, orNaN(s.Group.Rebalances))
	if orNaN(s.Group.Rebalances) > 0 {
		out.put(clientmetrics.LastRebalanceSeconds, orNaN(s.Group.RebalanceAgeMillis)/1000)
	}
	var heartbeats float64
	for _, b := range s.Brokers {
		heartbeats += b.Requests.Heartbeat
	}
	if heartbeats > 0 { // librdkafka does not count KIP-848 heartbeats
		out.put(clientmetrics.Heartbeats, heartbeats)
	}
	s.byNode(out, clientmetrics.NodeBytesIn, func(b broker) *float64 { return b.BytesIn })
	s.positions(out)
}

func (s *statistics) positions(out *sink) {
	for name, t := range s.Topics {
		out.labels.Set([]byte("topic"), []byte(name))
		for id, p := range t.Partitions {
			if p.Assigned {
				out.labels.Partition = id
				out.put(clientmetrics.PartitionOffset, p.position())
			}
		}
		out.labels.Topic, out.labels.Partition = "", ""
	}
}

func (s *statistics) producer(out *sink) {
	var batchBytes, batchRecords, queueMicros, roundTripMicros window
	for name, t := range s.Topics {
		out.labels.Set([]byte("topic"), []byte(name))
		out.put(clientmetrics.Presence, 1)
		out.labels.Topic = ""
		batchBytes.add(t.BatchBytes)
		batchRecords.add(t.BatchRecords)
	}
	for _, b := range s.Brokers {
		queueMicros.add(b.QueueMicros)
		roundTripMicros.add(b.RoundTripMicros)
	}
	out.put(clientmetrics.BatchBytesAvg, batchBytes.mean())
	out.put(clientmetrics.RecordsPerBatch, batchRecords.mean())
	out.put(clientmetrics.QueueTimeAvgMillis, queueMicros.mean()/1000)
	out.put(clientmetrics.RequestLatencyAvgMillis, roundTripMicros.mean()/1000)
	out.put(clientmetrics.BufferUsed, s.bufferUsed())
	// Retries stay unknown: txretries counts resent requests of any kind, and not the
	// records that a failed produce request puts back in their queue.
	s.byNode(out, clientmetrics.NodeBytesOut, func(b broker) *float64 { return b.BytesOut })
}

// bufferUsed returns the larger of the used shares of the queue's byte and message
// limits. A message limit of zero means unlimited.
func (s *statistics) bufferUsed() float64 {
	used := s.QueuedBytes / s.MaxBytes
	if s.MaxQueued > 0 {
		used = max(used, orNaN(s.Queued)/s.MaxQueued)
	}
	return used
}

// byNode adds the bytes per broker id. It skips logical brokers, because a coordinator
// repeats a real broker's id. It sums by id, because a broker that has moved is listed
// under both addresses.
func (s *statistics) byNode(out *sink, measure clientmetrics.Measure, bytesOf func(broker) *float64) {
	sums := map[int]float64{}
	for name, b := range s.Brokers {
		logical := b.Source == "logical" || b.Source == "internal" || strings.HasSuffix(name, "Coordinator")
		if !logical && b.NodeID != nil && *b.NodeID >= 0 && bytesOf(b) != nil {
			sums[int(*b.NodeID)] += *bytesOf(b)
		}
	}
	for node, sum := range sums {
		out.labels.Node = strconv.Itoa(node)
		out.put(measure, sum)
	}
	out.labels.Node = ""
}

// sink adds one client's values to a reading, and keeps the first error.
type sink struct {
	reading *clientmetrics.Reading
	role    cluster.Role
	labels  clientmetrics.Labels
	err     error
}

func (s *sink) put(measure clientmetrics.Measure, value float64) {
	if s.err == nil {
		s.err = s.reading.Add(clientmetrics.Metric{Role: s.role, Measure: measure}, s.labels, clientmetrics.Sample{Value: value})
	}
}

func orNaN(value *float64) float64 {
	if value == nil {
		return math.NaN()
	}
	return *value
}
