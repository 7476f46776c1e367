package insight

import "github.com/rackpulse/rackpulse/internal/cluster"

// Topic is a topic with its traffic and batching.
type Topic struct {
	cluster.Topic
	Team                     string
	Groups                   []string // those with a commit or an assignment here, sorted
	UnderReplicated, Offline int      // counts of partitions

	RecordsPerSecond cluster.Figure[float64]
	BytesPerSecond   cluster.Figure[float64]
	Batching         Batching
}
