package insight

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// Topic is a topic with its traffic and batching.
type Topic struct {
	cluster.Topic
	Team                     string
	Groups                   []string // those with a commit or an assignment here, sorted
	UnderReplicated, Offline int      // partitions

	RecordsPerSecond cluster.Figure[float64]
	BytesPerSecond   cluster.Figure[float64]
	Batching         Batching
}

// Batching describes a topic's recent batches, from sampled headers.
type Batching struct {
	RecordsPerBatch   cluster.Figure[float64]
	BytesPerBatch     cluster.Figure[float64]
	SingleRecordShare cluster.Figure[float64] // of batches, 0 to 1
	HeaderShare       cluster.Figure[float64] // of bytes, 0 to 1
	BatchesPerSecond  cluster.Figure[float64]
	Codec             cluster.Figure[string] // that of most batches

	Sampled   int // batches behind the figures
	SampledAt time.Time
	// Advice is set only where small batches are frequent enough to matter.
	Advice []Advice
}
