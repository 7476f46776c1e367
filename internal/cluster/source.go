package cluster

import "time"

// SourceState says how much of a source was available.
type SourceState string

// The source states.
const (
	SourceOK      SourceState = "ok"
	SourcePartial SourceState = "partial"
	SourceFailed  SourceState = "failed"
	SourceOff     SourceState = "off"
)

// SourceStatus is one source's health in one cycle.
type SourceStatus struct {
	Source Source
	State  SourceState
	Detail string // a sentence on what was read or what went wrong
	Remedy string // the ACL or setting that would supply the rest
}

// FeedKind is a way in which client metrics arrive.
type FeedKind string

// The kinds of feed.
const (
	ScrapeFeed     FeedKind = "scrape"
	FederationFeed FeedKind = "federation"
	OTLPFeed       FeedKind = "otlp"
	PluginFeed     FeedKind = "plugin"
	LibrdkafkaFeed FeedKind = "librdkafka"
	TextFeed       FeedKind = "text" // Prometheus text, pushed
)

// Feed is the health of one scrape target, target file or push route.
type Feed struct {
	Kind    FeedKind
	Name    string // the target without credentials, the file or the route
	State   SourceState
	Detail  string // a sentence on what arrived, was skipped or went wrong
	Clients int
	LastOK  time.Time // zero if nothing ever arrived
}
