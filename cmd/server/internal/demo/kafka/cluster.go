// Package kafka runs the demo's cluster. It is kfake, with what a real cluster
// has and kfake lacks: racks, follower fetching, client hosts and an offsets
// topic.
//
// All of that is added on the connections rather than by kfake's control hooks,
// which see no responses and retain every connection that they have served.
package kafka

import (
	"context"
	"encoding/base64"
	"fmt"
	"net"
	"strconv"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Cluster has one broker in each rack, and every partition on all of them.
type Cluster struct {
	fake      *kfake.Cluster
	racks     []string    // by broker id
	listeners []*listener // by broker id
	offsets   *offsetsLog
	// topicNames maps ids to names. Asking kfake would hang a connection that
	// outlives it.
	topicNames sync.Map
}

// Start listens on loopback. Broker i is in racks[i].
func Start(racks []string) (*Cluster, error) {
	c := &Cluster{racks: racks, offsets: &offsetsLog{joins: map[process]*kmsg.JoinGroupRequest{}}}
	var err error
	c.fake, err = kfake.NewCluster(
		kfake.NumBrokers(len(racks)),
		kfake.ClusterID("rackpulse-demo"),
		kfake.ListenFn(c.listen),
		kfake.BrokerConfigs(map[string]string{
			"replica.selector.class": "org.apache.kafka.common.replica.RackAwareReplicaSelector",
			// Memory is freed a segment at a time, and by Trim alone.
			"log.segment.bytes":      strconv.Itoa(48 << 10),
			"log.cleaner.backoff.ms": millis(20 * 24 * time.Hour),
		}),
	)
	if err != nil {
		return nil, fmt.Errorf("start the brokers: %w", err)
	}
	if err := c.openOffsetsLog(); err != nil {
		c.fake.Close()
		return nil, err
	}
	return c, nil
}

// Close stops the brokers. No other method may run during or after it.
func (c *Cluster) Close() {
	c.offsets.writer.Load().Close()
	c.fake.Close()
}

// Addrs returns the brokers' addresses, by id.
func (c *Cluster) Addrs() []string { return c.fake.ListenAddrs() }

// NewClient returns a client in this process whose connections appear to come from host.
func (c *Cluster) NewClient(host string, opts ...kgo.Opt) (*kgo.Client, error) {
	dial := func(ctx context.Context, _, addr string) (net.Conn, error) {
		for _, l := range c.listeners {
			if l.Addr().String() == addr {
				return l.dial(ctx, host)
			}
		}
		return nil, fmt.Errorf("%s is not a broker of the demo", addr)
	}
	base := []kgo.Opt{kgo.SeedBrokers(c.Addrs()...), kgo.Dialer(dial), kgo.DisableClientMetrics()}
	return kgo.NewClient(append(base, opts...)...)
}

// CreateTopic adds a topic with its leaders spread evenly.
func (c *Cluster) CreateTopic(name string, partitions int, retention time.Duration) error {
	return c.createTopic(name, partitions, map[string]string{"retention.ms": millis(retention), "min.insync.replicas": "2"})
}

func (c *Cluster) createTopic(name string, partitions int, configs map[string]string) error {
	if err := c.fake.CreateTopic(name, int32(partitions), configs); err != nil {
		return fmt.Errorf("create topic %s: %w", name, err)
	}
	c.topicNames.Store(c.fake.TopicInfo(name).TopicID, name)
	brokers := make([]int32, len(c.racks))
	for i := range brokers {
		brokers[i] = int32(i)
	}
	for p := range int32(partitions) {
		c.fake.SetFollowers(name, p, brokers)
		if err := c.fake.MoveTopicPartition(name, p, brokers[int(p)%len(brokers)]); err != nil {
			return fmt.Errorf("place %s-%d: %w", name, p, err)
		}
	}
	return nil
}

func (c *Cluster) topicName(id [16]byte) string {
	stored, _ := c.topicNames.Load(id)
	name, _ := stored.(string)
	return name
}

// PrepareGroup makes the group's coordinator lead its part of the offsets topic,
// as in Kafka, and sets the session timeout of its KIP-848 members.
func (c *Cluster) PrepareGroup(group string, sessionTimeout time.Duration) error {
	c.fake.SetGroupConfigs(group, map[string]string{
		"consumer.session.timeout.ms":    millis(sessionTimeout),
		"consumer.heartbeat.interval.ms": "5000",
	})
	if err := c.fake.MoveTopicPartition(OffsetsTopic, offsetsPartition(group), c.Coordinator(group)); err != nil {
		return fmt.Errorf("place the offsets of %s: %w", group, err)
	}
	return nil
}

// Coordinator returns the id of the group's coordinator.
func (c *Cluster) Coordinator(group string) int32 { return c.fake.CoordinatorFor(group) }

// TopicID returns a topic's id in Kafka's text form.
func (c *Cluster) TopicID(topic string) string {
	return base64.RawURLEncoding.EncodeToString(c.fake.TopicInfo(topic).TopicID[:])
}

// Leaders returns the id of each partition's leader.
func (c *Cluster) Leaders(topic string) []int32 {
	infos := c.fake.PartitionInfos(topic)
	leaders := make([]int32, len(infos))
	for _, p := range infos {
		leaders[p.Partition] = p.Leader
	}
	return leaders
}

// Trim deletes all but the newest keep records of each partition. It also keeps records
// that one of the readers has not committed, up to four times keep.
func (c *Cluster) Trim(topic string, keep int64, readers []string) error {
	const grace = 4
	var groups []*kfake.GroupInfo
	for _, name := range readers {
		if g := c.fake.GroupInfo(name); g != nil {
			groups = append(groups, g)
		}
	}
	for _, p := range c.fake.PartitionInfos(topic) {
		start := p.HighWatermark - keep
		for _, g := range groups {
			start = min(start, g.Commits[topic][p.Partition].Offset)
		}
		start = max(start, p.HighWatermark-grace*keep)
		if start <= p.LogStartOffset {
			continue
		}
		if err := c.fake.DeleteRecords(topic, p.Partition, start); err != nil {
			return fmt.Errorf("trim %s-%d: %w", topic, p.Partition, err)
		}
	}
	return nil
}

func millis(d time.Duration) string { return strconv.FormatInt(d.Milliseconds(), 10) }
