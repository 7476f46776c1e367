//go:build lab

package lab_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/rackpulse/rackpulse/lab/internal/clients"
	"github.com/rackpulse/rackpulse/lab/internal/kafka"
	"github.com/rackpulse/rackpulse/lab/internal/product"
)

// commitBeforeMarker commits offset 10, which holds a transaction marker, and waits
// until Rackpulse has identified the marker.
func (c *cases) commitBeforeMarker(ctx context.Context, t *testing.T) (string, *kgo.Client) {
	name := c.newGroup(ctx, t, 1)
	producer := startProducer(ctx, t, c.host, clients.ProducerSpec{ClientID: uniqueName(t), Topic: name, Transaction: 10})
	must(t, producer.Send(ctx, 10))
	member := joinGroup(ctx, t, name, name)
	must(t, commitAsMember(ctx, member, name, 10))
	c.awaitGroup(ctx, t, name, hasLag(0), hasOneMarker, hasVerdict("healthy", "idle"))
	return name, member
}

func hasOneMarker(g product.Group) error {
	return expectEqual("marker_offsets", g.MarkerOffsets, product.Known[int64](1))
}

func (c *cases) testTransactionMarker(t *testing.T) {
	ctx := testContext(t)
	name, _ := c.commitBeforeMarker(ctx, t)
	c.checkGroupFor(ctx, t, name, longerThanStall, hasLag(0), hasOneMarker, hasVerdict("healthy", "idle"))
}

func (c *cases) testLagOfOne(t *testing.T) {
	ctx := testContext(t)
	name, member := c.commitBeforeMarker(ctx, t)
	must(t, writeRecords(ctx, member, name, 0, 1))
	c.awaitGroup(ctx, t, name, hasLag(1), hasOneMarker)

	// Now the one unread record has no marker before it.
	must(t, commitAsMember(ctx, member, name, 11))
	c.awaitGroup(ctx, t, name, hasCommits(name, 11), hasLag(1), func(g product.Group) error {
		return expectEqual("the lag's bound", g.LagEvidence.Bound, "exact")
	})
}

func (c *cases) testOpenTransaction(t *testing.T) {
	ctx := testContext(t)
	name := c.newGroup(ctx, t, 1)
	producer := startProducer(ctx, t, c.host, clients.ProducerSpec{ClientID: uniqueName(t), Topic: name, Transaction: 10})
	must(t, producer.Send(ctx, 10)) // and a marker at offset 10
	spec := javaMember(t, clients.JavaClassic, name, name)
	spec.ReadCommitted = true
	startConsumer(ctx, t, c.host, spec)
	awaitCommits(ctx, t, name, map[int32]int64{0: 11})
	must(t, producer.HoldTransaction(ctx))
	must(t, producer.SetRate(ctx, 2))

	c.awaitGroup(ctx, t, name, hasVerdict("stalled"), func(g product.Group) error {
		findings, err := c.OpenFindings(context.WithoutCancel(ctx), name)
		return errors.Join(err,
			expect(partitionOf(g, name, 0).OpenTransaction, "open_transaction is not set"),
			expectEqual("the trouble", g.Trouble, product.Trouble{Topic: name, Partition: product.Known[int32](0), Offset: product.Known[int64](11)}),
			expect(len(findings) == 1 && findings[0].Cause == "open-transaction", "the open findings are %+v", findings))
	})

	must(t, producer.SetRate(ctx, 0))
	must(t, producer.CommitTransaction(ctx))
	c.awaitGroup(ctx, t, name, hasLag(0), func(g product.Group) error {
		p := partitionOf(g, name, 0)
		return expect(!p.OpenTransaction && p.Commit == p.End, "the consumer is still held back")
	})
}

func (c *cases) testCompaction(t *testing.T) {
	const written = 100_000
	ctx := testContext(t)
	name := uniqueName(t)
	must(t, shared.CreateTopic(ctx, kafka.Topic{Name: name, Configs: map[string]string{
		"cleanup.policy": "compact", "segment.ms": "1000", "min.cleanable.dirty.ratio": "0.01",
	}}))
	writer := newKgoClient(t)
	must(t, writeRecords(ctx, writer, name, 0, written))

	// Only a segment that a later write has closed is compacted.
	end := int64(written)
	var left int64
	eventually(ctx, t, func() error {
		must(t, writeRecords(ctx, writer, name, 0, 1))
		end++
		left = countRecords(ctx, t, name, written/2, end)
		return expect(left > 0, "the log is not compacted")
	})
	must(t, commitWithoutMember(ctx, name, name, 0))

	group := c.awaitGroup(ctx, t, name, func(g product.Group) error {
		p := partitionOf(g, name, 0)
		return errors.Join(
			expectEqual("the lag's bound", g.LagEvidence.Bound, "at-most"),
			expectEqual("the partition's bound", p.LagEvidence.Bound, "at-most"),
			expectEqual("lag + expired_records + marker_offsets", g.Lag.Value+g.ExpiredRecords.Value+g.MarkerOffsets.Value, end),
			expectEqual("expired_records", g.ExpiredRecords, product.Known[int64](0)))
	})
	left = countRecords(ctx, t, name, written/2, end)
	if group.Lag.Value < left {
		t.Errorf("the lag is at most %v, but %d records are left", group.Lag, left)
	}
}

// countRecords counts the records of partition 0 up to end. It returns 0 if any
// record below compactedBelow still exists.
func countRecords(ctx context.Context, t *testing.T, topic string, compactedBelow, end int64) (count int64) {
	reader := newKgoClient(t, kgo.ConsumeTopics(topic), kgo.FetchMaxPartitionBytes(64<<10))
	defer reader.Close()
	for {
		fetches := reader.PollFetches(ctx)
		must(t, fetches.Err())
		for record := range fetches.RecordsAll() {
			if record.Offset < compactedBelow {
				return 0
			}
			count++
			if record.Offset == end-1 {
				return count
			}
		}
	}
}

func (c *cases) testOneCommitOfThree(t *testing.T) {
	ctx := testContext(t)
	name := c.newGroup(ctx, t, 3)
	member := joinGroup(ctx, t, name, name)
	for partition := range int32(3) {
		must(t, writeRecords(ctx, member, name, partition, 100))
	}
	must(t, commitAsMember(ctx, member, name, 40))

	c.awaitGroup(ctx, t, name, hasLag(60), func(g product.Group) (errs error) {
		for _, id := range []int32{1, 2} {
			p := partitionOf(g, name, id)
			errs = errors.Join(errs, expect(p.End.Is(100) && !p.Commit.Known && !p.Lag.Known && p.LagEvidence.Kind == "unknown",
				"partition %d should have an end, but no commit and no lag", id))
		}
		return errs
	})
}

func (c *cases) testCommitPastTheEnd(t *testing.T) {
	ctx := testContext(t)
	name := c.newGroup(ctx, t, 1)
	member := joinGroup(ctx, t, name, name)
	var end int64
	stop := runRepeatedly(t, 5*time.Millisecond, func() error {
		end++
		return errors.Join(writeRecords(ctx, member, name, 0, 1), commitAsMember(ctx, member, name, end))
	})
	defer stop()
	c.awaitGroup(ctx, t, name, func(g product.Group) error { return expect(g.Lag.Known, "no lag") })
	c.checkGroupFor(ctx, t, name, 4*watchInterval, func(g product.Group) error {
		p := partitionOf(g, name, 0)
		return expect(p.Lag.Value >= 0 && !p.BeyondEnd && (!p.End.Known || p.Commit.Value <= p.End.Value), "a commit at the end offset is shown as past the end")
	})
	stop()

	must(t, commitAsMember(ctx, member, name, end+500))
	c.awaitGroup(ctx, t, name, hasCommits(name, end+500), hasLag(0), func(g product.Group) error {
		return expect(partitionOf(g, name, 0).BeyondEnd, "beyond_end is not set")
	})
}

func (c *cases) testRecreatedTopic(t *testing.T) {
	ctx := testContext(t)
	name := c.newGroup(ctx, t, 1)
	must(t, writeRecords(ctx, newKgoClient(t), name, 0, 100))
	must(t, commitWithoutMember(ctx, name, name, 100))
	// Start right after a collection, so that on a quiet machine the rest happens within
	// one cycle.
	c.awaitCollection(ctx, t, c.awaitGroup(ctx, t, name, hasCommits(name, 100)).CollectedAt)

	_, err := shared.Admin.DeleteTopic(ctx, name)
	must(t, err)
	eventually(ctx, t, func() error { // the coordinator forgets the commit a little later
		commits, err := shared.Admin.FetchOffsets(context.WithoutCancel(ctx), name)
		if errors.Is(err, kerr.GroupIDNotFound) {
			return nil
		}
		return errors.Join(err, expect(len(commits) == 0, "the deleted topic still has commits: %v", commits))
	})
	must(t, shared.CreateTopic(ctx, kafka.Topic{Name: name}))
	must(t, writeRecords(ctx, newKgoClient(t), name, 0, 20))
	must(t, commitWithoutMember(ctx, name, name, 15))

	c.awaitGroup(ctx, t, name, hasCommits(name, 15), hasLag(5))
	c.checkGroupFor(ctx, t, name, 2*watchInterval, raisesNoAlarm, func(g product.Group) error {
		return expect(g.ProducedRecordsPerSecond.Value >= 0 && g.ConsumedRecordsPerSecond.Value >= 0 && g.Verdict != "rewound", "it went backwards")
	})
	if cost := c.groupCost(ctx, t, name); cost.FetchedBytes.Value != 0 || cost.UnsizedRecords != 0 {
		t.Errorf("no commit moved in the old topic or the new one, yet the cost is %+v", cost)
	}
	events, err := c.Events(ctx, "")
	must(t, err)
	var summaries []string
	for _, event := range slices.Backward(events) {
		if event.Kind == "offset-reset" && event.Group == name {
			t.Errorf("a new topic was mistaken for a reset: %+v", event)
		}
		if event.Kind == "partition-change" && event.Topic == name {
			summaries = append(summaries, event.Summary)
		}
	}
	t.Logf("the topic's events: %q", summaries)
	if len(summaries) < 2 {
		t.Error("want one for its creation, and one or two for its replacement")
	}
}

func (c *cases) testExpiry(t *testing.T) {
	ctx := testContext(t)
	name := c.newGroup(ctx, t, 1)
	must(t, writeRecords(ctx, newKgoClient(t), name, 0, 1000))
	must(t, commitWithoutMember(ctx, name, name, 10))
	c.awaitGroup(ctx, t, name, hasLag(990))

	must(t, shared.DeleteRecords(ctx, name, 0, 900))
	c.awaitGroup(ctx, t, name, hasLag(100), hasVerdict("losing-data"), func(g product.Group) error {
		return expectEqual("expired_records", g.ExpiredRecords, product.Known[int64](890))
	})
}

func (c *cases) testConsumersStopped(t *testing.T) {
	ctx := testContext(t)
	name := c.newGroup(ctx, t, 1)
	writer := newKgoClient(t)
	must(t, writeRecords(ctx, writer, name, 0, 10))
	consumer := startConsumer(ctx, t, c.host, javaMember(t, clients.JavaClassic, name, name))
	c.awaitGroup(ctx, t, name, hasMembers(1), hasCommits(name, 10))

	must(t, consumer.Close(ctx))
	for _, lag := range []int64{25, 50, 75} {
		must(t, writeRecords(ctx, writer, name, 0, 25))
		c.awaitGroup(ctx, t, name, hasLag(lag), hasMembers(0), hasVerdict("no-members"))
	}
	c.awaitGroup(ctx, t, name, func(g product.Group) error {
		return expect(len(g.Departures) == 1 && g.Departures[0].Cause == "clean-close", "want one departure, a clean close")
	})
}

func (c *cases) testUnsubscribedTopic(t *testing.T) {
	ctx := testContext(t)
	name, dropped := c.newGroup(ctx, t, 1), newTopic(ctx, t, 1)
	member := joinGroup(ctx, t, name, name, dropped)
	must(t, errors.Join(commitAsMember(ctx, member, name, 0), commitAsMember(ctx, member, dropped, 0)))
	c.awaitGroup(ctx, t, name, hasCommits(name, 0), hasCommits(dropped, 0))

	member.Close()
	must(t, writeRecords(ctx, joinGroup(ctx, t, name, name), dropped, 0, 70))
	visible := func(g product.Group) error {
		p := partitionOf(g, dropped, 0)
		return expect(p.Unsubscribed && p.Lag.Is(70), "%s should be unsubscribed, with a lag of 70", dropped)
	}
	c.awaitGroup(ctx, t, name, visible, hasVerdict("healthy", "idle"))
	c.checkGroupFor(ctx, t, name, longerThanStall, visible, hasLag(0), hasVerdict("healthy", "idle"))
}

func (c *cases) testAssignAndCommit(t *testing.T) {
	ctx := testContext(t)
	name := c.newGroup(ctx, t, 1)
	writer := newKgoClient(t)
	var end int64
	defer runRepeatedly(t, time.Second, func() error {
		end += 5
		return errors.Join(writeRecords(ctx, writer, name, 0, 5), commitWithoutMember(ctx, name, name, end))
	})()
	c.awaitGroup(ctx, t, name, hasVerdict("healthy"))
	c.checkGroupFor(ctx, t, name, longerThanStall, hasVerdict("healthy"), hasMembers(0))
}

func (c *cases) testIdleThenOneRecord(t *testing.T) {
	ctx := testContext(t)
	name := c.newGroup(ctx, t, 1)
	writer := newKgoClient(t)
	consumer := startConsumer(ctx, t, c.host, javaMember(t, clients.JavaClassic, name, name))
	c.awaitGroup(ctx, t, name, hasCommits(name, 0))
	// The stall timeout is longer than stallTime until Rackpulse has seen a few commits advance.
	for written := range int64(4) {
		must(t, writeRecords(ctx, writer, name, 0, 1))
		c.awaitGroup(ctx, t, name, hasCommits(name, written+1), hasVerdict("healthy", "idle"))
	}
	c.checkGroupFor(ctx, t, name, stallTime/2, hasLag(0), hasVerdict("healthy", "idle"))

	must(t, consumer.Pause(ctx, clients.Partition{Topic: name}))
	must(t, consumer.Await(ctx, clients.Paused(1)))
	written := time.Now()
	must(t, writeRecords(ctx, writer, name, 0, 1))
	group := c.awaitGroup(ctx, t, name, hasLag(1), hasVerdict("stalled"))
	// Rackpulse may date the record to a cycle before the one that found it.
	waited := group.CollectedAt.Sub(written)
	if waited < stallTime-2*watchInterval {
		t.Errorf("stalled %v after the record: the clock started while there was nothing to read", waited)
	}
	if behind := group.BehindSeconds; !behind.Known || math.Abs(behind.Value-waited.Seconds()) > 2*watchInterval.Seconds() {
		t.Errorf("behind_seconds is %v, but the record is %v old", behind, waited)
	}
}

func (c *cases) testConstantSmallLag(t *testing.T) {
	ctx := testContext(t)
	name := c.newGroup(ctx, t, 1)
	member := joinGroup(ctx, t, name, name)
	c.awaitGroup(ctx, t, name, hasMembers(1)) // a backlog of unknown age is not healthy
	must(t, writeRecords(ctx, member, name, 0, 20))
	var commit int64
	defer runRepeatedly(t, time.Second, func() error {
		commit += 5
		return errors.Join(writeRecords(ctx, member, name, 0, 5), commitAsMember(ctx, member, name, commit))
	})()
	c.awaitGroup(ctx, t, name, hasLag(20), hasVerdict("healthy"))
	c.checkGroupFor(ctx, t, name, longerThanStall, hasVerdict("healthy"))
}

func (c *cases) testShortPause(t *testing.T) {
	ctx := testContext(t)
	name := c.newGroup(ctx, t, 1)
	member := joinGroup(ctx, t, name, name)
	c.awaitGroup(ctx, t, name, hasMembers(1)) // a backlog of unknown age is not healthy
	must(t, writeRecords(ctx, member, name, 0, 5000))
	var commit int64
	stop := runRepeatedly(t, 10*time.Millisecond, func() error {
		commit++
		return commitAsMember(ctx, member, name, commit)
	})
	defer stop()
	c.awaitGroup(ctx, t, name, hasVerdict("healthy"))
	c.checkGroupFor(ctx, t, name, 2*watchInterval, hasVerdict("healthy"))
	stop()
	c.checkGroupFor(ctx, t, name, 2*watchInterval, hasVerdict("healthy"))
}
