// Package clientmetrics turns the metrics that Kafka clients report, in any
// exporter's spelling, into [cluster.Client]. It knows nothing of how they
// arrive.
package clientmetrics

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// Reading gathers the samples of one source at one moment. Its zero value is
// ready to use.
type Reading struct {
	clients map[clientKey]*samples
}

type clientKey struct {
	id   string
	role cluster.Role
}

// samples holds one client's values as reported, NaN and all.
type samples struct {
	values       [measures]cluster.Maybe[float64]
	fetchByTopic map[string]float64
	bytesByNode  map[string]float64
}

// Add takes one sample. It ignores those that it does not understand.
func (r *Reading) Add(name string, labels []Label, value float64) {
	m, ok := lookUp(name)
	if !ok {
		return
	}
	about := seriesOf(labels)
	if about.client == "" {
		return
	}
	s := r.samplesOf(clientKey{about.client, m.role})
	switch {
	case m.measure == nodeBytesIn:
		s.bytesByNode[about.node] = value
	case m.measure == fetchBytesAvg && about.topic != "":
		// Kafka 4.1 reports topic a.b a second time, as a_b.
		s.fetchByTopic[strings.ReplaceAll(about.topic, ".", "_")] = value
	case about.topic == "" && about.node == "":
		s.values[m.measure] = cluster.Some(value)
	}
}

func (r *Reading) samplesOf(key clientKey) *samples {
	if r.clients == nil {
		r.clients = map[clientKey]*samples{}
	}
	if r.clients[key] == nil {
		r.clients[key] = &samples{fetchByTopic: map[string]float64{}, bytesByNode: map[string]float64{}}
	}
	return r.clients[key]
}

// Clients returns the clients by id and role. Source, Hosts and At are the
// caller's to fill.
func (r *Reading) Clients() []cluster.Client {
	clients := make([]cluster.Client, 0, len(r.clients))
	for key, s := range r.clients {
		clients = append(clients, cluster.Client{
			ID:   key.id,
			Role: key.role,

			LastHeartbeat:    duration(s.values[lastHeartbeatSeconds], time.Second),
			LastPoll:         duration(s.values[lastPollSeconds], time.Second),
			PollGapMax:       duration(s.values[pollGapMaxMillis], time.Millisecond),
			PollGapAvg:       duration(s.values[pollGapAvgMillis], time.Millisecond),
			FetchesPerSecond: usable(s.values[fetchesPerSecond]),
			FetchBytesAvg:    s.fetchBytes(),
			BytesInByBroker:  s.bytesByBroker(),

			BatchBytesAvg:     positive(cmp.Or(s.values[batchBytesAvg], s.values[batchSizeAvg])),
			RecordsPerRequest: positive(s.values[recordsPerRequest]),
			QueueTimeAvg:      duration(s.values[queueTimeAvgMillis], time.Millisecond),
			CompressionRatio:  positive(s.values[compressionRatio]),
		})
	}
	slices.SortFunc(clients, func(a, b cluster.Client) int {
		return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.Role, b.Role))
	})
	return clients
}

// fetchBytes prefers the client's own average. Micrometer keeps only those per
// topic, which equal it for one topic but cannot be combined for several.
func (s *samples) fetchBytes() cluster.Maybe[float64] {
	if overall := usable(s.values[fetchBytesAvg]); overall.Known {
		return overall
	}
	var only cluster.Maybe[float64]
	for _, value := range s.fetchByTopic {
		if average := usable(cluster.Some(value)); average.Known {
			if only.Known {
				return cluster.Maybe[float64]{}
			}
			only = average
		}
	}
	return only
}

// bytesByBroker adds a coordinator's connection to its broker's. It leaves out
// bootstrap connections and the client-wide total.
func (s *samples) bytesByBroker() map[int32]int64 {
	const largestExact = 1 << 53
	var byBroker map[int32]int64
	for node, bytes := range s.bytesByNode {
		if broker, ok := brokerOf(node); ok && bytes >= 0 && bytes <= largestExact {
			if byBroker == nil {
				byBroker = map[int32]int64{}
			}
			byBroker[broker] += int64(bytes)
		}
	}
	return byBroker
}

// usable drops Kafka's ways of saying "nothing yet": NaN, -Infinity and -1.
func usable(m cluster.Maybe[float64]) cluster.Maybe[float64] {
	if m.Value >= 0 && !math.IsInf(m.Value, 1) {
		return m
	}
	return cluster.Maybe[float64]{}
}

// positive also drops zero, which old clients report for an empty average.
func positive(m cluster.Maybe[float64]) cluster.Maybe[float64] {
	if m.Value > 0 {
		return usable(m)
	}
	return cluster.Maybe[float64]{}
}

func duration(m cluster.Maybe[float64], unit time.Duration) cluster.Maybe[time.Duration] {
	nanoseconds := m.Value * float64(unit)
	if !usable(m).Known || nanoseconds >= math.MaxInt64 {
		return cluster.Maybe[time.Duration]{}
	}
	return cluster.Some(time.Duration(nanoseconds))
}
