// Package series holds time series in each form that they pass through: chains of changes,
// sealed detail, rollups and the points of a chart. Times are Unix milliseconds.
package series

import (
	"cmp"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/history"
)

// The lengths of buckets and blobs.
const (
	FiveMinutes = int64(5 * time.Minute / time.Millisecond)
	Hour        = 12 * FiveMinutes
	Day         = 24 * Hour
)

// Floor returns the start of the bucket that holds t.
func Floor(t, step int64) int64 { return t - (t%step+step)%step }

// ID identifies one series of an entity.
type ID struct {
	Metric history.Metric
	Key    string
}

func (id ID) compare(other ID) int {
	return cmp.Or(cmp.Compare(id.Metric, other.Metric), cmp.Compare(id.Key, other.Key))
}

// Filter selects the metrics to decode.
type Filter func(history.Metric) bool

// All selects every metric.
func All(history.Metric) bool { return true }

// Only selects those metrics.
func Only(metrics []history.Metric) Filter {
	return func(m history.Metric) bool { return slices.Contains(metrics, m) }
}

// partitionMetrics have a blob of their own in changes and detail, because they are
// most of the samples and few charts draw them.
var partitionMetrics = [...]history.Metric{history.PartitionLag, history.PartitionCommit}

func ofPartitions(m history.Metric) bool { return slices.Contains(partitionMetrics[:], m) }

// NeedsPartitions reports whether keep selects anything in the partitions' blob.
func (keep Filter) NeedsPartitions() bool { return slices.ContainsFunc(partitionMetrics[:], keep) }
