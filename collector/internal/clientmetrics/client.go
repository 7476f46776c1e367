package clientmetrics

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// largestExact is the largest count that a float holds exactly.
const largestExact = 1 << 53

type number = cluster.Maybe[float64]

// Client returns what the report says. Source, Hosts, At and Period are the
// caller's to fill.
func (r *Report) Client() cluster.Client {
	f := r.figures()
	library, batchBytes, batchRecords := r.about.Library, f.whole[BatchSizeAvg], f.whole[RecordsPerBatch]
	if library == cluster.Librdkafka || library == "" && r.about.pythonType {
		batchBytes, batchRecords = f.whole[BatchBytesAvg], cmp.Or(batchRecords, f.whole[BatchSizeAvg])
	}
	batches, compressed := f.total(SentBatches), f.total(SentCompressedBytes)
	bufferUsed := f.whole[BufferUsed]
	if free := ratio(f.whole[BufferFreeBytes], f.whole[BufferBytes]); free.Known {
		bufferUsed = cluster.Some(max(1-free.Value, 0))
	}
	return cluster.Client{
		ID:         r.ID,
		Role:       r.Role,
		Library:    library,
		Group:      r.about.Group,
		MemberID:   r.about.MemberID,
		InstanceID: r.about.GroupInstanceID,
		Rack:       r.about.Rack,
		Labels:     r.about.Where,

		LastHeartbeat:    duration(f.whole[LastHeartbeatSeconds], time.Second),
		LastPoll:         duration(f.whole[LastPollSeconds], time.Second),
		PollGapMax:       duration(f.whole[PollGapMaxMillis], time.Millisecond),
		PollGapAvg:       duration(f.whole[PollGapAvgMillis], time.Millisecond),
		FetchesPerSecond: f.whole[FetchesPerSecond],
		FetchBytesAvg:    f.average(FetchBytesAvg),
		LastRebalance:    duration(f.whole[LastRebalanceSeconds], time.Second),
		Partitions:       count(f.whole[Partitions]),

		Topics:            f.topicsWritten(r.Role),
		BatchBytesAvg:     positive(cmp.Or(batchBytes, ratio(compressed, batches))),
		RecordsPerBatch:   positive(cmp.Or(batchRecords, ratio(f.total(SentRecords), batches))),
		RecordsPerRequest: positive(f.whole[RecordsPerRequest]),
		QueueTimeAvg:      duration(f.whole[QueueTimeAvgMillis], time.Millisecond),
		RequestLatencyAvg: duration(f.whole[RequestLatencyAvgMillis], time.Millisecond),
		RecordsPerSecond:  f.total(RecordsPerSecond),
		CompressionRatio:  positive(cmp.Or(f.whole[CompressionRatio], ratio(compressed, f.total(SentUncompressedBytes)))),
		BufferUsed:        bufferUsed,
		BufferWaitRatio:   f.whole[BufferWaitRatio],

		BytesInByBroker:  f.byBroker(NodeBytesIn),
		BytesOutByBroker: f.byBroker(NodeBytesOut),
		RecordBytesIn:    count(f.total(RecordBytesIn)),
		Heartbeats:       count(f.whole[Heartbeats]),
		Rebalances:       count(f.whole[Rebalances]),
		Retries:          count(f.total(Retries)),
		Errors:           count(f.total(Errors)),
		Splits:           count(f.whole[Splits]),
	}
}

// figures are a report's usable values.
type figures struct {
	whole [processLabels]number // for the client as a whole
	parts []part                // by node or topic, in order
}

type part struct {
	series
	value float64
}

func (r *Report) figures() *figures {
	var f figures
	for s, sample := range r.series {
		switch {
		case !usable(sample.Value) || r.outdated(sample):
		case s.node == "" && s.topic == "":
			f.whole[s.measure] = cluster.Some(sample.Value)
		default:
			// Kafka 4.1 reports topic a.b a second time, as a_b.
			s.topic = strings.ReplaceAll(s.topic, ".", "_")
			f.parts = append(f.parts, part{s, sample.Value})
		}
	}
	slices.SortFunc(f.parts, func(a, b part) int {
		return cmp.Or(cmp.Compare(a.measure, b.measure), cmp.Compare(a.node, b.node), cmp.Compare(a.topic, b.topic), cmp.Compare(b.value, a.value))
	})
	f.parts = slices.CompactFunc(f.parts, func(a, b part) bool { return a.series == b.series })
	return &f
}

func (f *figures) sumOfParts(m Measure) (sum float64, parts int) {
	for _, p := range f.parts {
		if p.measure == m {
			sum, parts = sum+p.value, parts+1
		}
	}
	return sum, parts
}

// total takes the client's own total or else adds its parts, never both.
func (f *figures) total(m Measure) number {
	if sum, parts := f.sumOfParts(m); parts > 0 && !f.whole[m].Known {
		return cluster.Some(sum)
	}
	return f.whole[m]
}

// average prefers the client's own. Micrometer keeps only those per topic, which
// equal it for one topic but cannot be combined for several.
func (f *figures) average(m Measure) number {
	if only, parts := f.sumOfParts(m); parts == 1 && !f.whole[m].Known {
		return cluster.Some(only)
	}
	return f.whole[m]
}

func (f *figures) byBroker(m Measure) (bytes map[int32]int64) {
	for _, p := range f.parts {
		if p.measure != m || p.value > largestExact {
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

func (f *figures) topicsWritten(role cluster.Role) (topics []string) {
	for _, p := range f.parts {
		if role == cluster.Producer && p.topic != "" && (p.measure == RecordsPerSecond || p.measure == Presence) {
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

// positive drops zero, which old clients report for an empty average.
func positive(n number) number {
	if n.Value > 0 {
		return n
	}
	return number{}
}

func count(n number) cluster.Maybe[int64] {
	if !n.Known || n.Value > largestExact {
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
