package app

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/rackpulse/rackpulse/internal/analysis"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/store"
)

// summingStore is a cycleStore that sums the cycles that it saves.
type summingStore struct {
	Bytes    map[string]int64
	Events   map[string]string
	Ended    []string
	Observed time.Duration
	err      error
}

func newSummingStore() *summingStore {
	return &summingStore{Bytes: map[string]int64{}, Events: map[string]string{}}
}

func (a *summingStore) add(c *insight.Cluster) {
	for _, t := range c.Traffic {
		a.Bytes[t.Group] += t.Bytes
	}
	for _, e := range c.Events {
		a.Events[e.ID] = e.Summary
	}
	for _, f := range c.Ended {
		a.Ended = append(a.Ended, f.ID)
	}
	a.Observed += c.Observed
}

func (a *summingStore) Save(_ context.Context, c *insight.Cluster, _ store.Checkpoint) error {
	if a.err == nil {
		a.add(c)
	}
	return a.err
}

func (a *summingStore) SaveMemory(context.Context, string, []byte) error { return a.err }

func TestFailedSavesDoNotChangeWhatIsStored(t *testing.T) {
	names := rapid.SliceOfDistinct(rapid.SampledFrom([]string{"a", "b", "c"}), rapid.ID)
	rapid.Check(t, func(t *rapid.T) {
		got, want := newSummingStore(), newSummingStore()
		r := &recorder{db: got, state: analysis.New()}
		var published, originals [][]insight.Traffic
		for i := range rapid.IntRange(1, 12).Draw(t, "cycles") {
			c := insight.Cluster{Observed: time.Second, Ended: []insight.Finding{{ID: strconv.Itoa(i)}}}
			for _, group := range names.Draw(t, "groups") {
				volume := insight.Volume{Bytes: rapid.Int64Range(1, 99).Draw(t, "bytes")}
				c.Traffic = append(c.Traffic, insight.Traffic{Route: insight.Route{Group: group}, Volume: volume})
			}
			for _, id := range names.Draw(t, "events") {
				c.Events = append(c.Events, insight.Event{ID: id, Summary: strconv.Itoa(i)})
			}
			want.add(&c)
			published, originals = append(published, c.Traffic), append(originals, slices.Clone(c.Traffic))

			got.err = rapid.SampledFrom([]error{nil, errors.New("full")}).Draw(t, "failure")
			if err := r.record(t.Context(), c); !errors.Is(err, got.err) {
				t.Fatalf("record returned %v, want %v", err, got.err)
			}
		}
		got.err = nil
		if err := r.flush(t.Context()); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, got, cmp.AllowUnexported(summingStore{})) + cmp.Diff(originals, published); diff != "" {
			t.Fatalf("-want +got:\n%s", diff)
		}
	})
}

// hangingStore lets each save end with the next error that it is sent.
type hangingStore struct {
	*summingStore
	results chan error
}

func (h hangingStore) Save(ctx context.Context, c *insight.Cluster, checkpoint store.Checkpoint) error {
	h.err = <-h.results
	return h.summingStore.Save(ctx, c, checkpoint)
}

func TestAHangingSaveHoldsUpOneCycleAndCountsOnce(t *testing.T) {
	for name, result := range map[string]error{"it commits in the end": nil, "it fails in the end": errors.New("I/O error")} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				db := hangingStore{newSummingStore(), make(chan error, 2)}
				r, began := &recorder{db: db, state: analysis.New()}, time.Now()
				const cycles = 1000
				for range cycles {
					c := insight.Cluster{Observed: time.Second, Traffic: []insight.Traffic{{Volume: insight.Volume{Bytes: 1}}}}
					if r.record(t.Context(), c) == nil {
						t.Fatal("a cycle is said to be stored")
					}
				}
				equal(t, "flush fails", r.flush(t.Context()) != nil, true)
				equal(t, "time waited", time.Since(began), minSaveWait)
				equal(t, "routes kept", len(r.unsaved.Traffic), 1)

				db.results <- result
				db.results <- nil
				synctest.Wait()
				equal(t, "flush after the recovery", r.flush(t.Context()), nil)
				equal(t, "bytes", db.Bytes[""], cycles)
				equal(t, "time observed", db.Observed, cycles*time.Second)
			})
		})
	}
}

func TestUnsavedDataIsBounded(t *testing.T) {
	unsaved := &insight.Cluster{Observed: time.Hour}
	for i := range maxUnsavedRoutes {
		unsaved.Traffic = append(unsaved.Traffic, insight.Traffic{Route: insight.Route{Group: strconv.Itoa(i)}})
	}
	for i := range maxUnsavedEntries + 5 {
		unsaved.Events = append(unsaved.Events, insight.Event{ID: strconv.Itoa(i)})
	}
	next := &insight.Cluster{Observed: time.Second, Traffic: []insight.Traffic{{Route: insight.Route{Group: "new"}}}}
	mergeUnsaved(unsaved, next)

	equal(t, "oldest event kept", next.Events[0].ID, "5")
	equal(t, "routes", len(next.Traffic), 1)
	equal(t, "observed time", next.Observed, time.Second)
}
