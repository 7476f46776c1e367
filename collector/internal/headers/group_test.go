package headers

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/rackpulse/rackpulse/collector/internal/fetch/fetchtest"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// A sampler that passes over unchanged groups must agree with a new one, which checks them all.
// It may lack only the answer for a commit that has just moved.
func TestPassingOverGroupsChangesNoAnswer(t *testing.T) {
	f, random := start(t, 1<<20, 1, "a"), rand.New(rand.NewPCG(1, 1))
	g := groupAt("g", 0)
	var partitions []cluster.Partition
	var endTransaction func(kgo.TransactionEndTry)
	for cycle := range 250 {
		moved, at := false, written.Add(time.Duration(cycle)*time.Minute)
		switch action := random.IntN(16); {
		case action == 0:
			f.Append("a", 0, fetchtest.Batch(1, []byte("x"), at))
		case action < 3 && endTransaction == nil:
			endTransaction = f.Transact("tx", recordAt(at))
		case action < 3:
			endTransaction(random.IntN(2) == 0)
			endTransaction = nil
		case action < 6 && cycle > 0:
			g, moved = groupAt("g", max(partitions[0].End.Value-random.Int64N(3), 0)), true
		}

		snap, eager := f.Snapshot(g), f.Snapshot(groupAt("g", g.Commits[0].Offset))
		if !cluster.EqualPartitions(partitions, snap.Topics[0].Partitions) {
			partitions = snap.Topics[0].Partitions
		}
		snap.Topics[0].Partitions = partitions
		f.sampler.Sample(t.Context(), snap)
		NewSampler(f.Client, Config{BytesPerCycle: 1 << 20}).Sample(t.Context(), eager)
		g = snap.Groups[0]
		if got, want := g.Commits[0], eager.Groups[0].Commits[0]; got != want && (got.Unread.Known || !moved) {
			t.Fatalf("cycle %d: got %+v, want %+v", cycle, got, want)
		}
	}
}

func TestAbandonedGroupsTakeTurnsAndAllGetAnswers(t *testing.T) {
	const partitions, count = 10, 200
	f := start(t, 16<<10, partitions, "a")
	for p := range int32(partitions) {
		f.Append("a", p, fetchtest.Batch(2*count, []byte("x"), written))
	}
	groups := make([]cluster.Group, count)
	for i := range groups {
		groups[i] = groupAt(fmt.Sprintf("g%03d", i), slices.Repeat([]int64{int64(i)}, partitions)...)
	}
	unanswered := func(g cluster.Group) bool {
		return slices.ContainsFunc(g.Commits, func(c cluster.Commit) bool { return !c.Unread.Known })
	}
	for cycle := 0; slices.ContainsFunc(groups, unanswered); cycle++ {
		groups = f.cycle(groups...).Groups
		if cycle > 3*count || cycle == 0 && len(f.sampler.topics["a"].probes) > minTurnCommits+partitions {
			t.Fatalf("cycle %d has %d probes", cycle, len(f.sampler.topics["a"].probes))
		}
	}
	for range 3 * probeTTLCycles {
		groups = f.cycle(groups...).Groups
	}
	if left := len(f.sampler.topics["a"].probes); left > 0 || slices.ContainsFunc(groups, unanswered) {
		t.Errorf("%d probes are kept, or an answer went with its probe", left)
	}
}

func TestOpenTransactionIsReadAgainAfterAnOutage(t *testing.T) {
	outages := map[string]func(*cluster.Snapshot){
		"leader":      func(snap *cluster.Snapshot) { snap.Topics[0].Partitions[0].End = cluster.Maybe[int64]{} },
		"coordinator": func(snap *cluster.Snapshot) { snap.Groups[0].Commits = nil },
	}
	for name, hide := range outages {
		t.Run(name, func(t *testing.T) {
			f := start(t, 1<<20, 1, "a")
			end := f.Transact("tx", recordAt(written))
			wantUnread(t, f.cycle(groupAt("g", 0)).Groups[0].Commits[0], 0, written)
			for range 2 * probeTTLCycles {
				snap := f.Snapshot(groupAt("g", 0))
				hide(snap)
				f.sampler.Sample(t.Context(), snap)
			}
			end(kgo.TryAbort)
			wantUnread(t, f.cycle(groupAt("g", 0)).Groups[0].Commits[0], 2, time.Time{})
		})
	}
}

func TestMarkersAreNotReadAgainAfterARest(t *testing.T) {
	const transactions = 200 // more than a cycle reads
	f := start(t, 1<<20, 1, "a")
	f.abortTransactions(transactions)
	f.cycle() // it learns that batches are small
	snap := f.Snapshot(groupAt("g", 0))
	for range 3 * probeTTLCycles {
		f.sampler.Sample(t.Context(), snap)
	}
	f.Append("a", 0, batchOf(1, 100))
	wantUnread(t, f.cycle(snap.Groups...).Groups[0].Commits[0], 2*transactions, written)
}
