package clientmetrics

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// maxExactInt is the limit up to which a float64 holds every integer exactly.
const maxExactInt = 1 << 53

type number = cluster.Maybe[float64]

// Client converts the report. The caller sets Source, Hosts, At and Period.
func (r *Report) Client() cluster.Client {
	v := r.values()
	library, batchBytes, batchRecords := r.labels.Library, v.overall[BatchSizeAvg], v.overall[RecordsPerBatch]
	if library == cluster.Librdkafka || library == "" && r.labels.pythonType {
		batchBytes, batchRecords = v.overall[BatchBytesAvg], cmp.Or(batchRecords, v.overall[BatchSizeAvg])
	}
	batches, compressed := v.total(SentBatches), v.total(SentCompressedBytes)
	bufferUsed := v.overall[BufferUsed]
	if free := ratio(v.overall[BufferFreeBytes], v.overall[BufferBytes]); free.Known {
		bufferUsed = cluster.Some(max(1-free.Value, 0))
	}
	var topicsRead, topicsWritten []string
	switch {
	case r.Role == cluster.Producer:
		topicsWritten = v.topics(RecordsPerSecond, Presence, SentUncompressedBytes, SentCompressedBytes, SentBatches, SentRecords)
	case r.ID == "":
		topicsRead = v.topics(RecordBytesIn, Presence)
	}
	return cluster.Client{
		ID:         r.ID,
		Role:       r.Role,
		Library:    library,
		Group:      r.labels.Group,
		MemberID:   r.labels.MemberID,
		InstanceID: r.labels.GroupInstanceID,
		Rack:       r.labels.Rack,
		Labels:     r.labels.Location,

		ThrottleTimeAvg: duration(v.overall[ThrottleTimeAvgMillis], time.Millisecond),

		LastHeartbeat:    duration(v.overall[LastHeartbeatSeconds], time.Second),
		LastPoll:         duration(v.overall[LastPollSeconds], time.Second),
		PollGapMax:       duration(v.overall[PollGapMaxMillis], time.Millisecond),
		PollGapAvg:       duration(v.overall[PollGapAvgMillis], time.Millisecond),
		FetchesPerSecond: v.overall[FetchesPerSecond],
		FetchBytesAvg:    v.average(FetchBytesAvg),
		LastRebalance:    duration(v.overall[LastRebalanceSeconds], time.Second),
		Partitions:       count(v.overall[Partitions]),
		TopicsRead:       topicsRead,
		Positions:        r.positions(),

		Topics:            topicsWritten,
		BatchBytesAvg:     positive(cmp.Or(batchBytes, ratio(compressed, batches))),
		RecordsPerBatch:   positive(cmp.Or(batchRecords, ratio(v.total(SentRecords), batches))),
		RecordsPerRequest: positive(v.overall[RecordsPerRequest]),
		QueueTimeAvg:      duration(v.overall[QueueTimeAvgMillis], time.Millisecond),
		RequestLatencyAvg: duration(v.overall[RequestLatencyAvgMillis], time.Millisecond),
		RecordsPerSecond:  v.total(RecordsPerSecond),
		CompressionRatio:  positive(cmp.Or(v.overall[CompressionRatio], ratio(compressed, v.total(SentUncompressedBytes)))),
		BufferUsed:        bufferUsed,
		BufferWaitRatio:   v.overall[BufferWaitRatio],

		BytesInByBroker:  v.byBroker(NodeBytesIn),
		BytesOutByBroker: v.byBroker(NodeBytesOut),
		RecordBytesIn:    count(v.total(RecordBytesIn)),
		RecordsIn:        count(v.total(RecordsIn)),
		Heartbeats:       count(v.overall[Heartbeats]),
		Rebalances:       count(v.overall[Rebalances]),
		Retries:          count(v.total(Retries)),
		Errors:           count(v.total(Errors)),
		Splits:           count(v.overall[Splits]),
	}
}

// values holds a report's usable values.
type values struct {
	overall [processLabels]number // for the client as a whole
	parts   []part                // per node or topic, sorted
}

type part struct {
	place
	measure Measure
	value   float64
}

func (r *Report) values() *values {
	var v values
	for _, p := range r.points {
		switch {
		case !usable(p.value) || r.outdated(p) || p.measure.ofPartition():
		case p.place == wholeClient:
			v.overall[p.measure] = cluster.Some(p.value)
		default:
			// Kafka 4.1 reports topic a.b a second time, as a_b.
			v.parts = append(v.parts, part{place{p.node, strings.ReplaceAll(p.topic, ".", "_")}, p.measure, p.value})
		}
	}
	slices.SortFunc(v.parts, func(a, b part) int {
		return cmp.Or(cmp.Compare(a.measure, b.measure), cmp.Compare(a.node, b.node), cmp.Compare(a.topic, b.topic), cmp.Compare(b.value, a.value))
	})
	v.parts = slices.CompactFunc(v.parts, func(a, b part) bool { return a.measure == b.measure && a.place == b.place })
	return &v
}

func (v *values) sumOfParts(m Measure) (sum float64, parts int) {
	for _, p := range v.parts {
		if p.measure == m {
			sum, parts = sum+p.value, parts+1
		}
	}
	return sum, parts
}

// total returns the client's overall value if it reports one, and otherwise the sum
// over its nodes or topics.
func (v *values) total(m Measure) number {
	if sum, parts := v.sumOfParts(m); parts > 0 && !v.overall[m].Known {
		return cluster.Some(sum)
	}
	return v.overall[m]
}

// average returns the client's overall average if it reports one. Micrometer reports
// only per-topic averages, which can be used when there is just one topic.
func (v *values) average(m Measure) number {
	if only, parts := v.sumOfParts(m); parts == 1 && !v.overall[m].Known {
		return cluster.Some(only)
	}
	return v.overall[m]
}

func (v *values) byBroker(m Measure) (bytes map[int32]int64) {
	for _, p := range v.parts {
		if p.measure != m || p.value > maxExactInt {
			continue
		}
		if broker, ok := brokerOf(p.node); ok {
			if bytes == nil {
				bytes = map[int32]int64{}
			}
			bytes[broker] = int64(p.value)
		}
	}
	return bytes
}

func (v *values) topics(of ...Measure) (topics []string) {
	for _, p := range v.parts {
		if p.topic != "" && slices.Contains(of, p.measure) {
			topics = append(topics, p.topic)
		}
	}
	slices.Sort(topics)
	return slices.Compact(topics)
}

func ratio(a, b number) number {
	if quotient := a.Value / b.Value; a.Known && b.Known && usable(quotient) {
		return cluster.Some(quotient)
	}
	return number{}
}

// positive treats zero as unknown, because old clients report it for an empty average.
func positive(n number) number {
	if n.Value > 0 {
		return n
	}
	return number{}
}

func count(n number) cluster.Maybe[int64] {
	if !n.Known || n.Value > maxExactInt {
		return cluster.Maybe[int64]{}
	}
	return cluster.Some(int64(n.Value))
}

func duration(n number, unit time.Duration) cluster.Maybe[time.Duration] {
	nanoseconds := n.Value * float64(unit)
	if !n.Known || nanoseconds >= math.MaxInt64 {
		return cluster.Maybe[time.Duration]{}
	}
	return cluster.Some(time.Duration(nanoseconds))
}
