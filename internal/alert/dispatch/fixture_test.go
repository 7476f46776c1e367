package dispatch_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/alert/alerttest"
	"github.com/rackpulse/rackpulse/internal/alert/dispatch"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// fixture runs a dispatcher with a fake cluster, archive and senders, in synctest's time.
type fixture struct {
	t *testing.T
	*dispatch.Dispatcher
	settings dispatch.Settings
	start    time.Time
	stop     func()

	mu       sync.Mutex
	groups   []insight.Group
	errs     map[string]error // by channel; "disk" for the archive, and "history" for WatchStore
	saved    alert.SavedState
	attempts []string
	sent     map[string][]alert.Notice // the latest attempt, by channel
	outage   *insight.Outage
	stuck    chan struct{} // if set, a save waits for it, whatever its context says
}

var errHangs = errors.New("hangs")

func run(t *testing.T, test func(*fixture), services ...alert.Service) {
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{t: t, start: time.Now(), errs: map[string]error{}, sent: map[string][]alert.Notice{}}
		f.settings = f.settingsFor(services...)
		f.restart()
		defer func() { f.stop() }()
		f.wait(time.Second / 2) // between ticks, so that no change races one
		test(f)
	})
}

func (f *fixture) settingsFor(services ...alert.Service) dispatch.Settings {
	s := dispatch.Settings{Policy: alert.Policy{Timing: alert.DefaultTiming}, Senders: map[string]dispatch.Sender{}}
	for _, service := range services {
		s.Channels, s.Senders[string(service)] = append(s.Channels, alert.Channel{Name: string(service), Service: service}), f
	}
	return s
}

func (f *fixture) restart() {
	if f.stop != nil {
		f.stop()
	}
	f.Dispatcher = dispatch.New(f.clusters, f, f.saved, f.settings, slog.New(slog.DiscardHandler))
	f.WatchStore(func(string) (err error) {
		f.change(func() { err = f.errs["history"] })
		return err
	})
	ctx, cancel := context.WithCancel(f.t.Context())
	var work sync.WaitGroup
	work.Go(func() { f.Run(ctx) })
	f.stop = func() { cancel(); work.Wait() }
}

func (f *fixture) clusters() []*insight.Cluster {
	f.mu.Lock()
	defer f.mu.Unlock()
	c := alerttest.Cluster(time.Now(), f.groups...)
	c.Outage = f.outage
	return []*insight.Cluster{c}
}

func (f *fixture) respond(ctx context.Context, name string, record func(error)) error {
	f.mu.Lock()
	err := f.errs[name]
	record(err)
	f.mu.Unlock()
	if errors.Is(err, errHangs) {
		<-ctx.Done()
	}
	return err
}

func (f *fixture) SaveAlerts(ctx context.Context, state alert.SavedState) error {
	var stuck chan struct{}
	f.change(func() { stuck = f.stuck })
	if stuck != nil {
		<-stuck
	}
	return f.respond(ctx, "disk", func(err error) {
		if err == nil {
			f.saved = state
		}
	})
}

func (f *fixture) Send(ctx context.Context, notices []alert.Notice) error {
	n := notices[0]
	return f.respond(ctx, n.Notified.Channel, func(error) {
		f.sent[n.Notified.Channel] = notices
		f.attempts = append(f.attempts, fmt.Sprintf("%v %s %s x%d", time.Since(f.start).Truncate(time.Second), n.Notified.Channel, n.State, len(notices)))
	})
}

func (f *fixture) change(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
}

func (f *fixture) setError(name string, err error) { f.change(func() { f.errs[name] = err }) }

func (f *fixture) stall(n int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	recovered := alerttest.Well(f.groups[min(n, len(f.groups)):]...)
	f.groups = nil
	for i := range n {
		f.groups = append(f.groups, alerttest.Stalled(fmt.Sprint("g", i)))
	}
	f.groups = append(f.groups, recovered...)
}

func (f *fixture) wait(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// wantAttempts checks the attempts since its last call, in any order.
func (f *fixture) wantAttempts(want ...string) {
	f.t.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(f.attempts))); diff != "" {
		f.t.Errorf("attempts (-want +got):\n%s", diff)
	}
	f.attempts = nil
}

func (f *fixture) latest() alert.Delivery { return f.Status("prod").Deliveries[0] }

// enableDeadMan sets a dead man's switch, whose pings are recorded as attempts.
func (f *fixture) enableDeadMan(every time.Duration) {
	f.settings.PingEvery, f.settings.Ping = every, func(ctx context.Context) error {
		return f.Send(ctx, []alert.Notice{{State: "ping", Notified: alert.Notified{Channel: "watchdog"}}})
	}
	f.Apply(f.settings)
}

// wantMetrics checks all the metrics, each written as "queued_messages slack slack 2".
func (f *fixture) wantMetrics(want ...string) {
	f.t.Helper()
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(f.Dispatcher)
	families, err := registry.Gather()
	if err != nil {
		f.t.Fatal(err)
	}
	var got []string
	for _, family := range families {
		for _, m := range family.GetMetric() {
			line := strings.TrimPrefix(family.GetName(), "rackpulse_alert_")
			for _, label := range m.GetLabel() {
				line += " " + label.GetValue()
			}
			got = append(got, fmt.Sprint(line, " ", m.GetGauge().GetValue()+m.GetCounter().GetValue()))
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		f.t.Errorf("metrics (-want +got):\n%s", diff)
	}
}
