package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/store"
)

const (
	memoryEvery = time.Minute
	saveTimeout = 30 * time.Second
	// A cycle waits for its save for one interval, but at least minSaveWait and at most saveTimeout.
	minSaveWait = 10 * time.Second

	// These limit what is kept in memory while the store fails or hangs.
	maxUnsavedRoutes  = 200_000
	maxUnsavedEntries = 10_000 // events, and ended findings
)

// cycleStore stores each cycle atomically.
type cycleStore interface {
	Save(context.Context, *insight.Cluster, store.Checkpoint) error
	SaveMemory(ctx context.Context, cluster string, memory []byte) error
}

type checkpointer interface {
	Ledger() ([]byte, error)
	Memory() ([]byte, error)
	Base() ([]byte, error)
	BaseOutdated() bool
}

// recorder stores one cluster's cycles. The data of a failed save is merged into the
// next, because the cost ledger that is saved with the next already counts it. So are
// the cycles that come while a save hangs.
type recorder struct {
	db      cycleStore
	state   checkpointer
	cluster string

	saving      *runningSave     // nil if its result is known
	unsaved     *insight.Cluster // newer than saving
	memorySaved time.Time
	baseUnsaved bool // the state's latest base is not known to be stored
}

// runningSave is a save whose result is not known yet. It may still commit, so its traffic
// must not go into another until it has failed.
type runningSave struct {
	cycle      *insight.Cluster
	withMemory bool
	wait       time.Duration
	deadline   time.Time
	result     chan error
}

func (r *recorder) record(ctx context.Context, cycle insight.Cluster) error {
	if r.unsaved != nil {
		mergeUnsaved(r.unsaved, &cycle)
	}
	r.unsaved = &cycle
	err := r.awaitSave() // if an earlier save has failed, the one below tries its data again
	if r.saving != nil {
		return err
	}
	return r.save(ctx, time.Since(r.memorySaved) >= memoryEvery)
}

// flush stores what a restart would otherwise lose.
func (r *recorder) flush(ctx context.Context) error {
	err := r.awaitSave()
	if r.saving != nil {
		return err
	}
	if r.unsaved != nil {
		return r.save(ctx, true)
	}
	if r.memorySaved.IsZero() {
		return nil // no cycle has been stored in this run
	}
	memory, err := r.state.Memory()
	if err != nil {
		return err
	}
	ctx, cancel := saveContext(ctx)
	defer cancel()
	return r.db.SaveMemory(ctx, r.cluster, memory)
}

// checkpoint encodes the state. The parts depend on each other in this order.
func (r *recorder) checkpoint(withMemory bool) (cp store.Checkpoint, err error) {
	var baseErr, memoryErr error
	if withMemory && (r.baseUnsaved || r.state.BaseOutdated()) {
		r.baseUnsaved = true
		cp.Base, baseErr = r.state.Base()
	}
	if withMemory {
		cp.Memory, memoryErr = r.state.Memory()
	}
	cp.Ledger, err = r.state.Ledger()
	return cp, errors.Join(baseErr, memoryErr, err)
}

func (r *recorder) save(ctx context.Context, withMemory bool) error {
	checkpoint, err := r.checkpoint(withMemory)
	if err != nil {
		return err
	}
	wait := min(max(r.unsaved.Interval, minSaveWait), saveTimeout)
	s := &runningSave{r.unsaved, withMemory, wait, time.Now().Add(wait), make(chan error, 1)}
	r.saving, r.unsaved = s, nil
	go func() {
		ctx, cancel := saveContext(ctx)
		defer cancel()
		s.result <- r.db.Save(ctx, s.cycle, checkpoint)
	}()
	return r.awaitSave()
}

// awaitSave returns the result of the running save, if there is one. From its deadline on,
// it returns an error without waiting, and the save remains the running one.
func (r *recorder) awaitSave() error {
	s := r.saving
	if s == nil {
		return nil
	}
	if len(s.result) > 0 {
		return r.finishSave(<-s.result)
	}
	select {
	case err := <-s.result:
		return r.finishSave(err)
	case <-time.After(time.Until(s.deadline)):
		return fmt.Errorf("a save has not finished in %v; the disk may be hanging", s.wait)
	}
}

func (r *recorder) finishSave(err error) error {
	s := r.saving
	r.saving = nil
	switch {
	case err != nil && r.unsaved != nil:
		mergeUnsaved(s.cycle, r.unsaved)
	case err != nil:
		r.unsaved = s.cycle
	case s.withMemory:
		r.memorySaved, r.baseUnsaved = time.Now(), false
	}
	return err
}

// restore loads the analysis state and the open findings of the previous run. Without a
// ledger, traffic is counted from the present offsets, so that none is counted twice.
func restore(ctx context.Context, db *store.Store, cluster string, log *slog.Logger) (*analysis.State, []insight.Finding) {
	checkpoint, checkpointErr := db.Checkpoint(ctx, cluster)
	open, findingsErr := db.OpenFindings(ctx, cluster)
	state, err := analysis.Restore(checkpoint.Base, checkpoint.Ledger, checkpoint.Memory, open)
	if err := errors.Join(checkpointErr, findingsErr, err); err != nil {
		log.Warn("part of the saved analysis is unreadable and will be learned again", "error", err)
	}
	return state, open
}

// saveContext lets a save finish while the app stops.
func saveContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), saveTimeout)
}

// mergeUnsaved adds an unsaved cycle's events, ended findings and traffic to the next
// cycle. It modifies no existing slice, since pages may be reading them.
func mergeUnsaved(unsaved, next *insight.Cluster) {
	next.Events = mergeByID(unsaved.Events, next.Events, func(e *insight.Event) string { return e.ID })
	next.Ended = mergeByID(unsaved.Ended, next.Ended, func(f *insight.Finding) string { return f.ID })
	// Over the limit, the older traffic is dropped together with its observed time, so that
	// it shows as a gap and not as low traffic.
	if traffic := sumByRoute(unsaved.Traffic, next.Traffic); len(traffic) <= maxUnsavedRoutes {
		next.Traffic = traffic
		next.Observed += unsaved.Observed
	}
}

// mergeByID returns the items of older that newer does not replace, up to the last
// maxUnsavedEntries of them, followed by all of newer.
func mergeByID[T any](older, newer []T, id func(*T) string) []T {
	replaced := make(map[string]bool, len(newer))
	for i := range newer {
		replaced[id(&newer[i])] = true
	}
	kept := slices.DeleteFunc(slices.Clone(older), func(item T) bool { return replaced[id(&item)] })
	return append(kept[max(0, len(kept)-maxUnsavedEntries):], newer...)
}

func sumByRoute(older, newer []insight.Traffic) []insight.Traffic {
	var sums []insight.Traffic
	index := make(map[insight.Route]int, len(older))
	for _, t := range slices.Concat(older, newer) {
		if i, seen := index[t.Route]; seen {
			sums[i].Add(t.Volume)
		} else {
			index[t.Route] = len(sums)
			sums = append(sums, t)
		}
	}
	return sums
}
