// Package clientjson is the JSON form of a client's own metrics, shared by the API and
// "rackpulse inspect". Its field names are released. An unknown value is null.
package clientjson

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

type (
	number = cluster.Maybe[float64]
	count  = cluster.Maybe[int64]
)

// Labels say where a client runs.
type Labels struct {
	Pod       *string `json:"pod"`
	Namespace *string `json:"namespace"`
	Zone      *string `json:"zone"`
	Workload  *string `json:"workload"`
	Node      *string `json:"node"`
}

// Client is what one client reports. Every figure in it is measured.
type Client struct {
	ClientID   string     `json:"client_id"`
	Role       string     `json:"role" doc:"consumer or producer"`
	Source     *string    `json:"source" doc:"The process"`
	Hosts      []string   `json:"hosts"`
	ReadAt     *time.Time `json:"read_at" doc:"When the ages were read"`
	Library    *string    `json:"library"`
	Group      *string    `json:"group"`
	MemberID   *string    `json:"member_id"`
	InstanceID *string    `json:"instance_id"`
	Rack       *string    `json:"rack"`
	Labels     Labels     `json:"labels"`

	ThrottleTimeAvgSeconds number `json:"throttle_time_avg_seconds" doc:"The delay that quotas added to a recent fetch or produce request"`

	LastHeartbeatSeconds number `json:"last_heartbeat_seconds"`
	LastPollSeconds      number `json:"last_poll_seconds"`
	PollGapMaxSeconds    number `json:"poll_gap_max_seconds" doc:"Of the gaps that finished in about the last minute"`
	PollGapAvgSeconds    number `json:"poll_gap_avg_seconds"`
	LastRebalanceSeconds number `json:"last_rebalance_seconds"`
	FetchesPerSecond     number `json:"fetches_per_second"`
	FetchBytesAvg        number `json:"fetch_bytes_avg"`
	PartitionCount       count  `json:"partition_count"`

	Topics                   []string `json:"topics" doc:"Those it has written to, with an underscore for each dot"`
	RecordsPerSecond         number   `json:"records_per_second"`
	RequestLatencyAvgSeconds number   `json:"request_latency_avg_seconds"`
	BatchBytesAvg            number   `json:"batch_bytes_avg"`
	RecordsPerBatch          number   `json:"records_per_batch"`
	RecordsPerRequest        number   `json:"records_per_request"`
	QueueTimeAvgSeconds      number   `json:"queue_time_avg_seconds"`
	CompressionRatio         number   `json:"compression_ratio" doc:"Compressed size over uncompressed"`
	BufferUsedShare          number   `json:"buffer_used_share"`
	BufferWaitShare          number   `json:"buffer_wait_share" doc:"Of the time, during which sends wait for the buffer"`

	BytesInByBroker  map[int32]int64 `json:"bytes_in_by_broker" doc:"Running totals on the wire, by broker id"`
	BytesOutByBroker map[int32]int64 `json:"bytes_out_by_broker"`
	RecordBytesIn    count           `json:"record_bytes_in" doc:"A running total, decompressed"`
	HeartbeatCount   count           `json:"heartbeat_count"`
	RebalanceCount   count           `json:"rebalance_count"`
	RetryCount       count           `json:"retry_count"`
	ErrorCount       count           `json:"error_count"`
	SplitCount       count           `json:"split_count"`
}

// Of converts a client's metrics.
func Of(c *cluster.Client) Client {
	converted := Client{
		ClientID: c.ID, Role: string(c.Role), Source: nullString(c.Source), Hosts: append([]string{}, c.Hosts...),
		Library: nullString(string(c.Library)), Group: nullString(c.Group), MemberID: nullString(c.MemberID),
		InstanceID: nullString(c.InstanceID), Rack: nullString(c.Rack), Labels: LabelsOf(c.Labels),

		ThrottleTimeAvgSeconds: seconds(c.ThrottleTimeAvg),

		LastHeartbeatSeconds: seconds(c.LastHeartbeat), LastPollSeconds: seconds(c.LastPoll),
		PollGapMaxSeconds: seconds(c.PollGapMax), PollGapAvgSeconds: seconds(c.PollGapAvg),
		LastRebalanceSeconds: seconds(c.LastRebalance), PartitionCount: c.Partitions,
		FetchesPerSecond: c.FetchesPerSecond, FetchBytesAvg: c.FetchBytesAvg,

		Topics: append([]string{}, c.Topics...), RecordsPerSecond: c.RecordsPerSecond, RequestLatencyAvgSeconds: seconds(c.RequestLatencyAvg),
		BatchBytesAvg: c.BatchBytesAvg, RecordsPerBatch: c.RecordsPerBatch, RecordsPerRequest: c.RecordsPerRequest,
		QueueTimeAvgSeconds: seconds(c.QueueTimeAvg), CompressionRatio: c.CompressionRatio,
		BufferUsedShare: c.BufferUsed, BufferWaitShare: c.BufferWaitRatio,

		BytesInByBroker: byBroker(c.BytesInByBroker), BytesOutByBroker: byBroker(c.BytesOutByBroker),
		RecordBytesIn: c.RecordBytesIn, HeartbeatCount: c.Heartbeats, RebalanceCount: c.Rebalances,
		RetryCount: c.Retries, ErrorCount: c.Errors, SplitCount: c.Splits,
	}
	if !c.At.IsZero() {
		converted.ReadAt = new(c.At.UTC())
	}
	return converted
}

// LabelsOf converts labels. An empty one becomes null.
func LabelsOf(l cluster.Labels) Labels {
	return Labels{nullString(l.Pod), nullString(l.Namespace), nullString(l.Zone), nullString(l.Workload), nullString(l.Node)}
}

func nullString(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

func seconds(d cluster.Maybe[time.Duration]) number {
	return number{Value: d.Value.Seconds(), Known: d.Known}
}

func byBroker(bytes map[int32]int64) map[int32]int64 {
	if len(bytes) == 0 {
		return nil
	}
	return bytes
}
