package dispatch_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/alert/dispatch"
	"github.com/rackpulse/rackpulse/internal/send"
)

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
		r.set("watchdog", errors.New("refused"))
		r.watchdog(time.Minute)
		r.pass(150 * time.Second)
		if got := r.Status("prod").DeadMan; got.Failure != "refused" {
			r.t.Errorf("%+v", got)
		}
		r.stop()
		r.pass(time.Hour)
		r.tried("1s watchdog ping x1", "1m1s watchdog ping x1", "2m1s watchdog ping x1")
	})
}

func TestThePingsStopWhileAChannelStaysDown(t *testing.T) {
	run(t, func(r *rig) {
		r.watchdog(2 * time.Minute)
		r.set("pagerduty", &send.Refusal{Status: http.StatusBadRequest}) // as for a wrong routing key
		r.stall(1)
		r.pass(8 * time.Minute)
		r.tried("1s slack firing x1", "1s pagerduty firing x1", "1s watchdog ping x1", "2m1s watchdog ping x1", "4m1s watchdog ping x1")
		if got := r.Status("prod").DeadMan.Failure; !strings.Contains(got, "the channel pagerduty has failed") {
			r.t.Errorf("the reason is %q", got)
		}

		r.set("pagerduty", nil)
		if _, err := r.Test(r.t.Context(), "prod", "pagerduty", "on-call"); err != nil {
			r.t.Fatal(err)
		}
		r.pass(time.Minute)
		r.tried("8m0s pagerduty firing x1", "8m1s watchdog ping x1")
	}, alert.Slack, alert.PagerDuty)
}

func TestAMailThatMissesAReaderIsSentAndSaysSo(t *testing.T) {
	run(t, func(r *rig) {
		r.watchdog(6 * time.Minute)
		r.set("mail", &send.Partial{})
		r.stall(1)
		r.pass(7 * time.Minute)
		r.tried("1s mail firing x1", "1s watchdog ping x1", "6m1s watchdog ping x1")
		if d := r.latest(); d.Outcome != alert.Sent || d.Failure == "" || r.Status("prod").Channels[0].Failure != d.Failure {
			r.t.Errorf("%+v", d)
		}
	}, alert.Mail)
}

func TestARateLimitThatNamesNoTimeIsGivenHalfAMinute(t *testing.T) {
	run(t, func(r *rig) {
		r.set("pagerduty", &send.Refusal{Status: http.StatusTooManyRequests})
		r.stall(1)
		r.pass(70 * time.Second)
		r.tried("1s pagerduty firing x1", "31s pagerduty firing x1", "1m1s pagerduty firing x1")
	}, alert.PagerDuty)
}

func TestARenamedPagerDutyChannelResolvesWhatItOpened(t *testing.T) {
	run(t, func(r *rig) {
		rename := func(name string) {
			r.settings.Channels = []alert.Channel{{Name: name, Service: alert.PagerDuty, Fingerprint: alert.Fingerprint("key")}}
			r.settings.Senders = map[string]dispatch.Sender{name: r}
		}
		rename("first")
		r.Apply(r.settings)
		r.stall(5)
		r.pass(time.Minute)
		rename("second")
		r.Apply(r.settings)
		r.set("second", errors.New("no route to host"))
		r.stall(0)
		r.pass(5*time.Minute + 2*time.Second)
		rename("third")
		r.restart()
		r.pass(time.Minute)
		r.tried("1s first firing x5", "6m1s second resolved x1", "6m6s third resolved x1")
		if all := r.Status("prod").Deliveries; all[0].Notice.Told.Key != all[len(all)-1].Notice.Told.Key {
			r.t.Errorf("another incident was resolved: %+v", all)
		}
	})
}

func TestMetricsCountDeliveries(t *testing.T) {
	run(t, func(r *rig) {
		r.exports("failed_attempts_total webhook webhook 0", "messages_total webhook failed webhook 0", "messages_total webhook sent webhook 0",
			"queued_messages webhook webhook 0")
		r.watchdog(time.Minute)
		r.stall(2)
		r.pass(2 * time.Second)
		r.exports("channel_up webhook webhook 1", "dead_man_up 1", "failed_attempts_total webhook webhook 0",
			"messages_total webhook failed webhook 0", "messages_total webhook sent webhook 2", "queued_messages webhook webhook 0")

		r.set("webhook", &send.Refusal{Status: http.StatusBadRequest})
		r.stall(3)
		r.pass(2 * time.Second)
		r.set("webhook", &send.Refusal{Status: http.StatusServiceUnavailable, RetryAfter: time.Hour})
		r.stall(6)
		r.pass(7 * time.Minute)
		r.exports("channel_up webhook webhook 0", "dead_man_up 0", "failed_attempts_total webhook webhook 2",
			"messages_total webhook failed webhook 1", "messages_total webhook sent webhook 2", "queued_messages webhook webhook 3")
	}, alert.Webhook)
}
