package insight

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// BatchPlan is the producer settings to try.
type BatchPlan struct {
	Linger     time.Duration
	BatchBytes int64
	Codec      cluster.Maybe[cluster.Codec] // unknown keeps the present one
}

// Range holds an estimate and how far it may lie to either side.
type Range struct{ Low, Expected, High float64 }

// Wide reports whether the ends differ enough to be shown.
func (r Range) Wide() bool { return r.High-r.Low > 0.01*max(r.High, -r.Low) }

// Prediction says what a plan would do. Its bytes are those of one copy.
type Prediction struct {
	// Missing is the step that would allow a prediction. If it is set, no other
	// field is. Otherwise every figure is inferred.
	Missing string

	// Now comes from the same batches as the prediction, so compare with it.
	Now struct{ RecordsPerBatch, BatchesPerSecond, BytesPerSecond float64 }

	RecordsPerBatch     Range
	BatchesPerSecond    Range
	BytesPerSecond      Range
	SavedBytesPerSecond Range // negative if the plan costs more
	AddedLatencySeconds Range // a record's mean wait for its batch, less today's

	// Compression is false where bytes leave out any change in compression.
	Compression bool
	Sampled     int      // batches behind it
	Notes       []string // what it assumes and leaves out, in sentences
}

// BatchSample is the latest sampled batches of a topic, kept for the pure
// functions that pages call.
type BatchSample struct {
	Runs []SampledRun // oldest first
	// Coverage is the share of the topic's records that go to the partitions in
	// Runs, which stand for the rest. Zero means all.
	Coverage float64
	// BrokerCodec is set where the topic's compression.type overrides producers'.
	BrokerCodec bool
	// Compression is empty unless compression is predicted for the topic.
	Compression cluster.CompressionTrial
}

// SampledRun is consecutive batches of one partition.
type SampledRun struct {
	Partition int32
	At        time.Time
	// PerSecond is how often a second the topic takes in each of these batches, or
	// one that it stands for.
	PerSecond float64
	Batches   []SampledBatch
}

// SampledBatch is a producer's batch, in the least space.
type SampledBatch struct {
	Producer       int64 // or cluster.NoProducer
	Records, Bytes int32
	// Start is its first record's time, counted from the run's, and Spread the time
	// from there to its latest record. Both are in milliseconds, and need Timed.
	Start, Spread int32
	Timed         bool
	Codec         cluster.Codec
	Transactional bool
}
