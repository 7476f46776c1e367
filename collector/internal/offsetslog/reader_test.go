package offsetslog

import (
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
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
	if g := f.cycle(classic("m")); g.Log == nil || g.Log.ReadTo.After(skipped) || g.Epoch.Known {
		t.Errorf("while skipping, the group is %+v", g)
	}
	f.wantState(cluster.SourcePartial)
	if g := f.cycle(classic("m")); g.Log.Since.Before(skipped) || len(g.Log.Commits) > 0 || g.Epoch != cluster.Some[int32](2) {
		t.Errorf("after skipping, the epoch is %v and the log %+v", g.Epoch, g.Log)
	}
}

// Whatever the budget, and however often it skips, the reader has reported every commit
// in the span that it claims, and every group has a log in every cycle.
func TestEveryCommitInTheSpanIsReported(t *testing.T) {
	f := start(t)
	random := rand.New(rand.NewPCG(1, 2))
	f.cycle(classic())
	var written []time.Time // by offset
	reported, checked := map[int64]bool{}, 0
	for cycle := range 100 {
		for range random.IntN(5) {
			now := time.Now()
			f.write(commitRecord(4, "g", 0, int64(len(written)), now))
			written = append(written, now.Truncate(time.Millisecond))
		}
		f.reader.limits.tailBytes = 1 + random.IntN(400)
		f.reader.limits.maxBehind = time.Duration(random.IntN(4)) * time.Hour
		log := f.cycle(classic()).Log
		if log == nil {
			t.Fatalf("cycle %d has no log", cycle)
		}
		for _, offset := range offsetsOf(log) {
			reported[offset] = true
		}
		for offset, at := range written {
			// A timestamp is rounded down, and taken before its record is in the log.
			if !at.After(log.Since) || !at.Add(time.Millisecond).Before(log.ReadTo) {
				continue
			}
			checked++
			if !reported[int64(offset)] {
				t.Fatalf("cycle %d claims %v to %v, but missed the commit at %v", cycle, log.Since, log.ReadTo, at)
			}
		}
	}
	if checked == 0 || len(reported) == len(written) {
		t.Errorf("checked %d commits and skipped %d, so the test shows nothing", checked, len(written)-len(reported))
	}
}

func TestMoreThanOneRoundsBytesAreReadInACycle(t *testing.T) {
	const batches = roundBytes>>19 + 8
	f := start(t)
	f.cycle(classic())
	padding := kmsg.Record{Key: keyOf(4, "g"), Value: make([]byte, 1<<19)}
	for offset := range int64(batches) {
		f.write(padding, commitNow(offset))
	}
	if got := len(f.cycle(classic()).Log.Commits); got != batches {
		t.Errorf("read %d of %d commits", got, batches)
	}
	f.wantState(cluster.SourceOK)
}

func TestGroupIsFoundInAPartitionThatKafkaWouldNotChoose(t *testing.T) {
	c := fetchtest.Start(t, kfake.NumBrokers(1), kfake.SeedTopics(2, topicName))
	f := &fixture{Cluster: c, t: t, reader: NewReader(c.Client)}
	if partitionOf("g", 2) != 1 {
		t.Fatal("Kafka's rule puts the group where this test writes")
	}
	f.cycle(classic())
	f.write(commitNow(1))
	if log := f.cycle(classic()).Log; log != nil {
		t.Errorf("a commit was missed, but the log is %+v", log)
	}
	f.write(commitNow(2))
	if log := f.cycle(classic()).Log; log == nil || !slices.Equal(offsetsOf(log), []int64{2}) {
		t.Errorf("once its partition is known, the log is %+v", log)
	}
}

func TestStreamsMemberHasItsRebalanceTimeoutAndShareGroupNoLog(t *testing.T) {
	f := start(t)
	value := kbin.AppendInt32([]byte{0, 0, 0, 0, 2, 'c', 2, 'h'}, 170_000)
	f.write(kmsg.Record{Key: keyOf(19, "app", "m"), Value: value})
	groups := []cluster.Group{groupOf(cluster.StreamsGroup, "app", "m"), groupOf(cluster.ShareGroup, "work", "m")}
	f.cycle(groups...)
	if got := groups[0].Members[0].RebalanceTimeout; got != cluster.Some(170*time.Second) || groups[0].Log == nil || groups[1].Log != nil {
		t.Errorf("the groups are %+v", groups)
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
		if g := f.cycle(classic()); g.Log != nil || !strings.Contains(f.status.Detail, "accurate only to") || !strings.Contains(f.status.Remedy, "Read ACL") {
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
