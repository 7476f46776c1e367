package readers

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/membership"
	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

const interval = 10 * time.Second

// fixture is a cluster with one partition, collected every interval.
type fixture struct {
	Tracker
	now        time.Time
	start, end int64
	groups     []cluster.Group
	incomplete bool
}

func (f *fixture) collect(clients ...cluster.Client) *cluster.Snapshot {
	tick := timeseries.Tick{Previous: f.now, Now: f.now.Add(interval), Interval: interval}
	f.now = tick.Now
	snap := &cluster.Snapshot{At: f.now, Groups: f.groups, GroupsComplete: !f.incomplete, Topics: []cluster.Topic{
		{Name: "orders", Partitions: []cluster.Partition{{Start: cluster.Some(f.start), End: cluster.Some(f.end)}}},
	}}
	for _, c := range clients {
		c.At = f.now
		snap.Clients = append(snap.Clients, c)
	}
	return f.Apply(Input{Snapshot: snap, Tick: tick, Clients: membership.Join(snap), SelfAssigned: func(string) bool { return false }})
}

func javaClient(id string, lead, lag int64) cluster.Client {
	return cluster.Client{ID: id, Source: "app", Hosts: []string{"10.0.0.1"}, Role: cluster.Consumer, Positions: []cluster.Position{
		{TopicPartition: cluster.TopicPartition{Topic: "orders"}, Lead: cluster.Some(lead), Lag: cluster.Some(lag)},
	}}
}

// The client learns the log's ends only when it fetches, and fetches only once it has read
// all that it has. Retention moves the start meanwhile.
func TestThePositionIsExactWhileRetentionMovesTheStart(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		var f fixture
		var offset, seenStart, seenEnd int64
		for cycle := range 200 {
			f.end += random.Int64N(3000)
			if offset-f.start > 50_000 && random.IntN(10) == 0 {
				f.start += 1 + random.Int64N(offset-f.start)
			}
			if hung := random.IntN(3) == 0; !hung {
				if offset == seenEnd {
					seenStart, seenEnd = f.start, f.end
				}
				offset = min(offset+random.Int64N(8000), seenEnd)
			}
			snap := f.collect(javaClient("indexer", offset-seenStart, seenEnd-offset))
			if cycle > 0 && snap.Group("indexer").Commits[0].Offset != offset {
				t.Fatalf("seed %d, cycle %d: the position is %d, want %d", seed, cycle, snap.Group("indexer").Commits[0].Offset, offset)
			}
		}
	}
}

func TestAClientThatSeesTheStartMoveFirstDoesNotFallBack(t *testing.T) {
	f := fixture{end: 90_000}
	f.collect(javaClient("indexer", 90_000, 0))
	f.end = 90_100
	if got := f.collect(javaClient("indexer", 40_100, 0)).Group("indexer").Commits[0].Offset; got != 90_100 {
		t.Errorf("the position is %d, want 90100", got)
	}
}

func TestWhichClientsBecomeAGroup(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*cluster.Client, *fixture)
		want   string
	}{
		"client id":         {func(*cluster.Client, *fixture) {}, "c"},
		"reported group id": {func(c *cluster.Client, _ *fixture) { c.Group = "g" }, "g"},
		"librdkafka": {func(c *cluster.Client, _ *fixture) {
			c.Positions[0] = cluster.Position{TopicPartition: c.Positions[0].TopicPartition, Offset: cluster.Some[int64](5)}
		}, "c"},
		"evicted":             {func(c *cluster.Client, _ *fixture) { c.LastHeartbeat = cluster.Some(time.Hour) }, ""},
		"restore consumer":    {func(c *cluster.Client, _ *fixture) { c.ID = "app-1-StateUpdater-1-restore-consumer" }, ""},
		"another's topic":     {func(c *cluster.Client, _ *fixture) { c.Positions[0].Topic = "elsewhere" }, ""},
		"a broker is silent":  {func(_ *cluster.Client, f *fixture) { f.incomplete = true }, ""},
		"without a client id": {func(c *cluster.Client, _ *fixture) { c.ID = "" }, ""},
	} {
		f, client := fixture{end: 5}, javaClient("c", 5, 0)
		c.change(&client, &f)
		if first := f.collect(client); len(first.Groups) > 0 {
			t.Errorf("%s: a group from the first report", name)
		}
		var got string
		for _, g := range f.collect(client).Groups {
			got += g.Name
		}
		if got != c.want {
			t.Errorf("%s: the group is %q, want %q", name, got, c.want)
		}
	}
}

func TestAnEvictedMemberWithoutHeartbeatMetricsIsRemembered(t *testing.T) {
	client := javaClient("c", 5, 0)
	f := fixture{end: 5, groups: []cluster.Group{{
		Name: "g", Type: cluster.ClassicGroup, ProtocolType: "consumer", MembersKnown: true, CommitsKnown: true,
		Members: []cluster.Member{{ID: "m", ClientID: "c", Host: "10.0.0.1"}}, Commits: []cluster.Commit{{TopicPartition: client.Positions[0].TopicPartition}},
	}}}
	f.collect(client)
	f.groups = nil
	for range 2 * thresholds.ReaderMemory / interval {
		if snap := f.collect(client); len(snap.Groups) > 0 {
			t.Fatalf("it became %+v", snap.Groups)
		}
	}
}

func TestGroupsAreBoundedAndForgotten(t *testing.T) {
	f := fixture{end: 5}
	clients := []cluster.Client{javaClient("z-first", 5, 0)}
	f.collect(clients...)
	f.collect(clients...)
	for i := range thresholds.MaxReaders + 1 {
		clients = append(clients, javaClient(fmt.Sprint("c", i), 5, 0))
	}
	f.collect(clients...)
	snap := f.collect(clients...)
	if len(snap.Groups) != thresholds.MaxReaderGroups || len(f.Readers) != thresholds.MaxReaders || snap.Group("z-first") == nil {
		t.Errorf("%d groups of %d clients, and the first is %v", len(snap.Groups), len(f.Readers), snap.Group("z-first"))
	}
	for range thresholds.ReaderMemory/interval + 1 {
		snap = f.collect()
	}
	if len(snap.Groups)+len(f.Readers) > 0 {
		t.Errorf("%d groups of %d clients are left", len(snap.Groups), len(f.Readers))
	}
}

func TestOnlyRepeatedRecordsAreRereads(t *testing.T) {
	for name, c := range map[string]struct {
		given func(cycle int64) int64 // in all, while the position advances by 10 a cycle
		want  bool
	}{
		"keeps up":             {func(cycle int64) int64 { return 10 * cycle }, false},
		"counts whole fetches": {func(cycle int64) int64 { return cycle / 5 * 50 }, false},
		"retries its batch":    {func(cycle int64) int64 { return 50 * cycle * cycle }, true},
	} {
		var f fixture
		var got bool
		for cycle := range int64(20) {
			f.end = 10 * cycle
			client := javaClient("c", f.end, 0)
			client.RecordsIn = cluster.Some(c.given(cycle))
			g := f.collect(client).Group("c")
			got = got || g != nil && g.FromMetrics.Rereader != ""
		}
		if got != c.want {
			t.Errorf("%s: rereads is %t", name, got)
		}
	}
}
