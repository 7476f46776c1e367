package alert_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/testkit"
)

func onBroker2(g insight.Group) insight.Group {
	g.Coordinator = cluster.Some[int32](2)
	return g
}

func (f *fixture) runWithBroker2Down(d time.Duration, groups ...insight.Group) {
	f.down = map[int32]time.Time{2: f.now}
	f.runWith(d, groups...)
	f.down = nil
}

func TestTroubleThatOutlastsABrokerIsNotSentAgainNorResolved(t *testing.T) {
	team := alert.Channel{Name: "team", Service: alert.Mail}
	f := newFixture(t, pager)
	f.runWithBroker2Down(5*time.Minute, onBroker2(stalled("billing")))
	f.runWith(25*time.Minute, onBroker2(stalled("billing")))
	f.wantNotices("0s pager firing Broker 2")
	if own := f.Alerts[1]; own.Title != "billing" || !f.SentAsAnother(&f.policy, &own) || f.State(&f.Alerts[0], f.now) != alert.Firing {
		t.Errorf("%+v", f.Alerts)
	}

	// A channel that has not heard of the broker hears of the group.
	f.policy.Channels = append(f.policy.Channels, team)
	f.runWith(time.Minute, onBroker2(stalled("billing")))
	f.wantNotices("30m0s team firing billing")
	f.runWith(time.Hour)
	f.wantNotices("36m0s pager resolved Broker 2", "36m0s team resolved billing")
}

func TestABrokerThatFailsAgainIsSentAgain(t *testing.T) {
	f := newFixture(t, pager)
	f.runWithBroker2Down(5*time.Minute, onBroker2(stalled("billing")))
	f.runWith(25*time.Minute, onBroker2(stalled("billing")))
	f.runWithBroker2Down(time.Minute, onBroker2(stalled("billing")), onBroker2(stalled("search")))
	f.wantNotices("0s pager firing Broker 2", "30m0s pager resolved Broker 2", "30m0s pager firing billing", "30m0s pager firing Broker 2")
}

func TestABrokerThatIsBackDoesNotFire(t *testing.T) {
	f := newFixture(t, chat)
	unread := onBroker2(group("billing", insight.Unknown, insight.None, 0))
	unread.Visibility = insight.Unobserved
	f.runWithBroker2Down(290*time.Second, unread)
	f.runWith(time.Minute, unread)
	if len(f.latest.Findings) != 1 {
		t.Fatalf("the broker's finding should wait for its group: %+v", f.latest.Findings)
	}
	f.runWith(time.Hour)
	f.wantNotices()
}

func TestACauseFoundForGroupsThatWereSentIsNotSent(t *testing.T) {
	blocked := stalled("billing")
	blocked.Partition = cluster.Some(cluster.TopicPartition{Topic: "orders"})
	blocked.Partitions = []insight.Partition{{TopicPartition: blocked.Partition.Value, OpenTransaction: true}}
	f := newFixture(t, pager)
	f.runWith(time.Minute, stalled("billing"))
	f.runWith(cycle, blocked)
	if ended := f.latest.Ended; len(ended) != 1 || ended[0].Outcome != insight.Continued {
		t.Errorf("the group's own finding: %+v", ended)
	}
	f.runWith(59*time.Minute-cycle, blocked)
	f.runWith(time.Hour)
	f.wantNotices("0s pager firing billing", "1h5m0s pager resolved billing")
}

func TestADeletedGroupIsNeverRecovering(t *testing.T) {
	f := newFixture(t, chat)
	f.runWith(time.Minute, stalled("billing"))
	f.groups = nil
	for f.Alerts[0].Open() {
		if state := f.State(&f.Alerts[0], f.now); state != alert.Firing {
			t.Fatalf("it is %s", state)
		}
		f.runWith(cycle)
	}
	f.wantNotices("0s chat firing billing", "1m50s chat resolved billing")
	if !f.notices[1].Deleted || f.latest.Ended[0].Outcome != insight.GroupDeleted {
		t.Errorf("%+v\n%+v", f.notices[1], f.latest.Ended)
	}
}

func TestAnAlertResolvesOnlyOnSeenRecovery(t *testing.T) {
	behind := func(verdict insight.Verdict, severity insight.Severity) insight.Group {
		g := group("billing", verdict, severity, 750*time.Second)
		g.Records, g.ProduceRate, g.ConsumeRate = cluster.Measure[int64](75_000, ""), cluster.Measure(100.0, ""), cluster.Measure(60.0, "")
		g.Partitions = []insight.Partition{{Commit: cluster.Some[int64](1)}}
		return g
	}
	for name, g := range map[string]insight.Group{
		"called healthy while it loses ground": behind(insight.Healthy, insight.None),
		"unknown":                              behind(insight.Unknown, insight.None),
		"a notice of the same trouble":         behind(insight.FallingBehind, insight.Notice),
		"a notice of other trouble":            behind(insight.Stalled, insight.Notice),
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, chat)
			f.runWith(10*time.Minute, behind(insight.FallingBehind, insight.Warning))
			f.runWith(50*time.Minute, g)
			f.runWith(time.Hour)
			f.wantNotices("1m0s chat firing billing", "1h5m0s chat resolved billing")
		})
	}
}

func TestAGroupThatAlwaysReadsLateCanRecover(t *testing.T) {
	late := group("billing", insight.Rewound, insight.Notice, 5*time.Minute)
	late.ProduceRate, late.ConsumeRate = cluster.Measure(100.0, ""), cluster.Measure(100.0, "")
	late.Partitions = []insight.Partition{{Commit: cluster.Some[int64](1)}}
	f := newFixture(t, chat)
	f.runWith(10*time.Minute, stalled("billing"))
	f.runWith(time.Hour, late)
	f.wantNotices("0s chat firing billing", "15m0s chat resolved billing")
}

func TestAnOverrideSetsTheSeverityOfTheGroupItsFindingAndItsMessage(t *testing.T) {
	for want, rule := range map[insight.Severity]alert.Rule{
		insight.Critical: {Groups: []string{"*"}, MaxBehind: 30 * time.Second},
		insight.Warning:  {Groups: []string{"*"}, Severity: insight.Warning},
	} {
		for _, g := range []insight.Group{slow("billing"), stalled("billing")} {
			f := newFixture(t, chat)
			f.policy.Rules = []alert.Rule{rule}
			f.runWith(5*time.Minute, g)
			for where, got := range map[string]insight.Severity{
				"group": f.latest.Groups[0].Severity, "finding": f.latest.Findings[0].Severity, "message": f.notices[0].Severity,
			} {
				if got != want {
					t.Errorf("the %s of a %s group is %s, want %s", where, g.Verdict, got, want)
				}
			}
		}
	}
}

// A released database may hold two open findings of one group, and an alert for a
// limit that had no finding.
func TestReleasedFindingsAndAlertsCarryOn(t *testing.T) {
	f := newFixture(t, chat)
	f.policy.Rules = []alert.Rule{{Groups: []string{"fraud"}, MaxBehind: time.Minute}}
	released := func(id string, g insight.Group) insight.Finding {
		return insight.Finding{ID: id, Cause: insight.GroupCause, Title: g.Name, Diagnosis: g.Diagnosis, Groups: []string{g.Name}}
	}
	f.findings.Resume([]insight.Finding{released("milder", slow("billing")), released("worse", stalled("billing"))})
	sent := func(key string) string {
		return `"fired": "2026-03-09T11:00:00Z", "told": [{"channel": "chat", "severity": 3, "key": "` + key + `"}]`
	}
	testkit.Must(t, json.Unmarshal([]byte(`[
		{"id": "a1", "subject": "group/billing", "story": {"cause": "group", "severity": 3, "finding_id": "worse"}, `+sent("k1")+`},
		{"id": "a2", "subject": "group/fraud", "story": {"cause": "group", "severity": 3, "kind": "over-limit"}, `+sent("k2")+`}]`), &f.Alerts))

	f.runWith(time.Hour, slow("billing"), group("fraud", insight.Healthy, insight.None, time.Hour))
	f.wantNotices()
	if len(f.Alerts) != 2 || f.Alerts[0].FindingID != "worse" || f.Alerts[1].FindingID == "" || len(f.latest.Findings) != 2 {
		t.Errorf("%+v\n%+v", f.Alerts, f.latest.Findings)
	}
	f.runWith(time.Hour)
	f.wantNotices("1h5m0s chat resolved billing", "1h5m0s chat resolved fraud")
}
