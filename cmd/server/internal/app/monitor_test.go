package app

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rackpulse/rackpulse/internal/analysis"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/store"
)

// rig plays Kafka, analysis and the store around a monitor, on a fake clock. Each
// step counts one byte of traffic, and its ledger and memory are the step count.
type rig struct {
	*monitor
	began time.Time
	stop  func()
	logs  bytes.Buffer

	mu                 sync.Mutex
	kafkaErr, storeErr error
	collectTakes       time.Duration
	collections        []int // the second at which each began
	steps              int
	savedBytes         int64
	ledger             string
	memories           []string
}

func startRig(t *testing.T, interval time.Duration, prepare func(*rig)) *rig {
	r := &rig{began: time.Now()}
	prepare(r)
	r.monitor = newMonitor(r, r, r, analysis.Settings{Cluster: "prod", Interval: interval}, slog.New(slog.NewTextHandler(&r.logs, nil)))
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { r.run(ctx) })
	r.stop = func() { cancel(); running.Wait() }
	t.Cleanup(r.stop)
	return r
}

func healthy(*rig) {}

// until runs the clock to that second, and returns what pages would then show.
func (r *rig) until(second int) *insight.Cluster {
	time.Sleep(time.Until(r.began.Add(time.Duration(second) * time.Second)))
	synctest.Wait()
	return r.latest.Load()
}

func (r *rig) fail(kafka, store error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.kafkaErr, r.storeErr = kafka, store
}

func (r *rig) Collect(ctx context.Context) (*cluster.Snapshot, error) {
	r.mu.Lock()
	r.collections = append(r.collections, int(time.Since(r.began).Seconds()))
	err := r.kafkaErr
	r.mu.Unlock()
	select {
	case <-time.After(r.collectTakes):
	case <-ctx.Done():
	}
	return &cluster.Snapshot{At: time.Now()}, err
}

func (r *rig) Step(snap *cluster.Snapshot, settings analysis.Settings) *insight.Cluster {
	r.steps++
	return &insight.Cluster{Name: settings.Cluster, At: snap.At, Traffic: []insight.Traffic{{Volume: insight.Volume{Bytes: 1}}}}
}

func (r *rig) Ledger() ([]byte, error) { return []byte(strconv.Itoa(r.steps)), nil }
func (r *rig) Memory() ([]byte, error) { return r.Ledger() }

func (r *rig) Save(ctx context.Context, c *insight.Cluster, checkpoint store.Checkpoint) error {
	if err := r.SaveMemory(ctx, c.Name, checkpoint.Memory); err != nil {
		return err
	}
	for _, t := range c.Traffic {
		r.savedBytes += t.Bytes
	}
	r.ledger = string(checkpoint.Ledger)
	return nil
}

func (r *rig) SaveMemory(ctx context.Context, _ string, memory []byte) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := errors.Join(ctx.Err(), r.storeErr); err != nil {
		return err
	}
	if memory != nil {
		r.memories = append(r.memories, string(memory))
	}
	return nil
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestSchedule(t *testing.T) {
	for name, c := range map[string]struct {
		interval time.Duration
		prepare  func(*rig)
		want     []int
	}{
		"the second cycle is early":    {20 * time.Second, healthy, []int{0, 3, 23, 43}},
		"a slow cycle keeps the beat":  {20 * time.Second, func(r *rig) { r.collectTakes = 2 * time.Second }, []int{0, 3, 23, 43}},
		"overruns do not pile up":      {10 * time.Second, func(r *rig) { r.collectTakes = 15 * time.Second }, []int{0, 15, 31, 47}},
		"an outage is retried quickly": {time.Hour, func(r *rig) { r.kafkaErr = errors.New("down") }, []int{0, 10, 20, 30, 40}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := startRig(t, c.interval, c.prepare)
				r.until(49)
				r.stop()
				equal(t, "collections", r.collections, c.want)
			})
		})
	}
}

func TestMemoryIsSavedEachMinuteAndAtStop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startRig(t, 10*time.Second, healthy)
		r.until(85)
		r.stop()
		equal(t, "steps whose memory was saved", r.memories, []string{"1", "8", "10"})
	})
}

func TestOutageKeepsTheLastFiguresAndEndsUnaided(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startRig(t, 10*time.Second, healthy)
		before := r.until(5)
		r.fail(errors.New("refused"), nil)
		r.until(35)
		r.fail(errors.New("timed out"), nil)
		during := r.until(55)
		equal(t, "outage", during.Outage, &insight.Outage{Since: r.began.Add(13 * time.Second), Cause: "timed out"})
		equal(t, "time of the figures", during.At, before.At)
		equal(t, "outage of an insight that was published before it", before.Outage, nil)

		r.fail(nil, nil)
		equal(t, "outage after recovery", r.until(65).Outage, nil)
		r.stop()
		equal(t, "errors logged", strings.Count(r.logs.String(), "level=ERROR"), 2)
		equal(t, "bytes stored", r.savedBytes, 3)
	})
}

func TestFailingStoreLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		full := errors.New("the disk is full")
		r := startRig(t, 10*time.Second, func(r *rig) { r.storeErr = full })
		during := r.until(25)
		equal(t, "failure", during.StoreFailure, full.Error())
		equal(t, "time of the figures", during.At, r.began.Add(23*time.Second))
		equal(t, "ready while nothing is stored", fleet{r.monitor}.Ready(), false)

		r.fail(nil, nil)
		equal(t, "failure after recovery", r.until(35).StoreFailure, "")
		equal(t, "ready", fleet{r.monitor}.Ready(), true)

		// This time the stop is the first chance to store again.
		r.fail(nil, full)
		r.until(55)
		r.fail(nil, nil)
		r.stop()
		equal(t, "bytes stored", r.savedBytes, 7)
		equal(t, "ledger", r.ledger, "7")
		equal(t, "memories", r.memories, []string{"5", "7"})
		equal(t, "errors logged", strings.Count(r.logs.String(), "level=ERROR"), 2)
	})
}

func TestCollectionCutShortByAStopIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startRig(t, 10*time.Second, func(r *rig) { r.collectTakes = time.Minute })
		r.until(5)
		r.stop()
		equal(t, "steps", r.steps, 0)
		equal(t, "memories", r.memories, nil)
		equal(t, "outage", r.latest.Load().Outage, nil)
	})
}

type maintainerFunc func(time.Time) error

func (f maintainerFunc) Maintain(_ context.Context, now time.Time) error { return f(now) }

func TestMaintenanceGoesOnAfterAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Second)
		defer cancel()
		var minutes []int
		var logs bytes.Buffer
		maintain(ctx, maintainerFunc(func(now time.Time) error {
			minutes = append(minutes, now.UTC().Minute())
			return errors.New("the disk is full")
		}), slog.New(slog.NewTextHandler(&logs, nil)))
		equal(t, "minutes", minutes, []int{1, 2, 3})
		equal(t, "errors logged", strings.Count(logs.String(), "level=ERROR"), 1)
	})
}
