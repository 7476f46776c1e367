package offsetslog

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

func (f *fixture) writeFiller(batches int) {
	for range batches {
		f.write(slices.Repeat([]kmsg.Record{commitNow(1)}, 10)...)
	}
}

func TestClassicTimeoutsInEveryVersion(t *testing.T) {
	for version := range int16(5) {
		f := start(t)
		f.write(classicRecord(version, 45, "a", "b"))
		g := classic("a", "b", "joining")
		g.Members[1].SessionTimeout = cluster.Some(time.Second)
		got := f.cycle(g)

		rebalance := cluster.Some(5 * time.Minute)
		if version == 0 {
			rebalance = cluster.Maybe[time.Duration]{}
		}
		a, b, joining := got.Members[0], got.Members[1], got.Members[2]
		if got.Epoch != cluster.Some[int32](45) || len(got.Log.Generations) > 0 ||
			a.SessionTimeout != cluster.Some(45*time.Second) || a.RebalanceTimeout != rebalance ||
			b.SessionTimeout.Value != time.Second || joining.SessionTimeout.Known {
			t.Errorf("version %d: %+v", version, got)
		}
	}
}

func TestSearchIsBoundedFindsTheNewestAndStops(t *testing.T) {
	const budget = 4000
	f := start(t)
	f.reader.limits.historyBytes, f.reader.limits.firstWindow = budget, 15
	f.writeFiller(200)
	for generation := range int32(3) {
		f.write(classicRecord(3, generation+1, "m"))
		f.writeFiller(5)
	}
	f.writeFiller(20)

	var g *cluster.Group
	for range 20 {
		before := f.FetchedBytes.Load()
		g = f.cycle(classic("m"))
		if g.Epoch.Known && g.Epoch.Value != 3 {
			t.Fatalf("an old generation was reported: %v", g.Epoch)
		}
		if got := f.FetchedBytes.Load() - before; got > budget+300 {
			t.Fatalf("a cycle read %d bytes", got)
		}
	}
	before := f.Fetches.Load()
	f.cycle(classic("m"))
	if g.Members[0].SessionTimeout.Value != 3*time.Second || f.Fetches.Load() != before+1 {
		t.Errorf("got %+v, and then %d requests", g.Members[0], f.Fetches.Load()-before)
	}
}

func TestOldRecordsNeverReplaceNewerOnes(t *testing.T) {
	f := start(t)
	f.write(memberRecord("changed", 1000), memberRecord("deleted", 1000), memberRecord("old", 1000))
	f.cycle()
	f.write(memberRecord("changed", 2000), kmsg.Record{Key: keyOf(5, "g", "deleted")})
	g := f.cycle(groupOf(cluster.ConsumerGroup, "g", "changed", "deleted", "old"))
	for i, want := range []cluster.Maybe[time.Duration]{cluster.Some(2 * time.Second), {}, cluster.Some(time.Second)} {
		if m := g.Members[i]; m.RebalanceTimeout != want {
			t.Errorf("%s has %v, want %v", m.ID, m.RebalanceTimeout, want)
		}
	}
}

func TestSearchEndsAtTheStartOfTheLog(t *testing.T) {
	f := start(t)
	f.reader.limits.firstWindow = 15
	f.writeFiller(10)
	f.Must(f.DeleteRecords(topicName, 0, 40))
	for range 4 {
		f.cycle(classic("m"))
		f.wantState(cluster.SourceOK)
	}
	before := f.Fetches.Load()
	if g := f.cycle(classic("m")); g.Members[0].SessionTimeout.Known || f.Fetches.Load() != before+1 {
		t.Errorf("got %+v in %d requests", g.Members[0], f.Fetches.Load()-before)
	}
}

func TestMemoryFollowsTheLiveGroups(t *testing.T) {
	f := start(t)
	f.cycle()
	f.write(classicRecord(3, 1, "m"))
	for i := range 50 {
		name := fmt.Sprint("short-lived-", i)
		f.write(kmsg.Record{Key: keyOf(2, name), Value: classicRecord(3, 1, "m").Value}, memberRecord(name, 1))
		f.cycle(classic("m"), groupOf(cluster.ClassicGroup, name, "m"))
	}
	if p := f.reader.partitions[0]; len(p.metadata) > 2*goneTTLCycles+2 || len(f.reader.groups.Values) > 2 {
		t.Errorf("holding %d metadata records and %d logs", len(p.metadata), len(f.reader.groups.Values))
	}

	for range 2 * goneTTLCycles {
		snap := f.Snapshot()
		snap.GroupsComplete = false
		f.reader.Read(t.Context(), snap)
	}
	if g := f.cycle(classic("m")); !g.Members[0].SessionTimeout.Known {
		t.Error("a group was forgotten while its coordinator was silent")
	}
}
