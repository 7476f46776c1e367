package offsetslog

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/rackpulse/rackpulse/collector/internal/fetch/fetchtest"
	"github.com/rackpulse/rackpulse/collector/internal/headers"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

func TestCommitsAreReportedOnceFromTheEnd(t *testing.T) {
	f := start(t)
	f.write(commitNow(99))
	first := f.cycle(classic()).Log
	if len(first.Commits) != 0 || first.ReadTo.Before(first.Since) {
		t.Errorf("the first log is %+v", first)
	}

	for version := range int16(5) {
		f.write(commitRecord(version, "g", 7, int64(version), time.Now()), commitRecord(version, "other", 0, 50, time.Now()))
	}
	f.write(kmsg.Record{Key: commitNow(0).Key}) // a tombstone
	written, requests := time.Now(), f.Fetches.Load()
	log := f.cycle(classic()).Log
	if !slices.Equal(offsetsOf(log), []int64{0, 1, 2, 3, 4}) || log.Commits[4].Label() != "orders-7" {
		t.Errorf("commits are %+v", log.Commits)
	}
	if !log.Since.Equal(first.Since) || log.ReadTo.Before(written) || f.Fetches.Load() != requests+1 {
		t.Errorf("read from %v to %v in %d requests", log.Since, log.ReadTo, f.Fetches.Load()-requests)
	}
	if got := f.cycle(classic()).Log.Commits; len(got) != 0 {
		t.Errorf("reported again: %+v", got)
	}
	f.wantState(cluster.SourceOK)
}

func TestSinceResetsAfterAGroupWasMissing(t *testing.T) {
	f := start(t)
	f.cycle(classic())
	f.write(commitNow(1))
	dropped := time.Now()
	f.cycle()
	if log := f.cycle(classic()).Log; log.Since.Before(dropped) {
		t.Errorf("the span from %v covers a commit that was never reported", log.Since)
	}
}

func TestCommitTimesAreOnOurClock(t *testing.T) {
	for _, ahead := range []time.Duration{-time.Hour, time.Hour} {
		f := start(t)
		before := time.Now()
		f.cycle(classic())
		f.write(commitRecord(4, "g", 0, 1, time.Now().Add(ahead)))
		if at := f.cycle(classic()).Log.Commits[0].At; at.Before(before) || at.After(time.Now()) {
			t.Errorf("with the broker %v ahead, a commit is at %v", ahead, at)
		}
	}
}

func TestSkewKeepsGapsAndTrustsAgreeingClocks(t *testing.T) {
	zero := time.UnixMilli(1_700_000_000_000)
	for ahead, wantError := range map[time.Duration]time.Duration{0: 0, time.Hour: time.Second, -time.Hour: -2 * time.Second} {
		writes := []time.Time{zero.Add(2 * time.Second), zero.Add(9 * time.Second)}
		events := []event{{millis: writes[0].Add(ahead).UnixMilli()}, {millis: writes[1].Add(ahead).UnixMilli()}}
		s := clockSkew(0).adjust(events, zero, zero.Add(10*time.Second))
		for i, e := range events {
			if got := s.toLocalTime(e.millis).Sub(writes[i]); got != wantError {
				t.Errorf("with the broker %v ahead, write %d is off by %v, want %v", ahead, i, got, wantError)
			}
		}
	}
}

func TestBacklogHoldsReadToBack(t *testing.T) {
	f := start(t)
	f.reader.limits.tailBytes = 1
	f.cycle(classic())
	f.write(commitNow(1))
	f.write(commitNow(2))
	log := f.cycle(classic()).Log
	if !slices.Equal(offsetsOf(log), []int64{1}) || !log.ReadTo.Equal(log.Commits[0].At) {
		t.Errorf("behind, the log is %+v", log)
	}
	f.wantState(cluster.SourcePartial)
	log = f.cycle(classic()).Log
	if !slices.Equal(offsetsOf(log), []int64{2}) {
		t.Errorf("caught up, the log is %+v", log)
	}
	f.wantState(cluster.SourceOK)
}

func TestBacklogPastMaxBehindIsSkipped(t *testing.T) {
	f := start(t)
	f.reader.limits.tailBytes, f.reader.limits.maxBehind = 1, 0
	f.cycle(classic())
	f.write(classicRecord(3, 1, "m"))
	f.write(classicRecord(3, 2, "m"), commitNow(1))
	skipped := time.Now()
	if g := f.cycle(classic("m")); g.Log != nil || g.Epoch.Known {
		t.Errorf("while skipping, the group is %+v", g)
	}
	f.wantState(cluster.SourcePartial)
	if g := f.cycle(classic("m")); g.Log.Since.Before(skipped) || len(g.Log.Commits) > 0 || g.Epoch != cluster.Some[int32](2) {
		t.Errorf("after skipping, the epoch is %v and the log %+v", g.Epoch, g.Log)
	}
}

func TestFailedReadLosesNothing(t *testing.T) {
	f := start(t)
	first := f.cycle(classic()).Log
	f.write(commitNow(1))
	fault := f.Refuse(topicName, kerr.NotLeaderForPartition)
	if log := f.cycle(classic()).Log; !log.ReadTo.Equal(first.ReadTo) {
		t.Errorf("ReadTo moved to %v without a read", log.ReadTo)
	}
	f.wantState(cluster.SourceFailed)
	fault.Remove()
	if log := f.cycle(classic()).Log; len(log.Commits) != 1 || !log.Since.Equal(first.Since) {
		t.Errorf("the log is %+v", log)
	}
}

func asProduced(r kmsg.Record) *kgo.Record {
	return &kgo.Record{Topic: topicName, Key: r.Key, Value: r.Value}
}

func TestTransactionalCommitsCountOnceCommitted(t *testing.T) {
	f := start(t)
	early := f.Transact("early", asProduced(commitNow(9)))
	since := f.cycle(classic()).Log.Since
	good, bad := f.Transact("good", asProduced(commitNow(1))), f.Transact("bad", asProduced(commitNow(2)))
	f.write(commitNow(3))
	open := f.cycle(classic()).Log
	if !slices.Equal(offsetsOf(open), []int64{3}) {
		t.Errorf("with transactions open: %v", offsetsOf(open))
	}

	bad(kgo.TryAbort)
	good(kgo.TryCommit)
	if log := f.cycle(classic()).Log; !slices.Equal(offsetsOf(log), []int64{1}) || log.Commits[0].At.Before(open.ReadTo) || !log.Since.Equal(since) {
		t.Errorf("with transactions ended: %+v", log)
	}

	before := time.Now()
	early(kgo.TryCommit)
	if log := f.cycle(classic()).Log; log.Since.Before(before) {
		t.Errorf("the span from %v covers a commit that was never seen", log.Since)
	}
}

func TestGenerations(t *testing.T) {
	for kind, records := range map[cluster.GroupType][]kmsg.Record{
		cluster.ClassicGroup:  {classicRecord(3, 4, "a"), classicRecord(3, 4, "b"), classicRecord(3, 5), {Key: keyOf(2, "g")}},
		cluster.ConsumerGroup: {epochRecord(4), memberRecord("a", 1), epochRecord(4), epochRecord(5), {Key: keyOf(3, "g")}},
	} {
		f := start(t)
		f.cycle()
		f.write(records...)
		g := f.cycle(groupOf(kind, "g"))
		if got := g.Log.Generations; len(got) != 2 || got[0].Epoch != 4 || got[1].Epoch != 5 || g.Epoch.Known {
			t.Errorf("%s: generations %+v, epoch %v", kind, got, g.Epoch)
		}
	}
}

func TestRecordsThatAreNotUnderstoodAreCounted(t *testing.T) {
	f := start(t)
	since := f.cycle(classic()).Log.Since
	f.write(kmsg.Record{Key: keyOf(99)}, kmsg.Record{}, kmsg.Record{Key: keyOf(8, "g", "m")}, commitNow(1))
	log := f.cycle(classic()).Log
	if len(log.Commits) != 1 || !log.Since.Equal(since) || !strings.Contains(f.status.Detail, "2 records of unknown type") {
		t.Errorf("got %+v, %+v", log, f.status)
	}
	f.wantState(cluster.SourceOK)

	f.write(commitRecord(5, "g", 0, 2, time.Now()))
	log = f.cycle(classic()).Log
	if len(log.Commits) != 0 || !log.Since.Equal(log.ReadTo) {
		t.Errorf("an unreadable commit looks like no commit: %+v", log)
	}
	f.wantState(cluster.SourcePartial)
}

func TestTopicAbsentThenDeniedThenReadable(t *testing.T) {
	f := start(t)
	wantNoLog := func(state cluster.SourceState) {
		t.Helper()
		if g := f.cycle(classic()); g.Log != nil || !strings.Contains(f.status.Detail, "as fine as") || !strings.Contains(f.status.Remedy, "Read ACL") {
			t.Errorf("got %+v, %+v", g.Log, f.status)
		}
		f.wantState(state)
	}
	f.Must(f.DeleteTopic(topicName))
	wantNoLog(cluster.SourceOff)

	f.Must(f.CreateTopic(topicName, 1, nil))
	denial := f.Refuse(topicName, kerr.TopicAuthorizationFailed)
	for range deniedBackoffCycles {
		wantNoLog(cluster.SourceFailed)
	}
	denial.Remove()
	if f.cycle(classic()).Log == nil || f.Fetches.Load() != 2 {
		t.Errorf("after %d requests: %+v", f.Fetches.Load(), f.status)
	}
}

func TestPartitionOfMatchesJava(t *testing.T) {
	// The hashes are those of String.hashCode. The last is Integer.MIN_VALUE.
	for name, want := range map[string]int{"": 0, "hello": 99162322 % 50, "orders": 1008770331 % 50, "😀": 1772899 % 50, "polygenelubricants": 0} {
		if got := partitionOf(name, 50); got != want {
			t.Errorf("%q is in partition %d, want %d", name, got, want)
		}
	}
}

// Under the race detector, this test checks that the two share no snapshot field.
func TestReadRunsConcurrentlyWithTheSampler(t *testing.T) {
	f := start(t)
	f.Must(f.CreateTopic("orders", 1, nil))
	f.Append("orders", 0, fetchtest.Batch(1, []byte("x"), time.Now()))
	f.write(classicRecord(3, 1, "m"))
	g := classic("m")
	g.Commits = []cluster.Commit{{TopicPartition: cluster.TopicPartition{Topic: "orders"}}}
	snap := f.Snapshot(g)

	var wg sync.WaitGroup
	wg.Go(func() { f.reader.Read(t.Context(), snap) })
	wg.Go(func() { headers.NewSampler(f.Client, headers.Config{BytesPerCycle: 1 << 20}).Sample(t.Context(), snap) })
	wg.Wait()
	g = snap.Groups[0]
	if g.Log == nil || !g.Epoch.Known || !g.Commits[0].Unread.Known {
		t.Errorf("the group is %+v", g)
	}
}
