// Package cluster describes a Kafka cluster as a client can observe it. Every name in
// it comes from Kafka or a client and is untrusted: it may hold any bytes, invalid
// UTF-8 included.
package cluster

import (
	"cmp"
	"sort"
	"time"
)

// Snapshot is what one collection cycle learned. Nothing changes it once it is
// returned, so it may share slices with the previous one: see [Same]. All its times
// are on the collector's clock, unless a field says otherwise.
type Snapshot struct {
	// At is when the cycle began to read commits. End offsets are read after.
	At   time.Time
	Took time.Duration

	Identity Identity
	Platform Figure[Platform]

	Brokers []Broker        // by ID; only those that the cluster lists as alive
	Voters  Figure[[]Voter] // of the controller quorum
	Topics  []Topic         // by name
	Groups  []Group         // by name
	Quotas  Maybe[[]Quota]
	// GroupsComplete is false when some broker did not list its groups, so a
	// group that is absent here may still exist.
	GroupsComplete bool
	Ignored        Ignored

	Clients []Client   // the latest metrics of every client whose source is fresh
	Batches []BatchRun // sampled since the previous snapshot
	Sources []SourceStatus
	Feeds   []Feed // the parts of SourceClientMetrics

	BrokerBytes []BrokerBytes // of the brokers whose metrics were just read

	Connect    ConnectReport
	Kubernetes KubernetesClusters

	// Requests and BytesRead are what the collector asked of Kafka since the
	// previous snapshot.
	Requests  int
	BytesRead int64
}

// Source is a kind of data that can fail without the others.
type Source string

// The sources of a Snapshot.
const (
	SourceGroups        Source = "groups"
	SourceOffsets       Source = "offsets"
	SourceConfigs       Source = "configs"
	SourceLogDirs       Source = "log-dirs"
	SourceQuotas        Source = "quotas"
	SourceOffsetsTopic  Source = "offsets-topic"
	SourceBatchHeaders  Source = "batch-headers"
	SourceClientMetrics Source = "client-metrics"
	SourceBrokerMetrics Source = "broker-metrics"
	SourceConnect       Source = "connect"
	SourceKubernetes    Source = "kubernetes"
)

// Broker returns the live broker with that id, or nil.
func (s *Snapshot) Broker(id int32) *Broker {
	return Find(s.Brokers, id, func(b *Broker) int32 { return b.ID })
}

// Topic returns the topic of that name, or nil.
func (s *Snapshot) Topic(name string) *Topic {
	return Find(s.Topics, name, func(t *Topic) string { return t.Name })
}

// Group returns the group of that name, or nil.
func (s *Snapshot) Group(name string) *Group {
	return Find(s.Groups, name, func(g *Group) string { return g.Name })
}

// Partition returns that partition, or nil.
func (s *Snapshot) Partition(tp TopicPartition) *Partition {
	return s.Topic(tp.Topic).Partition(tp.Partition)
}

// Find returns the item with that key from a slice sorted by key, or nil.
func Find[T any, K cmp.Ordered](items []T, key K, keyOf func(*T) K) *T {
	i := sort.Search(len(items), func(i int) bool { return keyOf(&items[i]) >= key })
	if i == len(items) || keyOf(&items[i]) != key {
		return nil
	}
	return &items[i]
}
