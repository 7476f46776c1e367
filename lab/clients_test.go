//go:build lab

package lab_test

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/rackpulse/rackpulse/lab/internal/clients"
	"github.com/rackpulse/rackpulse/lab/internal/kafka"
)

const (
	recordBytes = 100
	// Neither value is a default, so a figure that equals one must have been read from Kafka.
	javaSession   = 24 * time.Second
	javaPollLimit = 170 * time.Second
)

// javaProtocols maps each plain Java consumer that the brokers accept to its type of group.
func javaProtocols() map[clients.Kind]string {
	protocols := map[clients.Kind]string{clients.JavaClassic: "classic"}
	if shared.HasConsumerProtocol() {
		protocols[clients.JavaKIP848] = "consumer"
	}
	return protocols
}

// javaMember describes a consumer that commits often and notices a rebalance quickly.
func javaMember(t *testing.T, kind clients.Kind, group, topic string) clients.ConsumerSpec {
	spec := clients.ConsumerSpec{
		Kind: kind, ClientID: uniqueName(t), Group: group, Topics: []string{topic},
		SessionTimeout: javaSession, MaxPollInterval: javaPollLimit,
		Properties: map[string]string{"auto.commit.interval.ms": "500"},
	}
	if kind == clients.JavaClassic {
		spec.Properties["heartbeat.interval.ms"] = "1000"
	}
	return spec
}

// awaitBalanced waits until the members hold all the partitions, evenly shared.
func awaitBalanced(ctx context.Context, t *testing.T, partitions int, members ...*clients.Consumer) {
	t.Helper()
	eventually(ctx, t, func() error {
		var shares []int
		total := 0
		for _, member := range members {
			share := len(member.State().Assigned)
			shares, total = append(shares, share), total+share
		}
		return expect(total == partitions && slices.Max(shares)-slices.Min(shares) <= 1, "the members hold %v of %d partitions", shares, partitions)
	})
}

func newTopic(ctx context.Context, t *testing.T, partitions int32) string {
	t.Helper()
	name := uniqueName(t)
	must(t, shared.CreateTopic(ctx, kafka.Topic{Name: name, Partitions: partitions}))
	return name
}

// newKgoClient returns a franz-go client in the test's own process. Unlike a host's
// clients, it produces and commits only when the test calls it.
func newKgoClient(t *testing.T, options ...kgo.Opt) *kgo.Client {
	t.Helper()
	defaults := []kgo.Opt{
		kgo.SeedBrokers(shared.Addrs()...), kgo.ClientID(uniqueName(t)), kgo.DisableClientMetrics(),
		kgo.MetadataMinAge(200 * time.Millisecond), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerLinger(0), kgo.ProducerBatchCompression(kgo.NoCompression()),
	}
	client, err := kgo.NewClient(append(defaults, options...)...)
	must(t, err)
	t.Cleanup(client.Close)
	return client
}

// writeRecords appends n records, over ten keys, to a partition.
func writeRecords(ctx context.Context, client *kgo.Client, topic string, partition int32, n int) error {
	records, value := make([]*kgo.Record, n), make([]byte, recordBytes)
	for i := range records {
		records[i] = &kgo.Record{Topic: topic, Partition: partition, Key: []byte(strconv.Itoa(i % 10)), Value: value}
	}
	return client.ProduceSync(ctx, records...).FirstErr()
}

// commitWithoutMember commits partition 0 with no member, as a client that uses assign() does.
func commitWithoutMember(ctx context.Context, group, topic string, offset int64) error {
	return shared.ResetOffsets(ctx, group, topic, map[int32]int64{0: offset})
}

// joinGroup returns a classic member that holds its partitions and sends heartbeats,
// but commits only through commitAsMember.
func joinGroup(ctx context.Context, t *testing.T, group string, topics ...string) *kgo.Client {
	t.Helper()
	assigned, done := context.WithCancel(ctx)
	defer done()
	member := newKgoClient(t, kgo.ConsumerGroup(group), kgo.ConsumeTopics(topics...), kgo.DisableAutoCommit(),
		kgo.Balancers(kgo.RangeBalancer()), kgo.HeartbeatInterval(time.Second),
		kgo.OnPartitionsAssigned(func(context.Context, *kgo.Client, map[string][]int32) { done() }))
	<-assigned.Done()
	must(t, ctx.Err())
	return member
}

// commitAsMember commits partition 0 as a member.
func commitAsMember(ctx context.Context, member *kgo.Client, topic string, offset int64) error {
	return member.CommitRecords(ctx, &kgo.Record{Topic: topic, Offset: offset - 1, LeaderEpoch: -1})
}

// runRepeatedly runs step in the background, with a pause between runs, until stop is called.
func runRepeatedly(t *testing.T, pause time.Duration, step func() error) (stop func()) {
	stopping, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		for stopping.Err() == nil {
			if err := step(); err != nil {
				t.Error(err)
				return
			}
			select {
			case <-stopping.Done():
			case <-time.After(pause):
			}
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}
