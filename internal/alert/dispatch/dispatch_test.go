package dispatch_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/alert/alerttest"
	"github.com/rackpulse/rackpulse/internal/alert/dispatch"
	"github.com/rackpulse/rackpulse/internal/send"
)

func TestBackoffKeepsTheOrder(t *testing.T) {
	run(t, func(f *fixture) {
		f.withoutDelays(5 * time.Minute)
		f.setError("pagerduty", errors.New("no route to host"))
		f.setGroups(warning("slow"))
		f.wait(time.Minute)
		f.stall(0)
		f.wait(10 * time.Minute)
		if c := f.Status("prod").Channels[0]; c.Queued != 2 || c.Failure != "no route to host" {
			f.t.Errorf("%+v", c)
		}
		f.setError("pagerduty", nil)
		f.wait(10 * time.Minute)
		var want []string
		for _, at := range strings.Fields("1s 6s 16s 36s 1m16s 2m36s 5m16s 10m16s 15m16s") {
			want = append(want, at+" pagerduty firing x1")
		}
		f.wantAttempts(append(want, "15m17s pagerduty resolved x1")...)
	}, alert.PagerDuty)
}

func TestACriticalAlertCutsABackoffShortButObeysRetryAfter(t *testing.T) {
	run(t, func(f *fixture) {
		f.withoutDelays(time.Hour)
		f.setError("pagerduty", errors.New("no route to host"))
		f.setGroups(warning("slow"))
		f.wait(6 * time.Minute) // its next attempt is due at 10m16s
		f.change(func() { f.attempts = nil })

		f.setGroups(warning("slow"), alerttest.Stalled("a"), alerttest.Stalled("b"))
		f.wait(45 * time.Second)
		f.setError("pagerduty", &send.StatusError{Status: http.StatusTooManyRequests, RetryAfter: time.Minute})
		f.wait(30 * time.Second)
		f.setError("pagerduty", nil)
		f.wait(time.Minute)
		f.wantAttempts("6m1s pagerduty firing x1", "6m31s pagerduty firing x1", "7m1s pagerduty firing x1", "8m1s pagerduty firing x1", "8m2s pagerduty firing x1")
		f.wantSent("pagerduty", "firing critical b")
	}, alert.PagerDuty)
}

func TestRetryAfterHoldsTheWholeChannelAcrossARestart(t *testing.T) {
	run(t, func(f *fixture) {
		f.setError("webhook", &send.StatusError{Status: http.StatusTooManyRequests, RetryAfter: 10 * time.Minute})
		f.stall(1)
		f.wait(time.Minute)
		f.setError("webhook", nil)
		f.stall(2)
		f.restart()
		f.wait(15 * time.Minute)
		f.wantAttempts("1s webhook firing x1", "10m1s webhook firing x2")

		f.restart()
		f.wait(time.Minute)
		f.stall(0)
		f.wait(6 * time.Minute)
		if len(f.attempts) != 1 || !strings.HasSuffix(f.attempts[0], "resolved x2") {
			f.t.Errorf("after a second restart: %q", f.attempts)
		}
	}, alert.Webhook)
}

func TestGivingUp(t *testing.T) {
	run(t, func(f *fixture) {
		f.setError("webhook", &send.StatusError{Status: http.StatusBadRequest})
		f.stall(1)
		f.wait(time.Minute)
		f.wantAttempts("1s webhook firing x1")
		if d := f.latest(); d.Outcome != alert.Failed || !strings.Contains(d.Failure, "400") {
			f.t.Errorf("a message that is refused: %+v", d)
		}

		f.setError("webhook", nil)
		f.restart()
		f.wait(time.Minute)
		if f.latest().Outcome != alert.Sent || len(f.attempts) != 1 {
			f.t.Errorf("once the settings are fixed: %+v after %q", f.latest(), f.attempts)
		}
	}, alert.Webhook)

	for age, want := range map[time.Duration]alert.Outcome{23 * time.Hour: alert.Queued, 25 * time.Hour: alert.Failed} {
		run(t, func(f *fixture) {
			f.setError("webhook", &send.StatusError{Status: http.StatusForbidden})
			f.stall(1)
			f.wait(time.Minute)
			f.stop()
			f.wait(age)
			f.restart()
			f.wait(time.Minute)
			if f.latest().Outcome != want {
				f.t.Errorf("after %v: %+v", age, f.latest())
			}
		}, alert.Webhook)
	}
}

func TestAStormIsAFewMessages(t *testing.T) {
	run(t, func(f *fixture) {
		for n := 50; n <= 200; n += 50 {
			f.stall(n)
			f.wait(10 * time.Second)
		}
		f.wait(time.Minute)
		f.wantAttempts("1s slack firing x50", "1m1s slack firing x150",
			"1s pagerduty firing x50", "11s pagerduty firing x50", "21s pagerduty firing x50", "31s pagerduty firing x50")
		f.stall(0)
		f.wait(6 * time.Minute)
		f.wantAttempts("6m41s slack resolved x200", "6m41s pagerduty resolved x1")
	}, alert.Slack, alert.PagerDuty)
}

func TestAlertmanagerIsRemindedUntilTheAlertResolves(t *testing.T) {
	run(t, func(f *fixture) {
		f.settings.ResolveAfter = 0
		f.Apply(f.settings)
		f.stall(1)
		f.wait(150 * time.Second)
		f.stall(0)
		f.wait(5 * time.Minute)
		f.wantAttempts("1s alertmanager firing x1", "1m0s alertmanager firing x1", "2m0s alertmanager firing x1", "2m31s alertmanager resolved x1")
	}, alert.Alertmanager)
}

func TestNewAlertsDoNotDelayAlertmanagersRepeat(t *testing.T) {
	run(t, func(f *fixture) {
		for n := 1; n <= 2; n++ {
			f.stall(n)
			f.wait(40 * time.Second)
		}
		f.wantAttempts("1s alertmanager firing x1", "41s alertmanager firing x1", "1m0s alertmanager firing x2")
	}, alert.Alertmanager)
}

func TestAlertsSurviveADiskFailureAndSavingResumes(t *testing.T) {
	for _, failure := range []error{errors.New("disk is full"), errHangs} {
		run(t, func(f *fixture) {
			f.setError("disk", failure)
			f.stall(1)
			f.wait(time.Minute)
			note := alert.Note{By: "on-call", Why: "looking", Until: time.Now().Add(time.Hour)}
			if err := f.Acknowledge("prod", f.latest().Notice.AlertID, note); err != nil {
				f.t.Fatal(err)
			}
			f.wait(time.Minute)
			f.wantAttempts("1s pagerduty firing x1", "1m1s pagerduty acknowledged x1")
			if got := f.Status("prod").StoreFailure; got != failure.Error() || len(f.saved.Outbox) > 0 {
				f.t.Errorf("the failure is %q", got)
			}

			f.setError("disk", nil)
			f.wait(time.Minute)
			if f.Status("prod").StoreFailure != "" || len(f.saved.Outbox) != 2 || f.saved.Trackers[0].Alerts[0].Ack == nil {
				f.t.Errorf("saved %+v", f.saved)
			}
		}, alert.PagerDuty)
	}
}

func TestAChannelThatHangsHoldsUpNoOtherAndCanBeReplaced(t *testing.T) {
	run(t, func(f *fixture) {
		f.setError("slack", errHangs)
		f.stall(1)
		f.wait(2 * time.Second)
		f.stall(2)
		f.wait(2 * time.Second)
		f.Apply(f.settingsFor(alert.Webhook, alert.Mail))
		f.wait(5 * time.Minute)
		f.wantAttempts("1s slack firing x1", "1s webhook firing x1", "3s webhook firing x1", "5s mail firing x2")
		for _, d := range f.Status("prod").Deliveries {
			if (d.Outcome == alert.Failed) != (d.Notice.Notified.Channel == "slack") {
				f.t.Errorf("%+v", d)
			}
		}
	}, alert.Slack, alert.Webhook)
}

func TestAClusterThatLeavesTheConfigIsResolved(t *testing.T) {
	run(t, func(f *fixture) {
		f.stall(1)
		f.wait(time.Minute)
		f.stop()
		f.saved.Trackers[0].Cluster = "retired"
		f.stall(0)
		f.restart()
		f.wait(time.Minute)
		f.wantAttempts("1s webhook firing x1", "1m0s webhook resolved x1")
	}, alert.Webhook)
}

func TestATestMessageIsSentOnceAndReportsItsOutcome(t *testing.T) {
	run(t, func(f *fixture) {
		f.setError("slack", errors.New("no_service"))
		d, err := f.Test(f.t.Context(), "prod", "slack", "on-call")
		f.wait(time.Minute)
		f.wantAttempts("0s slack firing x1")
		if err != nil || d.Outcome != alert.Failed || f.Status("prod").Channels[0].Failure != "no_service" {
			f.t.Errorf("%+v, %v", d, err)
		}
		if _, err := f.Test(f.t.Context(), "prod", "other", "on-call"); err == nil {
			f.t.Error("testing a channel that does not exist gave no error")
		}
	}, alert.Slack)
}

func TestTheDeadManIsPingedWhileAlertsRun(t *testing.T) {
	run(t, func(f *fixture) {
		f.setError("watchdog", errors.New("refused"))
		f.enableDeadMan(time.Minute)
		f.wait(150 * time.Second)
		if got := f.Status("prod").DeadMan; got.Failure != "refused" {
			f.t.Errorf("%+v", got)
		}
		f.stop()
		f.wait(time.Hour)
		f.wantAttempts("1s watchdog ping x1", "1m1s watchdog ping x1", "2m1s watchdog ping x1")
	})
}

func TestThePingsStopWhileAChannelStaysDown(t *testing.T) {
	run(t, func(f *fixture) {
		f.enableDeadMan(2 * time.Minute)
		f.setError("pagerduty", &send.StatusError{Status: http.StatusBadRequest}) // as for a wrong routing key
		f.stall(1)
		f.wait(8 * time.Minute)
		f.wantAttempts("1s slack firing x1", "1s pagerduty firing x1", "1s watchdog ping x1", "2m1s watchdog ping x1", "4m1s watchdog ping x1")
		if got := f.Status("prod").DeadMan.Failure; !strings.Contains(got, "the channel pagerduty has failed") {
			f.t.Errorf("the reason is %q", got)
		}

		f.setError("pagerduty", nil)
		if _, err := f.Test(f.t.Context(), "prod", "pagerduty", "on-call"); err != nil {
			f.t.Fatal(err)
		}
		f.wait(time.Minute)
		f.wantAttempts("8m0s pagerduty firing x1", "8m1s watchdog ping x1")
	}, alert.Slack, alert.PagerDuty)
}

func TestAMailThatMissesAReaderIsSentAndSaysSo(t *testing.T) {
	run(t, func(f *fixture) {
		f.enableDeadMan(6 * time.Minute)
		f.setError("mail", &send.PartialError{})
		f.stall(1)
		f.wait(7 * time.Minute)
		f.wantAttempts("1s mail firing x1", "1s watchdog ping x1", "6m1s watchdog ping x1")
		if d := f.latest(); d.Outcome != alert.Sent || d.Failure == "" || f.Status("prod").Channels[0].Failure != d.Failure {
			f.t.Errorf("%+v", d)
		}
	}, alert.Mail)
}

func TestARateLimitWithoutRetryAfterWaits30Seconds(t *testing.T) {
	run(t, func(f *fixture) {
		f.setError("pagerduty", &send.StatusError{Status: http.StatusTooManyRequests})
		f.stall(1)
		f.wait(70 * time.Second)
		f.wantAttempts("1s pagerduty firing x1", "31s pagerduty firing x1", "1m1s pagerduty firing x1")
	}, alert.PagerDuty)
}

func TestARenamedPagerDutyChannelResolvesWhatItOpened(t *testing.T) {
	run(t, func(f *fixture) {
		rename := func(name string) {
			f.settings.Channels = []alert.Channel{{Name: name, Service: alert.PagerDuty, Fingerprint: alert.Fingerprint("key")}}
			f.settings.Senders = map[string]dispatch.Sender{name: f}
		}
		rename("first")
		f.Apply(f.settings)
		f.stall(5)
		f.wait(time.Minute)
		rename("second")
		f.Apply(f.settings)
		f.setError("second", errors.New("no route to host"))
		f.stall(0)
		f.wait(5*time.Minute + 2*time.Second)
		rename("third")
		f.restart()
		f.wait(time.Minute)
		f.wantAttempts("1s first firing x5", "6m1s second resolved x1", "6m6s third resolved x1")
		if all := f.Status("prod").Deliveries; all[0].Notice.Notified.Key != all[len(all)-1].Notice.Notified.Key {
			f.t.Errorf("another incident was resolved: %+v", all)
		}
	})
}

func TestMetricsCountDeliveries(t *testing.T) {
	run(t, func(f *fixture) {
		f.wantMetrics("failed_attempts_total webhook webhook 0", "messages_total webhook failed webhook 0", "messages_total webhook sent webhook 0",
			"queued_messages webhook webhook 0")
		f.enableDeadMan(time.Minute)
		f.stall(2)
		f.wait(2 * time.Second)
		f.wantMetrics("channel_up webhook webhook 1", "dead_man_up 1", "failed_attempts_total webhook webhook 0",
			"messages_total webhook failed webhook 0", "messages_total webhook sent webhook 2", "queued_messages webhook webhook 0")

		f.setError("webhook", &send.StatusError{Status: http.StatusBadRequest})
		f.stall(3)
		f.wait(2 * time.Second)
		f.setError("webhook", &send.StatusError{Status: http.StatusServiceUnavailable, RetryAfter: time.Hour})
		f.stall(6)
		f.wait(7 * time.Minute)
		f.wantMetrics("channel_up webhook webhook 0", "dead_man_up 0", "failed_attempts_total webhook webhook 2",
			"messages_total webhook failed webhook 1", "messages_total webhook sent webhook 2", "queued_messages webhook webhook 3")
	}, alert.Webhook)
}
