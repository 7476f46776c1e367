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

// rig is a dispatcher with a cluster, a disk and services, in synctest's time.
type rig struct {
	t *testing.T
	*dispatch.Dispatcher
	settings dispatch.Settings
	start    time.Time
	stop     func()

	mu       sync.Mutex
	groups   []insight.Group
	answers  map[string]error // by channel; "disk" for the archive
	saved    alert.Ledger
	attempts []string
}

var errHangs = errors.New("hangs")

func run(t *testing.T, test func(*rig), services ...alert.Service) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, start: time.Now(), answers: map[string]error{}}
		r.settings = r.with(services...)
		r.restart()
		defer func() { r.stop() }()
		r.pass(time.Second / 2) // between ticks, so that no change races one
		test(r)
	})
}

func (r *rig) with(services ...alert.Service) dispatch.Settings {
	s := dispatch.Settings{Policy: alert.Policy{Timing: alert.DefaultTiming}, Senders: map[string]dispatch.Sender{}}
	for _, service := range services {
		s.Channels, s.Senders[string(service)] = append(s.Channels, alert.Channel{Name: string(service), Service: service}), r
	}
	return s
}

func (r *rig) restart() {
	if r.stop != nil {
		r.stop()
	}
	r.Dispatcher = dispatch.New(r.present, r, r.saved, r.settings, slog.New(slog.DiscardHandler))
	ctx, cancel := context.WithCancel(r.t.Context())
	var work sync.WaitGroup
	work.Go(func() { r.Run(ctx) })
	r.stop = func() { cancel(); work.Wait() }
}

func (r *rig) present() []*insight.Cluster {
	r.mu.Lock()
	defer r.mu.Unlock()
	return []*insight.Cluster{alerttest.Cluster(time.Now(), r.groups...)}
}

func (r *rig) answer(ctx context.Context, name string, record func(error)) error {
	r.mu.Lock()
	err := r.answers[name]
	record(err)
	r.mu.Unlock()
	if errors.Is(err, errHangs) {
		<-ctx.Done()
	}
	return err
}

func (r *rig) SaveAlerts(ctx context.Context, ledger alert.Ledger) error {
	return r.answer(ctx, "disk", func(err error) {
		if err == nil {
			r.saved = ledger
		}
	})
}

func (r *rig) Send(ctx context.Context, notices []alert.Notice) error {
	n := notices[0]
	return r.answer(ctx, n.Told.Channel, func(error) {
		r.attempts = append(r.attempts, fmt.Sprintf("%v %s %s x%d", time.Since(r.start).Truncate(time.Second), n.Told.Channel, n.State, len(notices)))
	})
}

func (r *rig) set(name string, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answers[name] = err
}

func (r *rig) stall(n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.groups = nil
	for i := range n {
		r.groups = append(r.groups, alerttest.Stalled(fmt.Sprint("g", i)))
	}
}

func (r *rig) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// tried checks the attempts since its last call. Those of one moment are in any order.
func (r *rig) tried(want ...string) {
	r.t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(r.attempts))); diff != "" {
		r.t.Errorf("attempts (-want +got):\n%s", diff)
	}
	r.attempts = nil
}

func (r *rig) latest() alert.Delivery { return r.Status("prod").Deliveries[0] }

// watchdog sets a dead man's switch, whose pings are attempts like any other.
func (r *rig) watchdog(every time.Duration) {
	r.settings.PingEvery, r.settings.Ping = every, func(ctx context.Context) error {
		return r.Send(ctx, []alert.Notice{{State: "ping", Told: alert.Told{Channel: "watchdog"}}})
	}
	r.Apply(r.settings)
}

// exports checks all the metrics, each as "queued_messages slack slack 2".
func (r *rig) exports(want ...string) {
	r.t.Helper()
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(r.Dispatcher)
	families, err := registry.Gather()
	if err != nil {
		r.t.Fatal(err)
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
		r.t.Errorf("metrics (-want +got):\n%s", diff)
	}
}
