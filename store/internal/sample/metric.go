// Package sample derives the samples of history's metrics from a cycle.
package sample

import "github.com/rackpulse/rackpulse/internal/history"

// Kind is a type of entity. The values are stored.
type Kind string

// The kinds.
const (
	ClusterKind Kind = "cluster"
	GroupKind   Kind = "group"
	TopicKind   Kind = "topic"
)

// KindOf returns the kind of entity that has the metric.
func KindOf(m history.Metric) Kind {
	switch {
	case m < history.GroupLag:
		return ClusterKind
	case m < history.TopicProduceRate:
		return GroupKind
	}
	return TopicKind
}

// RolledUp reports whether the metric is kept in rollups after its detail expires.
func RolledUp(m history.Metric) bool {
	return m < history.MemberPollGap || m >= history.TopicProduceRate
}

// AnyKeyed reports whether keep selects a metric that has a series for each member or partition.
func AnyKeyed(keep func(history.Metric) bool) bool {
	for m := history.MemberPollGap; m < history.TopicProduceRate; m++ {
		if keep(m) {
			return true
		}
	}
	return false
}

// Scale returns what a metric is multiplied by to store it as an integer. It is
// part of the format: a metric's scale must never change.
func Scale(m history.Metric) float64 {
	switch m {
	case history.GroupBehind, history.GroupPollGap, history.GroupHeartbeatAge,
		history.MemberPollGap, history.MemberHeartbeatAge,
		history.ClusterProduceRate, history.GroupProduceRate, history.GroupConsumeRate, history.TopicProduceRate,
		history.TopicBatchRate, history.TopicSingleRecordShare:
		return 1000
	case history.TopicByteRate, history.TopicRecordsPerBatch, history.TopicBytesPerBatch:
		return 100
	default:
		return 1
	}
}
