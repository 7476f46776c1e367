package history

import "time"

// Metric names a stored series. The numbers are stored, so new ones go at the
// end of their block.
type Metric uint16

// Metrics of a cluster. The subject is empty.
const (
	ClusterLag             Metric = 1 + iota // records
	ClusterGroupsInTrouble                   // groups
	ClusterProduceRate                       // records a second
)

// Metrics of a group. The subject is its name.
const (
	GroupLag           Metric = 100 + iota // records
	GroupBehind                            // seconds
	GroupProduceRate                       // records a second
	GroupConsumeRate                       // records a second
	GroupPollGap                           // seconds; the longest of the cycle, unless that is only an upper bound
	GroupHeartbeatAge                      // seconds; the worst member's, unless that is only an upper bound
	GroupMembers                           // members
	GroupSeverity                          // an insight.Severity; absent while the verdict is unknown
	GroupVerdict                           // see EncodeVerdict; absent while the verdict is unknown
	GroupLagAtLeast                        // 1 while GroupLag is only a lower bound, and otherwise absent
	GroupBehindAtLeast                     // the same for GroupBehind
)

// Metrics of a group that have a series for each member or partition, keyed by
// its name or label. They are kept only as detail, and as a finding's evidence.
const (
	MemberPollGap        Metric = 200 + iota // seconds; as GroupPollGap
	MemberHeartbeatAge                       // seconds; as GroupHeartbeatAge
	PartitionLag                             // records
	PartitionCommit                          // offset
	MemberPollBound                          // whole seconds; an upper bound, where that is all that is known and is below the limit
	MemberHeartbeatBound                     // as MemberPollBound
)

// Metrics of a topic. The subject is its name; the history is that of the latest
// topic id under that name.
const (
	TopicProduceRate       Metric = 300 + iota // records a second
	TopicByteRate                              // bytes a second
	TopicRecordsPerBatch                       // records
	TopicBytesPerBatch                         // bytes
	TopicBatchRate                             // batches a second
	TopicSingleRecordShare                     // of batches, 0 to 1
)

// SeriesQuery asks for some metrics of one subject.
type SeriesQuery struct {
	Cluster string
	Subject string
	Metrics []Metric // all of a cluster, all of a group or all of a topic
	Range
	MaxPoints int // per series
	// A group can have a million series, so only some get their points, and the others may be
	// listed without any. Those are the series on Page or, if that is zero, as many of each
	// metric as Highest says, by their highest sample. A Highest of zero means 1,000.
	Page
	Highest int
}

// Series is one metric over time. What was unknown or unobserved has no point.
type Series struct {
	Metric Metric
	Key    string  // the member or partition; else empty
	Points []Point // oldest first; see SeriesQuery.Page
}

// Point summarises the samples from At to At + Span. If the next point begins later
// than that, there is a gap.
type Point struct {
	At             time.Time
	Span           time.Duration
	Min, Mean, Max float64
}
