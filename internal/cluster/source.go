package cluster

// Source is a kind of fact that can be missing on its own.
type Source string

// The sources.
const (
	SourceGroups        Source = "groups"
	SourceOffsets       Source = "offsets"
	SourceConfigs       Source = "configs"
	SourceLogDirs       Source = "log-dirs"
	SourceOffsetsTopic  Source = "offsets-topic"
	SourceBatchHeaders  Source = "batch-headers"
	SourceClientMetrics Source = "client-metrics"
)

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
