package dispatch_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/alert/alerttest"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/send"
)

func warning(name string) insight.Group {
	return alerttest.Group(name, insight.SlowPoll, insight.Warning, time.Minute)
}

func warnings(n int) (groups []insight.Group) {
	for i := range n {
		groups = append(groups, warning(fmt.Sprint("w", i)))
	}
	return groups
}

func (f *fixture) setGroups(groups ...insight.Group) { f.change(func() { f.groups = groups }) }

// withoutDelays makes alerts fire at once, and resolve after resolveAfter.
func (f *fixture) withoutDelays(resolveAfter time.Duration) {
	f.settings.Timing = alert.Timing{ResolveAfter: resolveAfter}
	for name := range f.settings.Senders {
		f.settings.Routes = append(f.settings.Routes, alert.Route{Severity: insight.Warning, To: []string{name}})
	}
	f.Apply(f.settings)
}

// wantSent checks a channel's latest attempt, with each notice written as "firing warning billing".
func (f *fixture) wantSent(channel string, want ...string) {
	f.t.Helper()
	var got []string
	for _, n := range f.sent[channel] {
		got = append(got, fmt.Sprint(n.State, " ", n.Notified.Severity, " ", n.Title))
	}
	if !slices.Equal(got, want) {
		f.t.Errorf("%s got %q, want %q", channel, got, want)
	}
}

func TestACriticalAlertOvertakesAStormOnEveryChannel(t *testing.T) {
	run(t, func(f *fixture) {
		f.withoutDelays(time.Hour)
		f.setGroups(warnings(2000)...)
		f.wait(time.Second)
		f.wantAttempts("1s slack firing x2000", "1s mail firing x2000", "1s pagerduty firing x2000", "1s webhook firing x500", "1s alertmanager firing x500")

		wantFirst := func(title string, firing int) {
			f.wait(time.Second)
			for channel, sent := range f.sent {
				if sent[0].Title != title || sent[0].FiringInCluster != firing {
					f.t.Errorf("%s got %s first, with %d firing; want %s, with %d", channel, sent[0].Title, sent[0].FiringInCluster, title, firing)
				}
			}
		}
		f.setGroups(append(warnings(2000), alerttest.Stalled("billing"))...)
		wantFirst("billing", 2001)
		f.change(func() { f.outage = &insight.Outage{Since: time.Now()} })
		wantFirst("Cluster prod", 2002)
	}, alert.Slack, alert.Mail, alert.PagerDuty, alert.Webhook, alert.Alertmanager)
}

func TestACriticalAlertNeverOvertakesEarlierNewsOfItsGroup(t *testing.T) {
	run(t, func(f *fixture) {
		f.withoutDelays(0)
		f.setGroups(alerttest.Stalled("again"))
		f.wait(time.Second)
		f.setError("webhook", &send.StatusError{Status: http.StatusTooManyRequests})
		f.setGroups(append(alerttest.Well(warning("again")), warning("a-warning"), warning("worse"))...)
		f.wait(time.Second)
		f.setGroups(alerttest.Stalled("again"), warning("a-warning"), alerttest.Stalled("worse"))
		f.wait(30 * time.Second)
		f.wantSent("webhook", "resolved critical again", "firing warning worse", "firing critical worse", "firing critical again", "firing warning a-warning")
	}, alert.Webhook)
}

func TestADigestSaysWhatIsTrueWhenItIsSent(t *testing.T) {
	run(t, func(f *fixture) {
		f.withoutDelays(20 * time.Second)
		f.setGroups(warning("sent"))
		f.wait(time.Second)
		f.wantSent("slack", "firing warning sent")

		f.setError("slack", &send.StatusError{Status: http.StatusTooManyRequests, RetryAfter: time.Minute})
		lasting, recovering, silenced := warning("lasting"), warning("recovering"), warning("silenced")
		f.setGroups(alerttest.Stalled("sent"), warning("brief"), lasting, recovering, silenced)
		f.wait(time.Second)
		f.setError("slack", nil)
		if _, err := f.Silence("prod", alert.Silence{Groups: "silenced", Note: alert.Note{By: "ops", Why: "known", Until: time.Now().Add(time.Hour)}}, ""); err != nil {
			f.t.Fatal(err)
		}
		well := alerttest.Well(warning("sent"), warning("brief"))
		f.setGroups(append(well, lasting, recovering, silenced)...)
		f.wait(50 * time.Second)
		lasting.Summary = "The latest summary."
		f.setGroups(slices.Concat(well, alerttest.Well(recovering), []insight.Group{lasting, silenced})...)
		f.wait(10 * time.Second)
		f.wantSent("slack", "firing warning lasting", "resolved critical sent")
		if got := f.sent["slack"][0].Summary; got != lasting.Summary {
			f.t.Errorf("the summary is %q", got)
		}

		f.setGroups(append(well, lasting, recovering, silenced)...)
		f.wait(time.Minute)
		f.wantSent("slack", "firing warning recovering")
	}, alert.Slack)
}

func TestADigestResolvesAGroupThatFlapsOnlyWhileItIsWell(t *testing.T) {
	run(t, func(f *fixture) {
		f.withoutDelays(0)
		bad, well := warning("flaps"), alerttest.Well(warning("flaps"))[0]
		minuteWith := func(states ...insight.Group) {
			for _, g := range states {
				f.setGroups(g)
				f.wait(time.Minute / time.Duration(len(states)))
			}
		}
		f.setGroups(bad)
		f.wait(time.Second)
		minuteWith(well, bad)
		f.wantSent("slack", "firing warning flaps")
		minuteWith(well, bad, well)
		f.wantSent("slack", "resolved warning flaps")
	}, alert.Slack)
}

func TestOnlyAFailingChannelOverflowsAndNeverWithACriticalAlert(t *testing.T) {
	run(t, func(f *fixture) {
		f.withoutDelays(time.Hour)
		f.setError("mail", errors.New("no route to host"))
		f.setGroups(append(warnings(5010), alerttest.Stalled("billing"))...)
		f.wait(2 * time.Second)
		outcomes := map[string]int{}
		for _, d := range f.Status("prod").Deliveries {
			if d.Notice.Notified.Channel == "mail" {
				outcomes[fmt.Sprint(d.Outcome, " ", d.Notice.Severity)]++
			}
		}
		if len(f.sent["slack"]) != 5011 || outcomes["queued critical"] != 1 || outcomes["queued warning"] != 5000 {
			f.t.Errorf("Slack got %d alerts, and mail has %v", len(f.sent["slack"]), outcomes)
		}
	}, alert.Slack, alert.Mail)
}

func TestACriticalAlertKeepsItsResolutionWhenTheQueueOverflows(t *testing.T) {
	run(t, func(f *fixture) {
		f.withoutDelays(0)
		f.setError("webhook", errors.New("no route to host"))
		f.stall(1)
		f.wait(time.Second)
		f.stall(0)
		f.wait(time.Second)
		f.setGroups(warnings(5010)...)
		f.wait(time.Second)
		f.setError("webhook", nil)
		f.wait(3 * time.Second)
		if sent := f.sent["webhook"]; sent[1].State != alert.Resolved {
			f.t.Errorf("%s %s is followed by %s %s", sent[0].State, sent[0].Title, sent[1].State, sent[1].Title)
		}
	}, alert.Webhook)
}

func TestASaveThatCannotBeCancelledStopsNeitherAlertsNorShutdown(t *testing.T) {
	run(t, func(f *fixture) {
		stuck := make(chan struct{})
		defer close(stuck)
		f.change(func() { f.stuck = stuck })
		f.stall(1)
		f.wait(time.Minute)
		f.stall(2)
		f.wait(time.Second)
		f.wantAttempts("1s webhook firing x1", "1m1s webhook firing x1")
		if got := f.Status("prod").StoreFailure; !strings.Contains(got, "has not answered for 30 s") {
			f.t.Errorf("the failure is %q", got)
		}
		f.stop()
	}, alert.Webhook)
}

func TestAWatchedStoreThatFailsAlerts(t *testing.T) {
	run(t, func(f *fixture) {
		f.setError("history", errors.New("the replica is unreachable"))
		f.wait(2 * time.Minute)
		f.wantSent("webhook", "firing warning Rackpulse's database")
		f.setError("history", nil)
		f.wait(6 * time.Minute)
		f.wantAttempts("1m1s webhook firing x1", "7m1s webhook resolved x1")
	}, alert.Webhook)
}
