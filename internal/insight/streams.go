package insight

import "github.com/rackpulse/rackpulse/internal/cluster"

// Streams tells a Kafka Streams application's inputs from its internal topics.
type Streams struct {
	Topics []StreamsTopic // by name
	// InputLag and InternalLag add up to the group's lag.
	InputLag, InternalLag cluster.Figure[int64]
}

// StreamsTopic is a topic that an application reads or owns.
type StreamsTopic struct {
	Name string
	Role StreamsRole
	Lag  cluster.Figure[int64]
}

// StreamsRole says what a topic is to a Kafka Streams application.
type StreamsRole string

// The roles. All but StreamsInput are internal: the application creates the topic.
const (
	StreamsInput          StreamsRole = "input"
	StreamsRepartition    StreamsRole = "repartition"
	StreamsChangelog      StreamsRole = "changelog"
	StreamsForeignKeyJoin StreamsRole = "foreign-key-join"
)

// StreamsOwner is the application whose internal topic a topic is.
type StreamsOwner struct {
	Application string // its application.id, which is its group's name
	Role        StreamsRole
}
