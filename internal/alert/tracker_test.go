package alert_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/alert/alerttest"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

func TestOneMessageOpensAndOneResolves(t *testing.T) {
	f := newFixture(t, chat, pager)
	f.runWith(time.Hour, slow("billing"))
	f.wantNotices("1m0s chat firing billing")
	f.runWith(time.Hour)
	f.wantNotices("1h5m0s chat resolved billing")

	opened, resolved := f.notices[0], f.notices[1]
	if opened.Path != "/clusters/prod/findings/"+opened.FindingID || opened.FindingID == "" || opened.Summary != "The group billing is slow-poll." ||
		opened.Advice[0] != "Take a thread dump. max.poll.records=100" || resolved.Path != opened.Path || resolved.Ended.Sub(resolved.Since) != time.Hour {
		t.Errorf("%+v\n%+v", opened, resolved)
	}
}

func TestABriefWarningIsNeverSent(t *testing.T) {
	f := newFixture(t, chat)
	for range 5 {
		f.runWith(50*time.Second, slow("billing"))
		f.runWith(10 * time.Minute)
	}
	f.wantNotices()
	if len(f.Alerts) > 0 {
		t.Errorf("kept %+v", f.Alerts)
	}
}

func TestAProblemThatFlapsOrChangesIsOneAlert(t *testing.T) {
	f := newFixture(t, chat)
	for range 10 {
		f.runWith(2*time.Minute, slow("billing"))
		f.runWith(time.Minute, stalled("billing"))
		f.runWith(4 * time.Minute)
	}
	f.runWith(time.Hour)
	f.wantNotices("1m0s chat firing billing", "2m0s chat firing billing", "1h11m0s chat resolved billing")
}

func TestTurningCriticalNotifiesOnce(t *testing.T) {
	manager := alert.Channel{Name: "manager", Service: alert.Alertmanager}
	f := newFixture(t, chat, pager, manager)
	f.runWith(5*time.Minute, slow("billing"))
	f.wantNotices("1m0s chat firing billing", "1m0s manager firing billing")
	f.runWith(5*time.Minute, stalled("billing"))
	f.wantNotices("5m0s chat firing billing", "5m0s pager firing billing", "5m0s manager firing billing", "5m0s manager resolved billing")
	if ended := f.notices[5].Notified; ended.Key != f.notices[1].Notified.Key || ended.Key == f.notices[4].Notified.Key {
		t.Errorf("the warning was not the one to end: %+v", ended)
	}
	f.runWith(5*time.Minute, slow("billing"))
	f.wantNotices()
}

func TestAbandonedAndIdleGroupsDoNotAlert(t *testing.T) {
	f := newFixture(t, chat, pager)
	f.policy.Rules = []alert.Rule{{Groups: []string{"*"}, MaxBehind: time.Minute}}
	losing := group("losing", insight.LosingData, insight.Notice, 7*24*time.Hour)
	losing.MemberCount.Value = 0
	f.runWith(time.Hour, group("abandoned", insight.NoMembers, insight.Notice, 30*time.Hour), losing, group("job", insight.Idle, insight.None, time.Hour))
	f.wantNotices()
}

func TestADeployPagesOnlyIfTheBacklogKeepsAging(t *testing.T) {
	for name, behind := range map[string]func(time.Duration) time.Duration{
		"keeping up":              func(d time.Duration) time.Duration { return d % (90 * time.Second) },
		"draining an old backlog": func(d time.Duration) time.Duration { return 3*time.Hour - d/2 + d%(30*time.Second) },
		"a better estimate":       func(d time.Duration) time.Duration { return min(d, cycle) * 1000 },
	} {
		for _, verdict := range []insight.Verdict{insight.Rebalancing, insight.HeartbeatLost} {
			f := newFixture(t, chat, pager)
			f.runChanging(time.Hour, func(d time.Duration) insight.Group { return group(name, verdict, insight.Warning, behind(d)) })
			f.wantNotices()
		}
	}

	f := newFixture(t, chat, pager)
	f.runChanging(time.Hour, func(d time.Duration) insight.Group {
		return group("stuck", insight.Rebalancing, insight.Critical, time.Hour+d)
	})
	f.wantNotices("5m0s chat firing stuck", "5m0s pager firing stuck")
}

func TestAScaleToZeroPagesAfterTheGrace(t *testing.T) {
	stopped := func(f *fixture) func(time.Duration) insight.Group {
		since := f.now
		return func(d time.Duration) insight.Group {
			severity := insight.Notice
			if d >= time.Minute {
				severity = insight.Warning + insight.Severity(min(d/(5*time.Minute), 1))
			}
			g := group("billing", insight.NoMembers, severity, d)
			g.Since = since
			return g
		}
	}
	f := newFixture(t, pager)
	f.runChanging(4*time.Minute, stopped(f))
	f.runWith(6 * time.Minute)
	f.wantNotices()
	f.runChanging(time.Hour, stopped(f))
	f.wantNotices("15m0s pager firing billing")

	f = newFixture(t, pager)
	f.policy.Rules = []alert.Rule{{Groups: []string{"bill*"}, Grace: new(30 * time.Minute)}}
	f.runChanging(time.Hour, stopped(f))
	f.wantNotices("30m0s pager firing billing")
}

func TestOverrides(t *testing.T) {
	f := newFixture(t, pager)
	f.policy.Rules = []alert.Rule{
		{Groups: []string{"*"}, Clusters: []string{"staging"}, Mute: true},
		{Groups: []string{"scratch-*"}, Mute: true},
		{Groups: []string{"fraud", "within"}, MaxBehind: 30 * time.Second},
		{Groups: []string{"ledger"}, Severity: insight.Critical, Wait: new(time.Duration(0))},
		{Groups: []string{"etl"}, Severity: insight.Warning},
	}
	f.runWith(5*time.Minute, stalled("scratch-1"), stalled("etl"), slow("ledger"),
		group("fraud", insight.Healthy, insight.None, 40*time.Second), group("within", insight.Healthy, insight.None, 30*time.Second))
	f.wantNotices("0s pager firing ledger", "1m0s pager firing fraud")
	if n := f.notices[1]; n.Summary != "The group is 40 s behind, over its limit of 30 s." ||
		n.Kind != "over-limit" || n.FindingID != f.latest.Group("fraud").FindingID {
		t.Errorf("%+v", n)
	}

	f = newFixture(t, chat)
	f.policy.Rules = []alert.Rule{{Groups: []string{"etl"}, MaxBehind: time.Hour}}
	f.runChanging(2*time.Hour, func(d time.Duration) insight.Group { return group("etl", insight.FallingBehind, insight.Warning, d) })
	f.wantNotices("1h1m10s chat firing etl")
}

func TestALimitDoesNotDelayACriticalFinding(t *testing.T) {
	f := newFixture(t, pager)
	f.policy.Rules = []alert.Rule{{Groups: []string{"*"}, MaxBehind: time.Minute, Wait: new(10 * time.Minute)}}
	f.runWith(time.Hour, stalled("billing"), group("deploying", insight.Rebalancing, insight.Critical, time.Hour))
	f.wantNotices("0s pager firing billing", "10m0s pager firing deploying")
}

func TestAnUnreadableClusterAlertsAndResolvesNothing(t *testing.T) {
	f := newFixture(t, pager)
	f.runWith(time.Minute, stalled("billing"), stalled("recovering"))
	f.runWith(time.Minute, stalled("billing"))
	f.wantNotices("0s pager firing billing", "0s pager firing recovering")
	f.runOutage(time.Hour)
	f.wantNotices("4m0s pager firing Cluster prod")
	if got := f.notices[2].Facts[0].Text; got != "connection refused" {
		t.Errorf("the cause is %q", got)
	}

	// A group whose verdict is unknown does not resolve either.
	f.runWith(time.Hour, group("billing", insight.Unknown, insight.None, 0), group("recovering", insight.Healthy, insight.None, 0))
	f.wantNotices("1h5m40s pager resolved recovering", "1h7m0s pager resolved Cluster prod")
}

func TestUnreadableGroupsCountAsAnUnreadableCluster(t *testing.T) {
	for name, hide := range map[string]func(*insight.Cluster){
		"undescribed": func(c *insight.Cluster) { c.Groups[0].MemberCount.Known = false },
		"unlisted": func(c *insight.Cluster) {
			c.Groups, c.Sources = nil, []cluster.SourceStatus{{Source: cluster.SourceGroups, State: cluster.SourceFailed, Detail: "Denied."}}
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, pager)
			f.runWith(time.Minute, stalled("billing"))
			f.run(time.Hour, func(time.Duration) *insight.Cluster {
				c := alerttest.Cluster(f.now, group("billing", insight.Unknown, insight.None, 0))
				hide(c)
				return c
			})
			f.wantNotices("0s pager firing billing", "3m0s pager firing Cluster prod")
		})
	}
}

func TestACollectorThatHangsOrNeverConnectsAlerts(t *testing.T) {
	for at, want := range map[time.Time]string{start: "2m40s", {}: "2m0s"} {
		f := newFixture(t, pager)
		f.run(time.Hour, func(time.Duration) *insight.Cluster { return alerttest.Cluster(at) })
		f.wantNotices(want + " pager firing Cluster prod")
	}
}

func TestAClockChangeNeitherFiresNorResolves(t *testing.T) {
	for _, step := range []time.Duration{24 * time.Hour, -24 * time.Hour} {
		f := newFixture(t, chat)
		f.runWith(cycle, stalled("billing"))
		f.wantNotices("0s chat firing billing")
		f.runWith(cycle, slow("search"))
		f.now = f.now.Add(step)
		f.runWith(cycle, slow("search"))
		f.wantNotices()
	}
}

func brokerDown(at time.Time, severity insight.Severity, groups ...insight.Group) *insight.Cluster {
	f := insight.Finding{ID: "b2", Cause: insight.BrokerDown, Title: "Broker 2", Diagnosis: insight.Diagnosis{Severity: severity}}
	f.Latest.Severity = severity
	for i := range groups {
		groups[i].FindingID, f.Groups = f.ID, append(f.Groups, groups[i].Name)
	}
	c := alerttest.Cluster(at, groups...)
	c.Findings = append(c.Findings, f)
	return c
}

func TestASharedCauseReplacesItsGroupsAlerts(t *testing.T) {
	f := newFixture(t, chat)
	f.run(3*time.Minute, func(time.Duration) *insight.Cluster { return brokerDown(f.now, insight.Warning) }) // a restart
	f.runWith(7*time.Minute, stalled("billing"))
	f.wantNotices("3m0s chat firing billing")
	f.run(time.Hour, func(time.Duration) *insight.Cluster {
		return brokerDown(f.now, insight.Critical, stalled("billing"), stalled("search"))
	})
	f.wantNotices("10m0s chat firing Broker 2")
}

func TestRoutes(t *testing.T) {
	payments, search := alert.Channel{Name: "payments", Service: alert.Mail}, alert.Channel{Name: "search", Service: alert.Mail}
	f := newFixture(t, chat, pager, payments, search)
	f.policy.Routes = []alert.Route{
		{Teams: []string{"payments"}, To: []string{"payments", "pager"}},
		{Teams: []string{"Payments"}, To: []string{"payments"}},
		{Teams: []string{"Search"}, Severity: insight.Critical, To: []string{"search"}},
		{Clusters: []string{"staging"}, To: []string{"chat"}},
	}
	f.runWith(2*time.Minute, slow("billing"), inTeam("Search", slow("indexer")), inTeam("Search", stalled("crawler")), inTeam("", stalled("stray")))
	f.wantNotices("0s search firing crawler", "1m0s payments firing billing")
	f.runOutage(3 * time.Minute)
	f.wantNotices("4m0s pager firing Cluster prod", "4m0s payments firing Cluster prod", "4m0s search firing Cluster prod")

	// New routes apply to open alerts. Channels that were notified still get the resolution.
	f.policy.Routes = []alert.Route{{Teams: []string{"unattributed"}, To: []string{"chat"}}}
	f.policy.Channels = []alert.Channel{chat, search}
	f.runWith(6*time.Minute, inTeam("", stalled("stray")))
	f.wantNotices("5m0s chat firing stray", "10m0s search resolved crawler", "10m0s search resolved Cluster prod")
}

func TestADeadBrokerIsSentEvenIfItsGroupsHaveNoRoute(t *testing.T) {
	f := newFixture(t, pager)
	f.policy.Routes = []alert.Route{{Teams: []string{"Payments"}, To: []string{"pager"}}}
	f.run(time.Minute, func(time.Duration) *insight.Cluster {
		return brokerDown(f.now, insight.Critical, inTeam("", stalled("stray")))
	})
	f.wantNotices("0s pager firing Broker 2")
}

func TestAStormIsOneIncidentThatEndsWithItsLastAlert(t *testing.T) {
	f := newFixture(t, pager)
	var groups []insight.Group
	for i := range 40 {
		groups = append(groups, stalled(fmt.Sprint("g", i)))
		if i%10 == 9 {
			f.runWith(time.Minute, groups...)
		}
	}
	for _, n := range f.notices {
		if n.Notified.Key != f.notices[0].Notified.Key {
			t.Fatalf("%s has an incident of its own", n.Title)
		}
	}
	f.checked = 40
	f.runWith(10*time.Minute, groups[0])
	f.wantNotices()
	f.runWith(time.Minute, groups[0], stalled("later"))
	f.runWith(time.Hour, stalled("later"))
	f.wantNotices("14m0s pager firing later", "20m0s pager resolved g0")
	if f.notices[40].Notified.Key == f.notices[0].Notified.Key || f.notices[41].Notified.Key != f.notices[0].Notified.Key {
		t.Error("later trouble joined the storm, or the storm did not end")
	}
}

func TestSilences(t *testing.T) {
	f := newFixture(t, chat)
	f.silence(alert.Silence{Groups: "bill*"}, "", 10*time.Minute)
	byTeam := f.silence(alert.Silence{Team: "Search"}, "", time.Hour)
	groups := []insight.Group{stalled("billing"), stalled("ledger"), inTeam("Search", stalled("indexer"))}
	f.runWith(20*time.Minute, groups...)
	f.wantNotices("0s chat firing ledger", "10m0s chat firing billing")

	if ended, err := f.EndSilence(byTeam.ID, "lead", f.now); err != nil || ended.EndedBy != "lead" {
		t.Fatal(ended, err)
	}
	ledger := f.silence(alert.Silence{}, f.notices[0].AlertID, time.Hour)
	f.runWith(10*time.Minute, groups[0], groups[2])
	f.runWith(10*time.Minute, groups...)
	f.wantNotices("20m0s chat firing indexer", "25m0s chat resolved ledger")
	if ledger.Title != "ledger" {
		t.Errorf("%+v", ledger)
	}
}

func TestASilenceTakesAListOfGroups(t *testing.T) {
	for groups, want := range map[string]string{
		"a, b": "[a b] []", "a,b": "[a a,b b] []", " b ,, c*, ": "[b cd] []", "a, nope": "[a] [nope]", "a b": "[] [a b]", ",": "[] [,]",
	} {
		f := newFixture(t, chat)
		s := f.silence(alert.Silence{Groups: groups}, "", time.Hour)
		f.runWith(cycle, stalled("a"), stalled("b"), stalled("a,b"), stalled("cd"))
		preview := f.Coverage(f.latest, s)
		if got := fmt.Sprint(preview.Groups, preview.Unmatched); got != want || preview.OpenAlerts != len(preview.Groups) || len(f.notices) != 4-preview.OpenAlerts {
			t.Errorf("%q previews %+v, and let %d through; want %s", groups, preview, len(f.notices), want)
		}
	}
}

func TestAnAlertEscalatesOnceItsAcknowledgementIsTakenBack(t *testing.T) {
	f := newFixture(t, pager)
	f.runWith(2*time.Minute, slow("billing"))
	if _, err := f.Acknowledge(&f.policy, f.Alerts[0].ID, f.note(time.Hour), f.now); err != nil {
		t.Fatal(err)
	}
	f.runWith(8*time.Minute, stalled("billing"))
	if err := f.Unacknowledge(f.Alerts[0].ID); err != nil {
		t.Fatal(err)
	}
	f.runWith(time.Minute, stalled("billing"))
	f.wantNotices("10m0s pager firing billing")
}

func TestOnlyASilenceOfEverythingHidesABrokerOrTheCluster(t *testing.T) {
	for silence, want := range map[alert.Silence]int{{Groups: "*"}: 2, {Team: "Payments"}: 2, {}: 0} {
		f := newFixture(t, chat)
		f.silence(silence, "", time.Hour)
		f.run(cycle, func(time.Duration) *insight.Cluster { return brokerDown(f.now, insight.Critical, stalled("billing")) })
		f.runOutage(5 * time.Minute)
		if len(f.notices) != want {
			t.Errorf("%+v let %d through", silence, len(f.notices))
		}
	}
}

func TestAnAcknowledgementStopsEscalationUntilItExpires(t *testing.T) {
	f := newFixture(t, chat, pager)
	f.runWith(2*time.Minute, slow("billing"))
	acknowledge := func() {
		notices, err := f.Acknowledge(&f.policy, f.Alerts[0].ID, f.note(10*time.Minute), f.now)
		if err != nil {
			t.Fatal(err)
		}
		f.notices = append(f.notices, notices...)
	}
	acknowledge()
	f.runWith(20*time.Minute, stalled("billing"))
	acknowledge()
	f.runWith(time.Hour)
	f.wantNotices("1m0s chat firing billing", "12m0s chat firing billing", "12m0s pager firing billing", "22m0s pager acknowledged billing",
		"27m0s chat resolved billing", "27m0s pager resolved billing")
}

func TestANoteNeedsWhoWhyAndUntilWhen(t *testing.T) {
	soon := start.Add(time.Hour)
	for want, note := range map[string]alert.Note{
		"who":     {By: " ", Why: "x", Until: soon},
		"why":     {By: "x", Why: "\n", Until: soon},
		"future":  {By: "x", Why: "x"},
		"90 days": {By: "x", Why: "x", Until: start.AddDate(1, 0, 0)},
		"at most": {By: "x", Why: strings.Repeat("x", 501), Until: soon},
	} {
		var tracker alert.Tracker
		if _, err := tracker.Silence(alert.Silence{Note: note}, "", start); !strings.Contains(fmt.Sprint(err), want) || len(tracker.Silences) > 0 {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// Every incident that opens is closed exactly once. Chat gets firing and resolved alternately, no
// faster than resolve_after, with only a rise in severity between them.
func TestRandomProblemsResolveOnceAndNeverFlap(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 1))
		f := newFixture(t, chat, pager)
		f.policy.Routes = []alert.Route{{Severity: insight.Warning, To: []string{"chat", "pager"}}}
		f.runWith(cycle)
		for range 25 {
			var groups []insight.Group
			for i := range random.IntN(7) {
				verdict := insight.Verdicts[random.IntN(len(insight.Verdicts))]
				groups = append(groups, group(fmt.Sprint("g", i), verdict, insight.Severity(random.IntN(4)), time.Minute))
			}
			switch d := time.Duration(1+random.IntN(40)) * cycle; random.IntN(8) {
			case 0:
				f.runOutage(d)
			case 1:
				f.silence(alert.Silence{Groups: "g1"}, "", d)
			default:
				f.runWith(d, groups...)
			}
		}
		f.runWith(10 * time.Minute)

		open, worst := map[string]time.Time{}, map[string]insight.Severity{}
		for _, n := range f.notices {
			key := n.Notified.Channel + n.Notified.Key
			if n.Notified.Channel == "chat" {
				key = n.Title
			}
			since, isOpen := open[key]
			switch {
			case n.State == alert.Firing && (!isOpen || !n.Notified.Storm.IsZero()):
				open[key], worst[key] = n.At, n.Severity
			case n.State == alert.Firing && n.Notified.Channel == "chat" && n.Severity > worst[key]:
				worst[key] = n.Severity
			case n.State == alert.Resolved && isOpen && (n.Notified.Channel != "chat" || n.At.Sub(since) >= 4*time.Minute):
				delete(open, key)
			default:
				t.Fatalf("seed %d: unexpected notice: %+v", seed, n)
			}
		}
		if len(open) > 0 || len(f.notices) == 0 {
			t.Fatalf("seed %d: %d notices left %v open", seed, len(f.notices), open)
		}
	}
}

func TestResolvedAlertsAreBounded(t *testing.T) {
	f := newFixture(t)
	f.policy.ResolveAfter = 0
	for i := range 150 {
		f.runWith(cycle, stalled(fmt.Sprint("g", i)))
	}
	if len(f.Alerts) != 101 || f.Alerts[0].Title != "g49" {
		t.Errorf("%d alerts are kept, from %s", len(f.Alerts), f.Alerts[0].Title)
	}
	f.now = f.now.AddDate(0, 0, 8)
	f.runWith(cycle, stalled("g149"))
	if len(f.Alerts) != 1 {
		t.Errorf("%d alerts are kept after a week", len(f.Alerts))
	}
}

func TestTheGraceAfterAnOutageResolvesNothing(t *testing.T) {
	f := newFixture(t, chat)
	f.runWith(time.Hour, slow("billing"))
	f.runWith(4 * time.Minute)
	recovering := slow("billing")
	recovering.Severity, recovering.Visibility = insight.Notice, insight.Recovering
	f.runWith(90*time.Second, recovering)
	f.runWith(time.Hour, slow("billing"))
	f.wantNotices("1m0s chat firing billing")
}
