// Package fetchtest provides a fake cluster whose logs a test writes batch by batch.
package fetchtest

import (
	"encoding/base64"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// Cluster is a kfake cluster that ends with its test.
type Cluster struct {
	*kfake.Cluster
	Client *kgo.Client
	// Fetches and FetchedBytes count Client's Fetch requests and response bytes.
	Fetches, FetchedBytes atomic.Int64

	tb testing.TB
}

// Start starts a cluster.
func Start(tb testing.TB, opts ...kfake.Opt) *Cluster {
	tb.Helper()
	fake, err := kfake.NewCluster(opts...)
	c := &Cluster{Cluster: fake, tb: tb}
	c.Must(err)
	tb.Cleanup(fake.Close)
	c.Client = c.NewClient(kgo.WithHooks(c))
	return c
}

// Must ends the test on an error.
func (c *Cluster) Must(err error) {
	c.tb.Helper()
	if err != nil {
		c.tb.Fatal(err)
	}
}

// NewClient returns another client, which produces to each record's Partition.
func (c *Cluster) NewClient(opts ...kgo.Opt) *kgo.Client {
	c.tb.Helper()
	client, err := kgo.NewClient(append(opts, kgo.SeedBrokers(c.ListenAddrs()...), kgo.RecordPartitioner(kgo.ManualPartitioner()))...)
	c.Must(err)
	c.tb.Cleanup(client.Close)
	return client
}

// OnBrokerRead implements kgo.HookBrokerRead.
func (c *Cluster) OnBrokerRead(_ kgo.BrokerMetadata, key int16, bytes int, _, _ time.Duration, _ error) {
	if key == kmsg.Fetch.Int16() {
		c.Fetches.Add(1)
		c.FetchedBytes.Add(int64(bytes))
	}
}

// Append adds batches made by Batch to a log.
func (c *Cluster) Append(topic string, partition int32, batches ...[]byte) {
	c.tb.Helper()
	for _, batch := range batches {
		req := kmsg.NewPtrProduceRequest()
		req.Topics = []kmsg.ProduceRequestTopic{{
			Topic:      topic,
			TopicID:    c.TopicInfo(topic).TopicID,
			Partitions: []kmsg.ProduceRequestTopicPartition{{Partition: partition, Records: batch}},
		}}
		resp, err := req.RequestWith(c.tb.Context(), c.Client.Broker(int(c.LeaderFor(topic, partition))))
		c.Must(err)
		c.Must(kerr.ErrorForCode(resp.Topics[0].Partitions[0].ErrorCode))
	}
}

// Transact writes records in a transaction, and returns the function that ends it.
func (c *Cluster) Transact(id string, records ...*kgo.Record) (end func(kgo.TransactionEndTry)) {
	c.tb.Helper()
	client := c.NewClient(kgo.TransactionalID(id))
	c.Must(client.BeginTransaction())
	c.Must(client.ProduceSync(c.tb.Context(), records...).FirstErr())
	return func(outcome kgo.TransactionEndTry) { c.Must(client.EndTransaction(c.tb.Context(), outcome)) }
}

// Refuse fails every fetch of a topic until the handle is removed.
func (c *Cluster) Refuse(topic string, err *kerr.Error) *kfake.FaultHandle {
	return c.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Topic: topic, Err: err, Count: -1})
}

// Snapshot returns the cluster's topics and offsets, with groups, which must be
// sorted by name.
func (c *Cluster) Snapshot(groups ...cluster.Group) *cluster.Snapshot {
	c.tb.Helper()
	meta, err := kmsg.NewPtrMetadataRequest().RequestWith(c.tb.Context(), c.Client)
	c.Must(err)
	var names []string
	for _, t := range meta.Topics {
		names = append(names, *t.Topic)
	}
	slices.Sort(names)
	snap := &cluster.Snapshot{At: time.Now(), Groups: groups, GroupsComplete: true}
	for _, name := range names {
		id := c.TopicInfo(name).TopicID
		topic := cluster.Topic{Name: name, ID: base64.RawURLEncoding.EncodeToString(id[:])}
		for i := range int32(len(c.PartitionInfos(name))) {
			p := c.PartitionInfo(name, i)
			topic.Partitions = append(topic.Partitions, cluster.Partition{
				ID: i, Leader: cluster.Some(p.Leader), Start: cluster.Some(p.LogStartOffset), End: cluster.Some(p.HighWatermark),
				LastStable: cluster.Some(p.LastStableOffset),
			})
		}
		snap.Topics = append(snap.Topics, topic)
	}
	return snap
}
