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

// monitorTest fakes Kafka, analysis and the store for one monitor, on a fake clock. Each
// step counts one byte of traffic, and its ledger and memory are the step count.
type monitorTest struct {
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
	memories, bases    []string
}

func startMonitor(t *testing.T, interval time.Duration, prepare func(*monitorTest)) *monitorTest {
	m := &monitorTest{began: time.Now()}
	prepare(m)
	m.monitor = newMonitor(m, m, m, analysis.Settings{Cluster: "prod", Interval: interval}, slog.New(slog.NewTextHandler(&m.logs, nil)))
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { m.run(ctx) })
	m.stop = func() { cancel(); running.Wait() }
	t.Cleanup(m.stop)
	return m
}

func healthy(*monitorTest) {}

// until runs the clock to that second, and returns what pages would then show.
func (m *monitorTest) until(second int) *insight.Cluster {
	time.Sleep(time.Until(m.began.Add(time.Duration(second) * time.Second)))
	synctest.Wait()
	return m.latest.Load()
}

func (m *monitorTest) fail(kafka, store error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.kafkaErr, m.storeErr = kafka, store
}

func (m *monitorTest) Collect(ctx context.Context) (*cluster.Snapshot, error) {
	m.mu.Lock()
	m.collections = append(m.collections, int(time.Since(m.began).Seconds()))
	err := m.kafkaErr
	m.mu.Unlock()
	select {
	case <-time.After(m.collectTakes):
	case <-ctx.Done():
	}
	return &cluster.Snapshot{At: time.Now()}, err
}

func (m *monitorTest) Step(snap *cluster.Snapshot, settings analysis.Settings) *insight.Cluster {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.steps++
	return &insight.Cluster{
		Name: settings.Cluster, At: snap.At, Traffic: []insight.Traffic{{Volume: insight.Volume{Bytes: 1}}},
	}
}

func (m *monitorTest) Ledger() ([]byte, error) { return []byte(strconv.Itoa(m.steps)), nil }
func (m *monitorTest) Memory() ([]byte, error) { return m.Ledger() }
func (m *monitorTest) Base() ([]byte, error)   { return m.Ledger() }
func (m *monitorTest) BaseOutdated() bool      { return m.steps == 1 }

func (m *monitorTest) Save(ctx context.Context, c *insight.Cluster, checkpoint store.Checkpoint) error {
	if err := m.SaveMemory(ctx, c.Name, checkpoint.Memory); err != nil {
		return err
	}
	for _, t := range c.Traffic {
		m.savedBytes += t.Bytes
	}
	m.ledger = string(checkpoint.Ledger)
	if checkpoint.Base != nil {
		m.bases = append(m.bases, string(checkpoint.Base))
	}
	return nil
}

func (m *monitorTest) SaveMemory(ctx context.Context, _ string, memory []byte) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := errors.Join(ctx.Err(), m.storeErr); err != nil {
		return err
	}
	if memory != nil {
		m.memories = append(m.memories, string(memory))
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
		prepare  func(*monitorTest)
		want     []int
	}{
		"the second cycle is early":     {20 * time.Second, healthy, []int{0, 3, 23, 43}},
		"a slow cycle keeps the period": {20 * time.Second, func(m *monitorTest) { m.collectTakes = 2 * time.Second }, []int{0, 3, 23, 43}},
		"overruns do not pile up":       {10 * time.Second, func(m *monitorTest) { m.collectTakes = 15 * time.Second }, []int{0, 15, 31, 47}},
		"an outage is retried quickly":  {time.Hour, func(m *monitorTest) { m.kafkaErr = errors.New("down") }, []int{0, 10, 20, 30, 40}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				m := startMonitor(t, c.interval, c.prepare)
				m.until(49)
				m.stop()
				equal(t, "collections", m.collections, c.want)
			})
		})
	}
}

func TestMemoryIsSavedEachMinuteAndAtStop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := startMonitor(t, 10*time.Second, healthy)
		m.until(85)
		m.stop()
		equal(t, "steps whose memory was saved", m.memories, []string{"1", "8", "10"})
	})
}

// Once a base has been made, the other parts lack what it holds.
func TestABaseThatCouldNotBeSavedIsMadeAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := startMonitor(t, 10*time.Second, func(m *monitorTest) { m.storeErr = errors.New("disk full") })
		m.until(5)
		m.mu.Lock()
		m.storeErr = nil
		m.mu.Unlock()
		m.until(85)
		m.stop()
		equal(t, "steps whose base was saved", m.bases, []string{"3"})
	})
}

func TestOutageKeepsTheLastFiguresAndEndsByItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := startMonitor(t, 10*time.Second, healthy)
		before := m.until(5)
		m.fail(errors.New("refused"), nil)
		m.until(35)
		m.fail(errors.New("timed out"), nil)
		during := m.until(55)
		equal(t, "outage", during.Outage, &insight.Outage{Since: m.began.Add(13 * time.Second), Cause: "timed out"})
		equal(t, "time of the figures", during.At, before.At)
		equal(t, "outage of an insight that was published before it", before.Outage, nil)

		m.fail(nil, nil)
		equal(t, "outage after recovery", m.until(65).Outage, nil)
		m.stop()
		equal(t, "errors logged", strings.Count(m.logs.String(), "level=ERROR"), 2)
		equal(t, "bytes stored", m.savedBytes, 3)
	})
}

func TestFailingStoreLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		full := errors.New("the disk is full")
		m := startMonitor(t, 10*time.Second, func(m *monitorTest) { m.storeErr = full })
		during := m.until(25)
		equal(t, "failure", during.StoreFailure, full.Error())
		equal(t, "time of the figures", during.At, m.began.Add(23*time.Second))
		equal(t, "ready while nothing is stored", monitorList{m.monitor}.Ready(), false)

		m.fail(nil, nil)
		equal(t, "failure after recovery", m.until(35).StoreFailure, "")
		equal(t, "ready", monitorList{m.monitor}.Ready(), true)

		// This time the stop is the first chance to store again.
		m.fail(nil, full)
		m.until(55)
		m.fail(nil, nil)
		m.stop()
		equal(t, "bytes stored", m.savedBytes, 7)
		equal(t, "ledger", m.ledger, "7")
		equal(t, "memories", m.memories, []string{"5", "7"})
		equal(t, "errors logged", strings.Count(m.logs.String(), "level=ERROR"), 2)
	})
}

func TestCollectionCutShortByAStopIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := startMonitor(t, 10*time.Second, func(m *monitorTest) { m.collectTakes = time.Minute })
		m.until(5)
		m.stop()
		equal(t, "steps", m.steps, 0)
		equal(t, "memories", m.memories, nil)
		equal(t, "outage", m.latest.Load().Outage, nil)
	})
}

type maintainerFunc func(time.Time) error

func (f maintainerFunc) Maintain(_ context.Context, now time.Time) error { return f(now) }

func TestMaintenanceContinuesAfterAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Second)
		defer cancel()
		var minutes []int
		var logs bytes.Buffer
		var u upkeep
		u.run(ctx, maintainerFunc(func(now time.Time) error {
			minutes = append(minutes, now.UTC().Minute())
			return errors.New("the disk is full")
		}), slog.New(slog.NewTextHandler(&logs, nil)))
		equal(t, "minutes", minutes, []int{1, 2, 3})
		equal(t, "failure", u.err().Error(), "the disk is full")
		equal(t, "errors logged", strings.Count(logs.String(), "level=ERROR"), 1)
	})
}
