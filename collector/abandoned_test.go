package collector_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/rackpulse/rackpulse/collector"
	"github.com/rackpulse/rackpulse/collector/internal/fetch/fetchtest"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

const (
	offsetsTopic = "__consumer_offsets"
	// With this interval, abandoned groups take turns every third cycle, from the thirtieth on.
	lazyInterval               = 20 * time.Second
	cyclesInTurn, cyclesToRest = 3, 30
	modelRecords               = 1000 // in each partition of "orders"
)

// groupModel is the truth about the groups of a fake cluster. It answers the requests
// about them, and writes their commits to the offsets topic.
type groupModel struct {
	*fetchtest.Cluster

	mu      sync.Mutex
	groups  map[string]*modelGroup
	asked   int  // groups in OffsetFetch requests
	failing bool // the coordinator is loading
}

type modelGroup struct {
	joined  bool
	commits map[int32]int64
}

func startModel(t *testing.T, groups int, versions map[kmsg.Key]int16) *groupModel {
	m := &groupModel{groups: map[string]*modelGroup{}}
	m.Cluster = fetchtest.Start(t, kfake.NumBrokers(1), kfake.SeedTopics(1, offsetsTopic), kfake.SeedTopics(2, "orders"), withVersions(versions))
	for p := range int32(2) {
		m.Append("orders", p, fetchtest.Batch(modelRecords, []byte("x"), time.Now()))
	}
	for i := range groups {
		m.groups[fmt.Sprint("group-", i)] = &modelGroup{commits: map[int32]int64{0: int64(i)}}
	}
	for _, key := range []kmsg.Key{kmsg.ListGroups, kmsg.DescribeGroups, kmsg.OffsetFetch} {
		m.ControlKey(int16(key), func(request kmsg.Request) (kmsg.Response, error, bool) {
			m.KeepControl()
			m.mu.Lock()
			defer m.mu.Unlock()
			return m.answer(request), nil, true
		})
	}
	return m
}

func (g *modelGroup) state() string {
	switch {
	case g == nil:
		return "Dead"
	case g.joined:
		return "Stable"
	}
	return "Empty"
}

func (m *groupModel) answer(request kmsg.Request) kmsg.Response {
	response := request.ResponseKind()
	switch response := response.(type) {
	case *kmsg.ListGroupsResponse:
		for name, g := range m.groups {
			response.Groups = append(response.Groups, kmsg.ListGroupsResponseGroup{Group: name, ProtocolType: "consumer", GroupState: g.state(), GroupType: "classic"})
		}
	case *kmsg.DescribeGroupsResponse:
		for _, name := range request.(*kmsg.DescribeGroupsRequest).Groups {
			described := kmsg.DescribeGroupsResponseGroup{Group: name, State: m.groups[name].state(), ProtocolType: "consumer"}
			if described.State == "Stable" {
				described.Members = []kmsg.DescribeGroupsResponseGroupMember{{MemberID: name + "-member"}}
			}
			response.Groups = append(response.Groups, described)
		}
	case *kmsg.OffsetFetchResponse:
		for _, asked := range request.(*kmsg.OffsetFetchRequest).Groups {
			response.Groups = append(response.Groups, m.commitsOf(asked.Group))
		}
	}
	return response
}

func (m *groupModel) commitsOf(name string) kmsg.OffsetFetchResponseGroup {
	m.asked++
	fetched := kmsg.OffsetFetchResponseGroup{Group: name, Topics: []kmsg.OffsetFetchResponseGroupTopic{{Topic: "orders"}}}
	if m.failing {
		fetched.ErrorCode = kerr.CoordinatorLoadInProgress.Code
	} else if g := m.groups[name]; g != nil {
		for p, offset := range g.commits {
			fetched.Topics[0].Partitions = append(fetched.Topics[0].Partitions, kmsg.OffsetFetchResponseGroupTopicPartition{Partition: p, Offset: offset})
		}
	}
	return fetched
}

// commit deletes the commit if the offset is negative. It returns once the record's
// timestamp, which has only milliseconds, is in the past.
func (m *groupModel) commit(name string, partition int32, offset int64) {
	at := time.Now().Add(time.Millisecond)
	record := kmsg.Record{Key: (&kmsg.OffsetCommitKey{Version: 1, Group: name, Topic: "orders", Partition: partition}).AppendTo(nil)}
	m.change(func() {
		delete(m.groups[name].commits, partition)
		if offset >= 0 {
			m.groups[name].commits[partition] = offset
			record.Value = (&kmsg.OffsetCommitValue{Version: 3, Offset: offset, CommitTimestamp: at.UnixMilli()}).AppendTo(nil)
		}
	})
	m.Append(offsetsTopic, 0, fetchtest.Batch(1, fetchtest.Body(record), at))
	time.Sleep(time.Until(at))
}

func (m *groupModel) change(do func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	do()
}

// act makes one random change. It returns the group, if that is to delete one of its commits.
func (m *groupModel) act(random *rand.Rand, groups int) (lostCommit string) {
	name := fmt.Sprint("group-", random.IntN(groups))
	switch g, action := m.groups[name], random.IntN(8); {
	case g == nil:
		m.change(func() { m.groups[name] = &modelGroup{commits: map[int32]int64{}} })
		m.commit(name, 1, 5)
	case action < 2:
		m.change(func() { g.joined = !g.joined })
	case action < 6: // without joining, or a reset
		m.commit(name, random.Int32N(2), random.Int64N(modelRecords))
	case action == 6:
		m.commit(name, random.Int32N(2), -1)
		return name
	default:
		m.change(func() { delete(m.groups, name) })
	}
	return ""
}

func (m *groupModel) truth() map[string]map[int32]int64 {
	commits := map[string]map[int32]int64{}
	for name, g := range m.groups {
		commits[name] = maps.Clone(g.commits)
	}
	return commits
}

func (m *groupModel) takeAsked() (asked int) {
	m.change(func() { asked, m.asked = m.asked, 0 })
	return asked
}

func offsetsOf(g *cluster.Group) map[int32]int64 {
	offsets := map[int32]int64{}
	for _, c := range g.Commits {
		offsets[c.Partition] = c.Offset
	}
	return offsets
}

// Members, and the groups themselves, are never late. Commits are either current, or say as of
// when they are, which is at most a turn ago.
func TestAbandonedGroupsAreReportedAsIfEveryGroupWereAsked(t *testing.T) {
	t.Parallel()
	for seed := range uint64(8) {
		readsLog, listsStates := seed&1 == 0, seed&2 == 0
		t.Run(fmt.Sprintf("seed %d, offsets topic %t, states %t", seed, readsLog, listsStates), func(t *testing.T) {
			t.Parallel()
			checkAgainstModel(t, seed, readsLog, listsStates)
		})
	}
}

func checkAgainstModel(t *testing.T, seed uint64, readsLog, listsStates bool) {
	const groups, cycles = 150, cyclesToRest + 50
	versions, withFaults := map[kmsg.Key]int16{}, seed&4 != 0
	if !listsStates {
		versions[kmsg.ListGroups] = 3
	}
	m, random := startModel(t, groups, versions), rand.New(rand.NewPCG(seed, 0))
	lazy := newCollector(t, collector.Config{Brokers: m.ListenAddrs(), Interval: lazyInterval, SkipOffsetsTopic: !readsLog})

	var times []time.Time
	var truths []map[string]map[int32]int64
	var asked int
	stopFault := func() {}
	for cycle := range cycles {
		var lostCommit string
		if cycle > cyclesToRest {
			lostCommit = m.act(random, groups)
			m.change(func() { m.failing = withFaults && random.IntN(20) == 0 })
		}
		logFails := withFaults && cycle >= cycles-20 && cycle < cycles-10
		if logFails && cycle == cycles-20 {
			stopFault = m.Refuse(offsetsTopic, kerr.NotLeaderForPartition).Remove
		} else if !logFails {
			stopFault()
		}
		snap := collect(t, lazy)
		times, truths = append(times, snap.At), append(truths, m.truth())
		if n := m.takeAsked(); cycle > cyclesToRest {
			asked += n
		}

		var names []string
		for i := range snap.Groups {
			g := &snap.Groups[i]
			truth := m.groups[g.Name]
			names = append(names, g.Name)
			if truth == nil || !g.MembersKnown || string(g.State) != truth.state() || (len(g.Members) > 0) != truth.joined {
				t.Fatalf("cycle %d shows %+v for %+v", cycle, g, truth)
			}
			asOf, allowed := cycle, cyclesInTurn-1
			if !g.CommitsAsOf.IsZero() {
				asOf = slices.Index(times, g.CommitsAsOf)
			}
			if readsLog && !withFaults && g.Name != lostCommit { // only a deletion shows a cycle late
				allowed = 0
			}
			switch {
			case !g.CommitsKnown && m.failing:
			case !g.CommitsKnown, asOf < 0, cycle-asOf > allowed:
				t.Fatalf("cycle %d shows %+v as of cycle %d", cycle, g, asOf)
			case !maps.Equal(offsetsOf(g), truths[asOf][g.Name]):
				t.Fatalf("cycle %d shows %+v as of cycle %d, when it had %v", cycle, g, asOf, truths[asOf][g.Name])
			}
		}
		want(t, "groups", names, slices.Sorted(maps.Keys(m.groups)))
	}
	if all := groups * (cycles - cyclesToRest); asked > all*6/10 || readsLog && !withFaults && asked > all/4 {
		t.Errorf("asked for commits %d times, where asking every group takes %d", asked, all)
	}
}

func TestUnchangedSlicesAreSharedAndEarlierSnapshotsStayAsTheyWere(t *testing.T) {
	t.Parallel()
	m := startModel(t, 2, nil)
	m.groups["group-0"].joined = true
	c := newCollector(t, collector.Config{Brokers: m.ListenAddrs(), SampleBytes: 1 << 20})
	first := collect(t, c)
	firstText := fmt.Sprint(first.Topics, first.Groups)
	before := collectUntil(t, c, func(snap *cluster.Snapshot) bool {
		return snap.Topic("orders").Partitions[0].Size.Known && snap.Groups[1].Commits[0].Unread.Known
	})
	beforeText := fmt.Sprint(before.Topics, before.Groups)
	shared := func(snap *cluster.Snapshot) [4]bool {
		return [4]bool{
			cluster.Same(snap.Topic("orders").Partitions, before.Topic("orders").Partitions),
			cluster.Same(snap.Groups[0].Members, before.Groups[0].Members),
			cluster.Same(snap.Groups[0].Commits, before.Groups[0].Commits),
			cluster.Same(snap.Groups[1].Commits, before.Groups[1].Commits),
		}
	}
	want(t, "shared at rest", shared(collect(t, c)), [4]bool{true, true, true, true})

	m.Append("orders", 1, fetchtest.Batch(1, []byte("x"), time.Now()))
	m.commit("group-0", 0, 7)
	collect(t, c)
	want(t, "shared after a write and a commit", shared(collect(t, c)), [4]bool{false, true, false, true})
	want(t, "the first snapshot", fmt.Sprint(first.Topics, first.Groups), firstText)
	want(t, "a later snapshot", fmt.Sprint(before.Topics, before.Groups), beforeText)
}

// The old commit would be far past the new topic's end, and its replacement would look like a reset.
func TestAbandonedGroupIsAskedWhenItsTopicIsRecreated(t *testing.T) {
	t.Parallel()
	for name, seesDeletion := range map[string]bool{"within a cycle": false, "over two cycles": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := startModel(t, 1, nil)
			m.groups["group-0"].commits[0] = modelRecords
			c := newCollector(t, collector.Config{Brokers: m.ListenAddrs()})
			collectUntil(t, c, func(*cluster.Snapshot) bool { return m.takeAsked() == 0 })

			must(t, m.DeleteTopic("orders"))
			if seesDeletion { // before the coordinator does
				collect(t, c)
				want(t, "groups asked", m.takeAsked(), 1)
			}
			m.commit("group-0", 0, -1)
			must(t, m.CreateTopic("orders", 1, nil))
			m.commit("group-0", 0, 0)
			want(t, "commits", offsetsOf(collect(t, c).Group("group-0")), map[int32]int64{0: 0})
		})
	}
}
