package analysis_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/rackpulse/rackpulse/internal/analysis"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/testkit"
)

// A state that is encoded and restored before every step must give the same result as
// one that is not, whatever happens to the groups.
func TestARestoredStateGoesOnAsBefore(t *testing.T) {
	s, rng := newSim(), rand.New(rand.NewPCG(7, 8))
	names := []string{"a/b", "\xff\x00", "..", "g3", "g4", "g5", "g6", "g7"}
	for _, name := range names {
		addHealthyGroup(s, rng, name)
	}

	// Recent batches are not checkpointed, so the figures from them may differ.
	resampled := cmpopts.IgnoreFields(insight.Batching{}, "Sample", "Problems", "Suggested", "Plan", "Waste")
	restored := analysis.New()
	for step := range 60 {
		if name := pick(rng, names...); step%5 == 4 {
			c := s.groups[name].clients[name+"-0"]
			c.running = !c.running
		}
		for range 10 {
			s.second()
		}
		snap := s.snapshot()
		want, got := s.state.Step(snap, s.settings), restored.Step(snap, s.settings)
		if diff := cmp.Diff(listed(want), listed(got), cmpopts.EquateEmpty(), resampled); diff != "" {
			t.Fatalf("step %d (-never restored +restored):\n%s", step, diff)
		}

		ledger, ledgerErr := restored.Ledger()
		memory, memoryErr := restored.Memory()
		var err error
		restored, err = analysis.Restore(nil, ledger, memory, got.Findings)
		if err != nil || ledgerErr != nil || memoryErr != nil {
			t.Fatal(err, ledgerErr, memoryErr)
		}
	}
}

func TestADamagedCheckpointIsNamedAndDropped(t *testing.T) {
	s := newSim()
	addHealthyGroup(s, rand.New(rand.NewPCG(1, 1)), "g")
	s.cycle()
	memory, err := s.state.Memory()
	if err != nil {
		t.Fatal(err)
	}

	s.state, err = analysis.Restore(nil, []byte{99, 1}, memory[:len(memory)/2], nil)
	if text := fmt.Sprint(err); !strings.Contains(text, "cost ledger: it has version 99") || !strings.Contains(text, "analysis state") {
		t.Errorf("the error is %q", text)
	}
	s.cycle()
	if s.latest.Group("g") == nil || s.latest.Observed != 0 {
		t.Errorf("after the damage: %+v", s.latest)
	}
}

// stored is what a store holds of a state that is saved in every cycle.
type stored struct{ base, ledger, memory []byte }

func (s *stored) save(t *testing.T, state *analysis.State, withBase, withMemory bool) {
	var err error
	if withBase {
		s.base, err = state.Base()
		testkit.Must(t, err)
	}
	if withBase || withMemory {
		s.memory, err = state.Memory()
		testkit.Must(t, err)
	}
	s.ledger, err = state.Ledger()
	testkit.Must(t, err)
}

// A state that is killed again and again, and stores only its changes since a base, must count
// the bytes of one that never stops. Its abandoned groups must keep their verdicts and onsets.
func TestARestartFromABaseCountsEveryByteOnce(t *testing.T) {
	settings := analysis.Settings{Interval: 10 * time.Second}
	for seed := range uint64(3) {
		c := abandonedCluster{Rand: rand.New(rand.NewPCG(seed, 5))}
		steady, killed := analysis.New(), analysis.New()
		var snap *cluster.Snapshot
		var disk stored
		for step := range 120 {
			next := unshared(c.next())
			if gone := step / 10 % 20; gone < len(next.Groups) { // each is deleted for a while
				next.Groups = slices.Delete(next.Groups, gone, gone+1)
			}
			snap = shared(snap, next)
			want, got := steady.Step(snap, settings), killed.Step(snap, settings)
			if diff := cmp.Diff(want.Traffic, got.Traffic); diff != "" {
				t.Fatalf("seed %d step %d (-never killed +killed):\n%s", seed, step, diff)
			}
			for i, g := range want.Groups {
				is := got.Groups[i]
				if g.Abandoned && (is.Records.Value != g.Records.Value || is.Verdict != g.Verdict || !is.Since.Equal(g.Since)) {
					t.Fatalf("seed %d step %d: %s is %s since %s, want %s since %s", seed, step, g.Name, is.Verdict, is.Since, g.Verdict, g.Since)
				}
			}
			if step%25 == 3 || step%25 == 4 { // a base is made just after each restart
				disk.save(t, killed, step%25 == 4, true)
			}
			if step%25 == 3 {
				var err error
				killed, err = analysis.Restore(disk.base, disk.ledger, disk.memory, got.Findings)
				testkit.Must(t, err)
			}
		}
	}
}

func TestWhatHasNotChangedIsStoredOnlyInTheBase(t *testing.T) {
	sizes := func(abandoned int) (disk stored) {
		s := shape{topics: 4, partitions: 20, groups: 4, reads: 2, members: 1, busyEvery: 2, abandoned: abandoned}
		state, snap := analysis.New(), s.first()
		for cycle := range 8 {
			snap = s.next(snap, cycle)
			state.Step(snap, analysis.Settings{Interval: 10 * time.Second})
			disk.save(t, state, state.BaseOutdated(), true)
		}
		return disk
	}
	const groups, bytesForAName = 500, 12
	few, many := sizes(0), sizes(groups)
	if len(many.ledger) > len(few.ledger)+100 || len(many.memory) > len(few.memory)+groups*bytesForAName {
		t.Errorf("abandoned groups grow the ledger from %d to %d bytes, and the memory from %d to %d", len(few.ledger), len(many.ledger), len(few.memory), len(many.memory))
	}
}

func TestAStoppedGroupEntersTheBaseAndKeepsItsVerdict(t *testing.T) {
	s := shape{topics: 1, partitions: 2, reads: 1, busyEvery: 1, abandoned: 20, stopped: 20}
	state, snap, settings := analysis.New(), s.first(), analysis.Settings{Interval: 10 * time.Second}
	var early, late stored
	var want *insight.Cluster
	const cycles = 400 // departures are remembered for an hour
	for cycle := range cycles {
		snap = s.next(snap, cycle)
		want = state.Step(snap, settings)
		if cycle == 100 {
			early.save(t, state, true, true)
		}
	}
	late.save(t, state, true, true)
	withoutBase, err := analysis.Restore(nil, nil, early.memory, nil)
	testkit.Must(t, err)
	if n := len(withoutBase.KnownGroups()); n != s.stopped {
		t.Errorf("while their departures are recent, the memory holds %d groups, want all", n)
	}
	withoutBase, err = analysis.Restore(nil, nil, late.memory, nil)
	testkit.Must(t, err)
	if n := len(withoutBase.KnownGroups()); n != 0 {
		t.Errorf("after an hour, the memory holds %d groups, want none", n)
	}

	state, err = analysis.Restore(late.base, late.ledger, late.memory, want.Findings)
	testkit.Must(t, err)
	was, is := want.Groups[0], state.Step(s.next(snap, cycles), settings).Groups[0]
	if is.Abandoned || is.Verdict != insight.NoMembers || is.Severity != insight.Critical || !is.Since.Equal(was.Since) || is.FindingID != was.FindingID {
		t.Errorf("before a restart: %+v\nafter: %+v", was.Diagnosis, is.Diagnosis)
	}
}

func TestABaseOfAnotherTimeIsIgnored(t *testing.T) {
	s := shape{topics: 1, partitions: 2, groups: 2, reads: 1, members: 1, busyEvery: 1}
	state, snap, settings := analysis.New(), s.first(), analysis.Settings{Interval: 10 * time.Second}
	var old, disk stored
	for cycle := range 6 {
		snap = s.next(snap, cycle)
		state.Step(snap, settings)
		old = disk
		disk.save(t, state, true, true)
	}
	state, err := analysis.Restore(old.base, disk.ledger, disk.memory, nil)
	testkit.Must(t, err)
	later := *snap
	later.At = snap.At.Add(settings.Interval)
	if traffic := state.Step(&later, settings).Traffic; len(traffic) > 0 {
		t.Errorf("nothing moved, but it counted %+v", traffic)
	}
}

func TestAnEvictionIsStoredWithTheCycleThatSawIt(t *testing.T) {
	s := newSim()
	s.createTopic("orders", 2).rate = func(time.Time) float64 { return 100 }
	client := newSimClient("a", "billing", "java")
	client.topics = []string{"orders"}
	s.group("billing").clients["a"] = client
	for range 6 {
		s.cycle()
	}
	var disk stored
	disk.save(t, s.state, true, true)

	client.running = false
	for i := 0; len(s.latest.Groups[0].Departures) == 0 && i < 10; i++ {
		s.cycle()
	}
	want := s.latest.Groups[0].Departures
	disk.save(t, s.state, false, false)
	var err error
	s.state, err = analysis.Restore(disk.base, disk.ledger, disk.memory, s.latest.Findings)
	testkit.Must(t, err)
	s.cycle()
	if got := s.latest.Groups[0].Departures; len(want) != 1 || want[0].Cause != insight.Crash || !cmp.Equal(want, got) {
		t.Errorf("the departures were %+v, and after a restart are %+v", want, got)
	}
}
