package cluster

import "time"

// Role says whether a client reads or writes.
type Role string

// The roles.
const (
	Consumer Role = "consumer"
	Producer Role = "producer"
)

// Client is what one Kafka client reports about itself. Ids repeat across
// processes, so a client is its Source, ID and Role together.
type Client struct {
	Source string // the scrape target, without credentials
	ID     string
	Role   Role
	Hosts  []string  // the addresses of Source's host
	At     time.Time // when the metrics were read; the ages below count back from it

	LastHeartbeat Maybe[time.Duration] // since one was sent, not acknowledged
	LastPoll      Maybe[time.Duration] // since the latest poll began
	// PollGapMax and PollGapAvg cover polls of the last minute or so. A gap that
	// is still open is only in LastPoll.
	PollGapMax       Maybe[time.Duration]
	PollGapAvg       Maybe[time.Duration]
	FetchesPerSecond Maybe[float64]
	FetchBytesAvg    Maybe[float64]
	BytesInByBroker  map[int32]int64 // wire bytes since the client started

	BatchBytesAvg     Maybe[float64]
	RecordsPerRequest Maybe[float64]
	QueueTimeAvg      Maybe[time.Duration]
	CompressionRatio  Maybe[float64] // compressed over uncompressed
}
