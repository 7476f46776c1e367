package analysis_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/rackpulse/rackpulse/internal/analysis"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/testkit"
)

// shared gives snap the slices of last that it equals, as the collector does. last may be nil.
func shared(last, snap *cluster.Snapshot) *cluster.Snapshot {
	if last == nil {
		return snap
	}
	for i := range snap.Topics {
		if t, was := &snap.Topics[i], last.Topic(snap.Topics[i].Name); was != nil && reflect.DeepEqual(t.Partitions, was.Partitions) {
			t.Partitions = was.Partitions
		}
	}
	for i := range snap.Groups {
		g, was := &snap.Groups[i], last.Group(snap.Groups[i].Name)
		if was != nil && slices.Equal(g.Commits, was.Commits) {
			g.Commits = was.Commits
		}
		if was != nil && reflect.DeepEqual(g.Members, was.Members) {
			g.Members = was.Members
		}
	}
	return snap
}

// unshared returns a copy of snap in which analysis can take no slice for an earlier one.
func unshared(snap *cluster.Snapshot) *cluster.Snapshot {
	out := *snap
	out.Topics, out.Groups = slices.Clone(snap.Topics), slices.Clone(snap.Groups)
	for i := range out.Topics {
		out.Topics[i].Partitions = slices.Clone(out.Topics[i].Partitions)
	}
	for i := range out.Groups {
		g := &out.Groups[i]
		g.Commits, g.Members = slices.Clone(g.Commits), slices.Clone(g.Members)
	}
	return &out
}

// listed returns a copy of c in which every group has its Partitions.
func listed(c *insight.Cluster) *insight.Cluster {
	out := *c
	out.Groups = slices.Clone(c.Groups)
	for i := range out.Groups {
		g := &out.Groups[i]
		g.Partitions, g.ListPartitions = g.AllPartitions(), nil
	}
	return &out
}

// twins analyses each snapshot twice: once with what is unchanged shared, and once in full.
type twins struct {
	t           *testing.T
	quick, full *analysis.State
	snap        *cluster.Snapshot
	latest      *insight.Cluster
	inFull      *insight.Cluster
	rested      int // groups that were given the previous cycle's partitions
	unlisted    int // abandoned groups that were given none
}

func newTwins(t *testing.T) *twins { return &twins{t: t, quick: analysis.New(), full: analysis.New()} }

func (w *twins) step(name string, snap *cluster.Snapshot, settings analysis.Settings) {
	w.snap = shared(w.snap, snap)
	w.full.ForgetShortcuts()
	got, want := w.quick.Step(w.snap, settings), w.full.Step(unshared(snap), settings)
	w.compare(name, want, got)
	if w.latest != nil {
		w.compare(name+", the insight before", w.inFull, w.latest)
		for _, g := range got.Groups {
			if was := w.latest.Group(g.Name); was != nil && len(g.Partitions) > 0 && cluster.Same(g.Partitions, was.Partitions) {
				w.rested++
			}
			if g.ListPartitions != nil && g.Records.Value > 0 {
				w.unlisted++
			}
		}
	}
	w.latest, w.inFull = got, want
}

func (w *twins) compare(name string, want, got *insight.Cluster) {
	want, got = listed(want), listed(got)
	if reflect.DeepEqual(want, got) {
		return
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		w.t.Fatalf("%s (-in full +with shortcuts):\n%s", name, diff)
	}
}

func (w *twins) restart() {
	for _, state := range []**analysis.State{&w.quick, &w.full} {
		ledger, err := (*state).Ledger()
		testkit.Must(w.t, err)
		memory, err := (*state).Memory()
		testkit.Must(w.t, err)
		*state, err = analysis.Restore(nil, ledger, memory, w.latest.Findings)
		testkit.Must(w.t, err)
	}
}

func TestShortcutsChangeNoInsightOfASimulatedCluster(t *testing.T) {
	var rested int
	seeds := max(*trustSeeds/12, 1)
	for seed := range seeds {
		s, w, rng := newSim(), newTwins(t), rand.New(rand.NewPCG(seed, 9))
		var names []string
		for i := range 6 {
			names = append(names, fmt.Sprint("g", i))
			addHealthyGroup(s, rng, names[i])
		}
		for step := range 150 {
			name := pick(rng, names...)
			switch topic, client := s.topics[name], s.groups[name].clients[name+"-0"]; rng.IntN(30) {
			case 0, 1, 2, 3, 4, 5:
				topic.rate = func(time.Time) float64 { return 0 }
			case 6:
				topic.rate = traffic(rng, float64(client.speed)/10)
			case 7:
				client.running = !client.running
			case 8:
				topic.partitions[0].start = topic.partitions[0].end
			case 9:
				clear(s.down)
				s.down[1+rng.Int32N(12)] = true
			case 10:
				s.without["offsets-topic"] = !s.without["offsets-topic"]
			}
			for range 10 {
				s.second()
			}
			w.step(fmt.Sprint("seed ", seed, " step ", step), s.snapshot(), s.settings)
			if rng.IntN(80) == 0 {
				w.restart()
			}
		}
		rested += w.rested
	}
	if uint64(rested) < 30*seeds {
		t.Errorf("a group rested only %d times, so little was tested", rested)
	}
}

// slowlyChanging returns last with a few of its parts taken from fresh. Some groups catch up.
func slowlyChanging(r *rand.Rand, last, fresh *cluster.Snapshot) *cluster.Snapshot {
	if last == nil || r.IntN(40) == 0 {
		return fresh
	}
	rarely := func() bool { return r.IntN(25) == 0 }
	snap := unshared(last)
	snap.At, snap.Clients, snap.Batches = fresh.At, fresh.Clients, nil
	for i := range snap.Topics {
		t := &snap.Topics[i]
		for j := range t.Partitions {
			p := &t.Partitions[j]
			if !p.End.Known && r.IntN(2) == 0 || rarely() && r.IntN(3) == 0 {
				p.End = cluster.Some(p.End.Value + r.Int64N(3)*r.Int64N(100))
			}
		}
		if other := fresh.Topic(t.Name); other != nil && rarely() {
			*pick(r, t, &cluster.Topic{}), t.Config = *other, other.Config
		}
		if rarely() {
			at := cluster.TopicPartition{Topic: t.Name, Partition: r.Int32N(2)}
			snap.Batches = append(snap.Batches, cluster.BatchRun{TopicPartition: at, Batches: []cluster.Batch{{Offsets: 1, Records: 1, Bytes: 100 + r.Int32N(900)}}})
		}
	}
	for i := range snap.Groups {
		g := &snap.Groups[i]
		g.Log, g.MembersKnown, g.CommitsKnown = nil, !rarely() || len(g.Members) > 0, !rarely() || len(g.Commits) > 0
		if i%2 == 0 && !rarely() {
			g.Log = &cluster.GroupLog{ReadTo: snap.At}
		}
		switch other := fresh.Group(g.Name); {
		case other == nil:
		case rarely():
			*g = *other
		case rarely():
			g.State, g.Members = cluster.StateEmpty, nil
		case rarely():
			g.State, g.Log = other.State, other.Log
		}
		if g.CommitsKnown && r.IntN(4) == 0 && g.Name != "i" {
			g.Commits = nil
			for _, t := range snap.Topics {
				for _, p := range t.Partitions {
					g.Commits = append(g.Commits, cluster.Commit{TopicPartition: cluster.TopicPartition{Topic: t.Name, Partition: p.ID}, Offset: p.End.Value})
				}
			}
		}
	}
	return snap
}

func TestShortcutsChangeNoInsightOfOddSnapshots(t *testing.T) {
	var rested int
	seeds := max(*trustSeeds/3, 1)
	for seed := range seeds {
		r, w, now := rand.New(rand.NewPCG(seed, 3)), newTwins(t), time.Unix(1_800_000_000, 0)
		for step := range int64(100) {
			passed := 10 * time.Second
			if r.IntN(30) == 0 {
				passed = pick(r, 0, -time.Minute, 10*time.Minute, time.Hour)
			}
			now = now.Add(passed)
			snap := slowlyChanging(r, w.snap, randomSnapshot(r, now, step))
			w.step(fmt.Sprint("seed ", seed, " step ", step), snap, analysis.Settings{Interval: 10 * time.Second})
			if r.IntN(100) == 0 {
				w.restart()
			}
		}
		rested += w.rested
	}
	if uint64(rested) < seeds {
		t.Errorf("a group rested only %d times, so little was tested", rested)
	}
}

// abandonedCluster changes at random, in the ways that matter to abandoned groups.
type abandonedCluster struct {
	*rand.Rand
	last *cluster.Snapshot
}

func (c *abandonedCluster) first() *cluster.Snapshot {
	snap := shape{topics: 3, partitions: 3, reads: 1, abandoned: 12}.first()
	for i := range snap.Groups {
		g := &snap.Groups[i]
		for j := range g.Commits {
			g.Commits[j].Offset = firstEnd - pick[int64](c.Rand, 0, 1, 2, 50, 5000)
			if c.IntN(2) == 0 {
				g.Commits[j].Unread = cluster.Some(cluster.Unread{Markers: c.Int64N(2), Written: snap.At.Add(-time.Duration(c.IntN(2)) * time.Hour)})
			}
		}
		g.Commits = g.Commits[:pick(c.Rand, 0, 2, 3, 3, 3, 3)]
	}
	return snap
}

func (c *abandonedCluster) next() *cluster.Snapshot {
	if c.last == nil {
		c.last = c.first()
	}
	snap := unshared(c.last)
	c.last, snap.At, snap.Batches = snap, snap.At.Add(10*time.Second+time.Duration(c.IntN(1000))*time.Millisecond), nil
	if c.IntN(80) == 0 {
		snap.At = snap.At.Add(pick(c.Rand, 2*time.Minute, -time.Minute))
	}
	for i := range snap.Topics {
		c.changeTopic(&snap.Topics[i], i, snap)
	}
	for i := range snap.Groups {
		c.changeGroup(&snap.Groups[i], snap)
	}
	return snap
}

// changeTopic lets topic 0 grow seldom, 1 often and 2 always.
func (c *abandonedCluster) changeTopic(t *cluster.Topic, n int, snap *cluster.Snapshot) {
	for i := range t.Partitions {
		p := &t.Partitions[i]
		if c.IntN([]int{100, 3, 1}[n]) == 0 {
			p.End.Value += 1 + c.Int64N(40)
		}
		p.End.Known = c.IntN(300) > 0
		switch c.IntN(400) {
		case 0, 1:
			p.Start.Value = min(p.End.Value, max(p.Start.Value, firstEnd-6000+c.Int64N(7000)))
		case 2:
			p.End.Value = max(p.End.Value-30, p.Start.Value)
		case 3, 4:
			p.LastStable.Value = firstEnd - pick[int64](c.Rand, 0, 2, 50)
		case 5:
			p.LocalStart = cluster.Some(p.End.Value - 20)
		case 6, 7, 8:
			p.Size = cluster.Some(cluster.LogSize{Bytes: 1e6, Offsets: 1e4})
			snap.Batches = append(snap.Batches, sampledRun(t, p.ID, snap.At))
		}
	}
	if c.IntN(80) == 0 {
		t.Config.Value = cluster.TopicConfig{Compacted: c.IntN(3) == 0, Retention: time.Duration(c.IntN(3)) * time.Hour, RetentionBytes: c.Int64N(2) * 1e6}
	}
}

func (c *abandonedCluster) changeGroup(g *cluster.Group, snap *cluster.Snapshot) {
	g.CommitsKnown, g.Log = len(g.Commits) > 0 || c.IntN(50) > 0, nil
	if g.Coordinator != 0 {
		g.Log = &cluster.GroupLog{ReadTo: snap.At}
	}
	if len(g.Commits) == 0 {
		return
	}
	commit := &g.Commits[c.IntN(len(g.Commits))]
	end := snap.Partition(commit.TopicPartition).End.Value
	switch n := c.IntN(300); {
	case n == 0:
		g.State, g.Members = cluster.StateStable, []cluster.Member{{ID: "m", ClientID: "consumer-1", Assigned: []cluster.TopicPartition{commit.TopicPartition}}}
	case n == 1, len(g.Members) > 0 && n < 100:
		*commit = cluster.Commit{TopicPartition: commit.TopicPartition, Offset: end - c.Int64N(60)}
	case len(g.Members) > 0 && n < 130, n == 3:
		g.State, g.Members = cluster.StateEmpty, nil
	case n == 2:
		g.Coordinator = c.Int32N(3)
	}
}

func TestShortcutsChangeNoInsightOfAbandonedGroups(t *testing.T) {
	var unlisted int
	seeds := max(*trustSeeds/8, 1)
	for seed := range seeds {
		c, w := abandonedCluster{Rand: rand.New(rand.NewPCG(seed, 4))}, newTwins(t)
		for step := range 150 {
			w.step(fmt.Sprint("seed ", seed, " step ", step), c.next(), analysis.Settings{Interval: 10 * time.Second})
			if c.IntN(100) == 0 {
				w.restart()
			}
		}
		unlisted += w.unlisted
	}
	if uint64(unlisted) < 300*seeds {
		t.Errorf("a group was taken as abandoned only %d times, so little was tested", unlisted)
	}
}
