//go:build lab

package lab_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/rackpulse/rackpulse/lab/internal/clients"
	"github.com/rackpulse/rackpulse/lab/internal/product"
	"github.com/rackpulse/rackpulse/lab/internal/truth"
)

// defaultSession is the brokers' default for share and streams groups.
const defaultSession = 45 * time.Second

func (c *cases) testShareGroup(t *testing.T) {
	if !shared.HasShareGroups() {
		t.Skipf("Kafka %s has no share groups", shared.Version)
	}
	ctx := testContext(t)
	name := newTopic(ctx, t, 1)
	var members []*clients.Consumer
	for range 2 {
		members = append(members, startConsumer(ctx, t, c.host, clients.ConsumerSpec{Kind: clients.JavaShare, ClientID: uniqueName(t), Group: name, Topics: []string{name}}))
	}
	writer := newKgoClient(t)
	must(t, writeRecords(ctx, writer, name, 0, 100))
	c.awaitGroup(ctx, t, name, hasMembers(2), hasLag(0), hasVerdict("healthy", "idle"), func(g product.Group) (errs error) {
		for _, m := range g.Members {
			errs = errors.Join(errs, expectEqual("partition_count", m.PartitionCount, 1), hasSession(m, defaultSession))
		}
		return errors.Join(errs, expectEqual("type", g.Type, "share"), expectEqual("spare_consumers", g.SpareConsumers, product.Maybe[int]{}))
	})

	// A transaction marker at the end of the log leaves no lag.
	producer := startProducer(ctx, t, c.host, clients.ProducerSpec{ClientID: uniqueName(t), Topic: name, Transaction: 10})
	must(t, producer.Send(ctx, 10))
	c.awaitGroup(ctx, t, name, hasEnd(name, 111), hasLag(0), hasVerdict("healthy", "idle"))

	for _, member := range members {
		must(t, member.Close(ctx))
	}
	c.awaitGroup(ctx, t, name, hasMembers(0))
	must(t, writeRecords(ctx, writer, name, 0, 4752))
	c.awaitGroup(ctx, t, name, hasLag(4752), hasVerdict("no-members"))
	rows, err := shared.ShareGroupLags(ctx, name)
	must(t, err)
	c.wantToolsLag(ctx, t, name, rows, 1)
	eventually(ctx, t, func() error {
		return expect(c.groupCost(ctx, t, name).FetchedBytes.Known, "the group has no line of the cost")
	})
}

func (c *cases) testStreamsGroup(t *testing.T) {
	if !shared.HasShareGroups() { // they came in the same release
		t.Skipf("Kafka %s has no streams groups", shared.Version)
	}
	ctx := testContext(t)
	name := newTopic(ctx, t, 1)
	app := startConsumer(ctx, t, c.host, clients.ConsumerSpec{
		Kind: clients.StreamsProtocol, ClientID: uniqueName(t), Group: name, Topics: []string{name},
		MaxPollInterval: javaPollLimit, Properties: map[string]string{"commit.interval.ms": "500"},
	})
	writer := newKgoClient(t)
	must(t, writeRecords(ctx, writer, name, 0, 100))
	c.awaitGroup(ctx, t, name, hasMembers(1), hasCommits(name, 100), hasCommits(name+"-counts-repartition", 100), hasVerdict("healthy", "idle"),
		func(g product.Group) error {
			m := find(g.Members, func(product.Member) bool { return true })
			return errors.Join(expectEqual("type", g.Type, "streams"), expect(g.Epoch.Known, "the epoch is unknown"),
				expectEqual("partition_count", m.PartitionCount, 2), expectEqual("the input's owner", partitionOf(g, name, 0).Owner, m.Name),
				hasSession(m, defaultSession), expectEqual("the poll limit", m.Poll.LimitSeconds, product.Known(javaPollLimit.Seconds())),
				expectEqual("commit_resolution_seconds", g.CommitResolutionSeconds, 0))
		})

	// The tool shows only the partitions that a member holds.
	must(t, app.Hang(ctx))
	must(t, writeRecords(ctx, writer, name, 0, 321))
	c.awaitGroup(ctx, t, name, hasLag(321))
	rows, err := shared.StreamsGroupLags(ctx, name)
	must(t, err)
	c.wantToolsLag(ctx, t, name, rows, 2)

	must(t, app.Heal(ctx))
	c.awaitGroup(ctx, t, name, hasCommits(name, 421), hasLag(0))
	must(t, app.Close(ctx))
	c.awaitGroup(ctx, t, name, hasMembers(0), hasVerdict("no-members"))
}

// wantToolsLag checks the API and the exporter's series against a tool's rows.
func (c *cases) wantToolsLag(ctx context.Context, t *testing.T, name string, rows []truth.PartitionLag, partitions int) {
	t.Helper()
	if len(rows) != partitions || slices.ContainsFunc(rows, func(row truth.PartitionLag) bool { return row.Commit == nil || row.Lag == nil }) {
		t.Fatalf("the tool shows %+v, want %d partitions with a lag", rows, partitions)
	}
	g, err := c.Group(ctx, name)
	must(t, err)
	metrics, err := c.Get(ctx, "/metrics")
	must(t, err)
	for _, row := range rows {
		p := partitionOf(g, row.Topic, row.Partition)
		must(t, expectEqual("commit", p.Commit, product.Known(*row.Commit)))
		must(t, expectEqual("lag + expired_records + marker_offsets", p.Lag.Value+p.ExpiredRecords.Value+p.MarkerOffsets.Value, *row.Lag))
		isSeries := func(line string) bool {
			return strings.HasPrefix(line, "kafka_consumergroup_lag{") && strings.Contains(line, fmt.Sprintf("consumergroup=%q", name)) &&
				strings.Contains(line, fmt.Sprintf("topic=%q", row.Topic))
		}
		series := find(strings.Split(string(metrics), "\n"), isSeries)
		must(t, expect(strings.HasSuffix(series, fmt.Sprint(" ", *row.Lag)), "the series is %q, want %d", series, *row.Lag))
	}
}

// testAbortedTransaction has a member stop where kafkajs does: after the last record
// that it was given.
func (c *cases) testAbortedTransaction(t *testing.T) {
	ctx := testContext(t)
	name, member := c.commitBeforeMarker(ctx, t)
	hasMarkers := func(n int64) groupCheck {
		return func(g product.Group) error { return expectEqual("marker_offsets", g.MarkerOffsets, product.Known(n)) }
	}
	producer := newKgoClient(t, kgo.TransactionalID(uniqueName(t)), kgo.ProducerBatchMaxBytes(16<<10), kgo.TransactionTimeout(testTimeout))
	must(t, producer.BeginTransaction())
	must(t, writeRecords(ctx, producer, name, 0, 2000))
	c.awaitGroup(ctx, t, name, hasLag(2000), hasOneMarker)

	must(t, producer.EndTransaction(ctx, kgo.TryAbort))
	c.awaitGroup(ctx, t, name, hasLag(0), hasMarkers(2002), hasVerdict("healthy", "idle"))
	c.checkGroupFor(ctx, t, name, longerThanStall, hasLag(0), hasMarkers(2002), hasVerdict("healthy", "idle"))

	// The same producer's next transaction is a backlog again.
	must(t, producer.BeginTransaction())
	must(t, writeRecords(ctx, producer, name, 0, 5))
	must(t, producer.EndTransaction(ctx, kgo.TryCommit))
	c.awaitGroup(ctx, t, name, hasLag(6), hasMarkers(2002))
	must(t, commitAsMember(ctx, member, name, 500)) // inside the aborted transaction
	c.awaitGroup(ctx, t, name, hasLag(6), hasMarkers(1512))
}

func hasEnd(topic string, end int64) groupCheck {
	return func(g product.Group) error {
		return expectEqual("end", partitionOf(g, topic, 0).End, product.Known(end))
	}
}

func hasSession(m product.Member, session time.Duration) error {
	return errors.Join(expectEqual("the session timeout", m.Heartbeat.LimitSeconds, product.Known(session.Seconds())),
		expectEqual("its evidence", m.Heartbeat.LimitEvidence.Kind, "measured"))
}
