package headers

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/rackpulse/rackpulse/collector/internal/fetch/fetchtest"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// groupAt returns a group with those commits in partitions 0, 1, ... of the topic "a".
func groupAt(name string, offsets ...int64) cluster.Group {
	g := cluster.Group{Name: name}
	for i, offset := range offsets {
		g.Commits = append(g.Commits, cluster.Commit{TopicPartition: cluster.TopicPartition{Topic: "a", Partition: int32(i)}, Offset: offset})
	}
	return g
}

func wantUnread(t *testing.T, got cluster.Commit, markers int64, at time.Time) {
	t.Helper()
	if want := cluster.Some(cluster.Unread{Markers: markers, Written: at}); got.Unread != want {
		t.Errorf("at offset %d: got %+v, want %+v", got.Offset, got.Unread, want)
	}
}

func TestProbeDistinguishesMarkersFromRecords(t *testing.T) {
	f := start(t, 1<<20, 1, "a")
	f.Transact("tx", &kgo.Record{Topic: "a", Timestamp: written})(kgo.TryCommit)
	snap := f.cycle(groupAt("behind", 0), groupAt("done", 1), groupAt("done-too", 1))
	wantUnread(t, snap.Groups[0].Commits[0], 0, written)
	wantUnread(t, snap.Groups[1].Commits[0], 1, time.Time{})
	wantUnread(t, snap.Groups[2].Commits[0], 1, time.Time{})

	before := f.Fetches.Load()
	wantUnread(t, f.cycle(groupAt("done", 1)).Groups[0].Commits[0], 1, time.Time{})
	if f.Fetches.Load() != before {
		t.Error("an unchanged commit was probed again")
	}

	next := written.Add(time.Hour)
	f.Append("a", 0, fetchtest.Batch(1, []byte("x"), next))
	wantUnread(t, f.cycle(groupAt("done", 1)).Groups[0].Commits[0], 1, next)
}

func recordAt(at time.Time) *kgo.Record { return &kgo.Record{Topic: "a", Timestamp: at} }

func TestAbortedRecordsAreNotUnread(t *testing.T) {
	f := start(t, 1<<20, 1, "a")
	f.Transact("tx", recordAt(written), recordAt(written))(kgo.TryAbort)
	f.Transact("tx", recordAt(written))(kgo.TryAbort)
	wantUnread(t, f.cycle(groupAt("g", 0)).Groups[0].Commits[0], 5, time.Time{})

	// The same producer's next transaction is committed, and the one after it is not.
	next := written.Add(time.Hour)
	f.Transact("tx", recordAt(next))(kgo.TryCommit)
	f.Transact("tx", recordAt(next))(kgo.TryAbort)
	wantUnread(t, f.cycle(groupAt("g", 0)).Groups[0].Commits[0], 5, next)
	wantUnread(t, f.cycle(groupAt("inside", 1)).Groups[0].Commits[0], 4, next)
	wantUnread(t, f.cycle(groupAt("past", 6)).Groups[0].Commits[0], 3, time.Time{})
}

func TestAnotherProducersRecordInsideAnAbortedTransactionIsUnread(t *testing.T) {
	f := start(t, 1<<20, 1, "a")
	next := written.Add(time.Hour)
	bad, good := f.Transact("bad", recordAt(written)), f.Transact("good", recordAt(next))
	bad(kgo.TryAbort)
	good(kgo.TryCommit)
	wantUnread(t, f.cycle(groupAt("g", 0)).Groups[0].Commits[0], 1, next)
}

func TestOpenTransactionIsUnreadUntilItIsAborted(t *testing.T) {
	for _, lastStableKnown := range []bool{true, false} {
		f := start(t, 1<<20, 1, "a")
		end := f.Transact("tx", recordAt(written))
		snap := f.Snapshot(groupAt("g", 0))
		snap.Topics[0].Partitions[0].LastStable.Known = lastStableKnown
		f.sampler.Sample(t.Context(), snap)
		wantUnread(t, snap.Groups[0].Commits[0], 0, written)

		end(kgo.TryAbort)
		wantUnread(t, f.cycle(groupAt("g", 0)).Groups[0].Commits[0], 2, time.Time{})
	}
}

func (f *fixture) abortTransactions(count int) {
	producer := f.NewClient(kgo.TransactionalID("tx"), kgo.ProducerLinger(0))
	for range count {
		f.Must(producer.BeginTransaction())
		f.Must(producer.ProduceSync(f.t.Context(), recordAt(written)).FirstErr())
		f.Must(producer.EndTransaction(f.t.Context(), kgo.TryAbort))
	}
}

func TestLongRunOfAbortedTransactionsIsReadInGrowingSteps(t *testing.T) {
	const transactions = 200
	f := start(t, 1<<20, 1, "a")
	f.abortTransactions(transactions)
	f.sampler.Sample(t.Context(), f.Snapshot()) // it learns that batches are small
	f.cycle(groupAt("g", 0))
	f.cycle(groupAt("g", 0))
	wantUnread(t, f.cycle(groupAt("g", 0)).Groups[0].Commits[0], 2*transactions, time.Time{})
}

func TestShareGroupIsNotProbed(t *testing.T) {
	f := start(t, 1<<20, 1, "a")
	f.Append("a", 0, batchOf(10, 100))
	g := groupAt("g", 0)
	g.Type = cluster.ShareGroup
	if got := f.cycle(g).Groups[0].Commits[0].Unread; got.Known {
		t.Errorf("got %+v", got)
	}
}

func TestOnlyUnchangedCommitsInsideTheLogAreProbed(t *testing.T) {
	f := start(t, 1<<20, 1, "a")
	f.Append("a", 0, batchOf(10, 100), batchOf(10, 100))
	f.Must(f.DeleteRecords("a", 0, 10))
	f.cycle(groupAt("moving", 11))
	for _, g := range f.cycle(groupAt("at-end", 20), groupAt("beyond", 21), groupAt("expired", 9), groupAt("moving", 12)).Groups {
		if g.Commits[0].Unread.Known {
			t.Errorf("%s was probed", g.Name)
		}
	}
	wantUnread(t, f.cycle(groupAt("moving", 12)).Groups[0].Commits[0], 0, written)
}

func TestBatchWithoutTimestampLeavesUnreadUnknown(t *testing.T) {
	f := start(t, 1<<20, 1, "a")
	f.Append("a", 0, fetchtest.Batch(1, []byte("x"), time.UnixMilli(-1)))
	if got := f.cycle(groupAt("g", 0)).Groups[0].Commits[0].Unread; got.Known {
		t.Errorf("got %+v, which says that only markers follow", got)
	}
}

func TestSmallLagsGoFirstAndTheRestFollow(t *testing.T) {
	f := start(t, 20_000, 3, "a")
	f.Append("a", 0, batchOf(1000, 30_000))
	f.Append("a", 1, batchOf(1000, 30_000))
	f.Append("a", 2, batchOf(1, 12_000))
	commits := f.cycle(groupAt("g", 0, 0, 0)).Groups[0].Commits
	if commits[0].Unread.Known || commits[1].Unread.Known {
		t.Errorf("large lags were probed past the budget: %+v", commits)
	}
	wantUnread(t, commits[2], 0, written)

	for range 10 {
		commits = f.cycle(groupAt("g", 0, 0, 0)).Groups[0].Commits
	}
	for _, c := range commits {
		wantUnread(t, c, 0, written)
	}
	for range probeTTLCycles + 1 {
		f.cycle()
	}
	if got := len(f.sampler.topics["a"].probes); got != 0 {
		t.Errorf("%d probes outlived their commits", got)
	}
}
