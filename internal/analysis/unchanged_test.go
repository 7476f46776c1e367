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

// twins analyses each snapshot twice: once with what is unchanged shared, and once in full.
type twins struct {
	t           *testing.T
	quick, full *analysis.State
	snap        *cluster.Snapshot
	latest      *insight.Cluster
	inFull      *insight.Cluster
	rested      int // groups that were given the previous cycle's partitions
}

func newTwins(t *testing.T) *twins { return &twins{t: t, quick: analysis.New(), full: analysis.New()} }

func (w *twins) step(name string, snap *cluster.Snapshot, settings analysis.Settings) {
	w.snap = shared(w.snap, snap)
	got, want := w.quick.Step(w.snap, settings), w.full.Step(unshared(snap), settings)
	w.compare(name, want, got)
	if w.latest != nil {
		w.compare(name+", the insight before", w.inFull, w.latest)
		for _, g := range got.Groups {
			if was := w.latest.Group(g.Name); was != nil && len(g.Partitions) > 0 && cluster.Same(g.Partitions, was.Partitions) {
				w.rested++
			}
		}
	}
	w.latest, w.inFull = got, want
}

func (w *twins) compare(name string, want, got *insight.Cluster) {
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
		*state, err = analysis.Restore(ledger, memory, w.latest.Findings)
		testkit.Must(w.t, err)
	}
}

func TestShortcutsChangeNoInsightOfASimulatedCluster(t *testing.T) {
	var rested int
	for seed := range uint64(4) {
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
	if rested < 300 {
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
	for seed := range *trustSeeds {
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
	if uint64(rested) < *trustSeeds {
		t.Errorf("a group rested only %d times, so little was tested", rested)
	}
}
