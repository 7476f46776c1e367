package dispatch_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/alert/alerttest"
	"github.com/rackpulse/rackpulse/internal/alert/dispatch"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/send"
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

func TestBackoffKeepsTheOrder(t *testing.T) {
	run(t, func(r *rig) {
		r.set("pagerduty", errors.New("no route to host"))
		r.stall(1)
		r.pass(time.Minute)
		r.stall(0)
		r.pass(10 * time.Minute)
		if c := r.Status("prod").Channels[0]; c.Queued != 2 || c.Failure != "no route to host" {
			r.t.Errorf("%+v", c)
		}
		r.set("pagerduty", nil)
		r.pass(10 * time.Minute)
		var want []string
		for _, at := range strings.Fields("1s 6s 16s 36s 1m16s 2m36s 5m16s 10m16s 15m16s") {
			want = append(want, at+" pagerduty firing x1")
		}
		r.tried(append(want, "15m17s pagerduty resolved x1")...)
	}, alert.PagerDuty)
}

func TestRetryAfterHoldsTheWholeChannelAcrossARestart(t *testing.T) {
	run(t, func(r *rig) {
		r.set("webhook", &send.Refusal{Status: http.StatusTooManyRequests, RetryAfter: 10 * time.Minute})
		r.stall(1)
		r.pass(time.Minute)
		r.set("webhook", nil)
		r.stall(2)
		r.restart()
		r.pass(15 * time.Minute)
		r.tried("1s webhook firing x1", "10m1s webhook firing x2")

		r.restart()
		r.pass(time.Minute)
		r.stall(0)
		r.pass(6 * time.Minute)
		if len(r.attempts) != 1 || !strings.HasSuffix(r.attempts[0], "resolved x2") {
			r.t.Errorf("after a second restart: %q", r.attempts)
		}
	}, alert.Webhook)
}

func TestGivingUp(t *testing.T) {
	run(t, func(r *rig) {
		r.set("webhook", &send.Refusal{Status: http.StatusBadRequest})
		r.stall(1)
		r.pass(time.Minute)
		r.tried("1s webhook firing x1")
		if d := r.latest(); d.Outcome != alert.Failed || !strings.Contains(d.Failure, "400") {
			r.t.Errorf("a message that is refused: %+v", d)
		}

		r.set("webhook", nil)
		r.restart()
		if r.pass(time.Minute); r.latest().Outcome != alert.Sent || len(r.attempts) != 1 {
			r.t.Errorf("once the settings are mended: %+v after %q", r.latest(), r.attempts)
		}
	}, alert.Webhook)

	for age, want := range map[time.Duration]alert.Outcome{23 * time.Hour: alert.Queued, 25 * time.Hour: alert.Failed} {
		run(t, func(r *rig) {
			r.set("webhook", &send.Refusal{Status: http.StatusForbidden})
			r.stall(1)
			r.pass(time.Minute)
			r.stop()
			r.pass(age)
			r.restart()
			if r.pass(time.Minute); r.latest().Outcome != want {
				r.t.Errorf("after %v: %+v", age, r.latest())
			}
		}, alert.Webhook)
	}
}

func TestAStormIsAFewMessages(t *testing.T) {
	run(t, func(r *rig) {
		for n := 50; n <= 200; n += 50 {
			r.stall(n)
			r.pass(10 * time.Second)
		}
		r.pass(time.Minute)
		r.tried("1s slack firing x50", "1m1s slack firing x150",
			"1s pagerduty firing x50", "11s pagerduty firing x50", "21s pagerduty firing x50", "31s pagerduty firing x50")
		r.stall(0)
		r.pass(6 * time.Minute)
		r.tried("6m41s slack resolved x200", "6m41s pagerduty resolved x1")
	}, alert.Slack, alert.PagerDuty)
}

func TestAlertmanagerIsRemindedUntilTheAlertResolves(t *testing.T) {
	run(t, func(r *rig) {
		r.settings.ResolveAfter = 0
		r.Apply(r.settings)
		r.stall(1)
		r.pass(150 * time.Second)
		r.stall(0)
		r.pass(5 * time.Minute)
		r.tried("1s alertmanager firing x1", "1m0s alertmanager firing x1", "2m0s alertmanager firing x1", "2m31s alertmanager resolved x1")
	}, alert.Alertmanager)
}

func TestNewsDoesNotPutOffAlertmanagersReminder(t *testing.T) {
	run(t, func(r *rig) {
		for n := 1; n <= 2; n++ {
			r.stall(n)
			r.pass(40 * time.Second)
		}
		r.tried("1s alertmanager firing x1", "41s alertmanager firing x1", "1m0s alertmanager firing x2")
	}, alert.Alertmanager)
}

func TestAlertsOutliveTheDiskAndStoringResumes(t *testing.T) {
	for _, failure := range []error{errors.New("disk is full"), errHangs} {
		run(t, func(r *rig) {
			r.set("disk", failure)
			r.stall(1)
			r.pass(time.Minute)
			note := alert.Note{By: "on-call", Why: "looking", Until: time.Now().Add(time.Hour)}
			if err := r.Acknowledge("prod", r.latest().Notice.AlertID, note); err != nil {
				r.t.Fatal(err)
			}
			r.pass(time.Minute)
			r.tried("1s pagerduty firing x1", "1m1s pagerduty acknowledged x1")
			if got := r.Status("prod").StoreFailure; got != failure.Error() || len(r.saved.Outbox) > 0 {
				r.t.Errorf("the failure is %q", got)
			}

			r.set("disk", nil)
			r.pass(time.Minute)
			if r.Status("prod").StoreFailure != "" || len(r.saved.Outbox) != 2 || r.saved.Books[0].Alerts[0].Ack == nil {
				r.t.Errorf("saved %+v", r.saved)
			}
		}, alert.PagerDuty)
	}
}

func TestAChannelThatHangsHoldsUpNoOtherAndCanBeReplaced(t *testing.T) {
	run(t, func(r *rig) {
		r.set("slack", errHangs)
		r.stall(1)
		r.pass(2 * time.Second)
		r.stall(2)
		r.pass(2 * time.Second)
		r.Apply(r.with(alert.Webhook, alert.Mail))
		r.pass(5 * time.Minute)
		r.tried("1s slack firing x1", "1s webhook firing x1", "3s webhook firing x1", "5s mail firing x2")
		for _, d := range r.Status("prod").Deliveries {
			if (d.Outcome == alert.Failed) != (d.Notice.Told.Channel == "slack") {
				r.t.Errorf("%+v", d)
			}
		}
	}, alert.Slack, alert.Webhook)
}

func TestAClusterThatLeavesTheConfigIsResolved(t *testing.T) {
	run(t, func(r *rig) {
		r.stall(1)
		r.pass(time.Minute)
		r.stop()
		r.saved.Books[0].Cluster = "retired"
		r.stall(0)
		r.restart()
		r.pass(time.Minute)
		r.tried("1s webhook firing x1", "1m0s webhook resolved x1")
	}, alert.Webhook)
}

func TestATestIsSentOnceAndSaysHowItWent(t *testing.T) {
	run(t, func(r *rig) {
		r.set("slack", errors.New("no_service"))
		d, err := r.Test(r.t.Context(), "prod", "slack", "on-call")
		r.pass(time.Minute)
		r.tried("0s slack firing x1")
		if err != nil || d.Outcome != alert.Failed || r.Status("prod").Channels[0].Failure != "no_service" {
			r.t.Errorf("%+v, %v", d, err)
		}
		if _, err := r.Test(r.t.Context(), "prod", "other", "on-call"); err == nil {
			r.t.Error("a channel that does not exist took a test")
		}
	}, alert.Slack)
}

func TestTheDeadManIsPingedWhileAlertsRun(t *testing.T) {
	run(t, func(r *rig) {
		r.settings.PingEvery, r.settings.Ping = time.Minute, func(ctx context.Context) error {
			return r.Send(ctx, []alert.Notice{{State: "ping", Told: alert.Told{Channel: "watchdog"}}})
		}
		r.set("watchdog", errors.New("refused"))
		r.Apply(r.settings)
		r.pass(150 * time.Second)
		if got := r.Status("prod").DeadMan; got.Failure != "refused" {
			r.t.Errorf("%+v", got)
		}
		r.stop()
		r.pass(time.Hour)
		r.tried("1s watchdog ping x1", "1m1s watchdog ping x1", "2m1s watchdog ping x1")
	})
}
