package insight

import "github.com/rackpulse/rackpulse/internal/cluster"

// ReaderKind says what runs as a group, whichever protocol it uses.
type ReaderKind string

// The kinds.
const (
	ConsumerGroup      ReaderKind = "consumer-group"
	StreamsApplication ReaderKind = "streams-application"
	ConnectSink        ReaderKind = "connect-sink"
	ConnectWorkers     ReaderKind = "connect-workers"
	ShareGroup         ReaderKind = "share-group"
	SelfAssigned       ReaderKind = "self-assigned"
	OtherGroup         ReaderKind = "other"
)

var readerKindLabels = map[ReaderKind]string{
	ConsumerGroup:      "Consumer group",
	StreamsApplication: "Streams application",
	ConnectSink:        "Connect sink",
	ConnectWorkers:     "Connect workers",
	ShareGroup:         "Share group",
	SelfAssigned:       "Self-assigned reader",
	OtherGroup:         "Not a consumer group",
}

// Label returns the kind in plain words.
func (k ReaderKind) Label() string { return readerKindLabels[k] }

// ReaderKind returns what runs as the group.
func (g *Group) ReaderKind() ReaderKind {
	switch {
	case g.Sink != nil && !g.Sink.Guessed:
		return ConnectSink
	case g.Streams != nil:
		return StreamsApplication
	case g.Kind == cluster.KindConnect:
		return ConnectWorkers
	case g.Kind == cluster.KindShare:
		return ShareGroup
	case g.Kind == cluster.KindOther:
		return OtherGroup
	case !g.Kind.Has(cluster.Members):
		return SelfAssigned
	}
	return ConsumerGroup
}
