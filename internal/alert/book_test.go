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
	w := newWorld(t, chat, pager)
	w.see(time.Hour, slow("billing"))
	w.hears("1m0s chat firing billing")
	w.see(time.Hour)
	w.hears("1h5m0s chat resolved billing")

	opened, resolved := w.notices[0], w.notices[1]
	if opened.Path != "/clusters/prod/findings/f1" || opened.Summary != "The group billing is slow-poll." ||
		opened.Advice[0] != "Take a thread dump. max.poll.records=100" || resolved.Path != opened.Path || resolved.Ended.Sub(resolved.Since) != time.Hour {
		t.Errorf("%+v\n%+v", opened, resolved)
	}
}

func TestABriefWarningIsNeverSent(t *testing.T) {
	w := newWorld(t, chat)
	for range 5 {
		w.see(50*time.Second, slow("billing"))
		w.see(10 * time.Minute)
	}
	w.hears()
	if len(w.Alerts) > 0 {
		t.Errorf("kept %+v", w.Alerts)
	}
}

func TestTroubleThatComesAndGoesOrChangesIsOneAlert(t *testing.T) {
	w := newWorld(t, chat)
	for range 10 {
		w.see(2*time.Minute, slow("billing"))
		w.see(time.Minute, stalled("billing"))
		w.see(4 * time.Minute)
	}
	w.see(time.Hour)
	w.hears("1m0s chat firing billing", "2m0s chat firing billing", "1h11m0s chat resolved billing")
}

func TestTurningCriticalIsNewsOnce(t *testing.T) {
	manager := alert.Channel{Name: "manager", Service: alert.Alertmanager}
	w := newWorld(t, chat, pager, manager)
	w.see(5*time.Minute, slow("billing"))
	w.hears("1m0s chat firing billing", "1m0s manager firing billing")
	w.see(5*time.Minute, stalled("billing"))
	w.hears("5m0s chat firing billing", "5m0s pager firing billing", "5m0s manager firing billing", "5m0s manager resolved billing")
	if ended := w.notices[5].Told; ended.Key != w.notices[1].Told.Key || ended.Key == w.notices[4].Told.Key {
		t.Errorf("the warning was not the one to end: %+v", ended)
	}
	w.see(5*time.Minute, slow("billing"))
	w.hears()
}

func TestDayOneIsQuiet(t *testing.T) {
	w := newWorld(t, chat, pager)
	w.policy.Rules = []alert.Rule{{Groups: []string{"*"}, MaxBehind: time.Minute}}
	losing := group("losing", insight.LosingData, insight.Notice, 7*24*time.Hour)
	losing.MemberCount.Value = 0
	w.see(time.Hour, group("abandoned", insight.NoMembers, insight.Notice, 30*time.Hour), losing, group("job", insight.Idle, insight.None, time.Hour))
	w.hears()
}

func TestADeployPagesOnlyIfTheBacklogKeepsAging(t *testing.T) {
	for name, behind := range map[string]func(time.Duration) time.Duration{
		"keeping up":              func(d time.Duration) time.Duration { return d % (90 * time.Second) },
		"draining an old backlog": func(d time.Duration) time.Duration { return 3*time.Hour - d/2 + d%(30*time.Second) },
		"a better estimate":       func(d time.Duration) time.Duration { return min(d, cycle) * 1000 },
	} {
		for _, verdict := range []insight.Verdict{insight.Rebalancing, insight.HeartbeatLost} {
			w := newWorld(t, chat, pager)
			w.follow(time.Hour, func(d time.Duration) insight.Group { return group(name, verdict, insight.Warning, behind(d)) })
			w.hears()
		}
	}

	w := newWorld(t, chat, pager)
	w.follow(time.Hour, func(d time.Duration) insight.Group {
		return group("stuck", insight.Rebalancing, insight.Critical, time.Hour+d)
	})
	w.hears("5m0s chat firing stuck", "5m0s pager firing stuck")
}

func TestAScaleToZeroPagesAfterTheGrace(t *testing.T) {
	stopped := func(w *world) func(time.Duration) insight.Group {
		since := w.now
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
	w := newWorld(t, pager)
	w.follow(4*time.Minute, stopped(w))
	w.see(6 * time.Minute)
	w.hears()
	w.follow(time.Hour, stopped(w))
	w.hears("15m0s pager firing billing")

	w = newWorld(t, pager)
	w.policy.Rules = []alert.Rule{{Groups: []string{"bill*"}, Grace: new(30 * time.Minute)}}
	w.follow(time.Hour, stopped(w))
	w.hears("30m0s pager firing billing")
}

func TestOverrides(t *testing.T) {
	w := newWorld(t, pager)
	w.policy.Rules = []alert.Rule{
		{Groups: []string{"*"}, Clusters: []string{"staging"}, Mute: true},
		{Groups: []string{"scratch-*"}, Mute: true},
		{Groups: []string{"fraud", "within"}, MaxBehind: 30 * time.Second},
		{Groups: []string{"ledger"}, Severity: insight.Critical, Wait: new(time.Duration(0))},
		{Groups: []string{"etl"}, Severity: insight.Warning},
	}
	w.see(5*time.Minute, stalled("scratch-1"), stalled("etl"), slow("ledger"),
		group("fraud", insight.Healthy, insight.None, 40*time.Second), group("within", insight.Healthy, insight.None, 30*time.Second))
	w.hears("0s pager firing ledger", "1m0s pager firing fraud")
	if n := w.notices[1]; n.Summary != "The group is 40 s behind, over its limit of 30 s." ||
		n.Path != "/clusters/prod/group?name=fraud&from=2026-03-09T11:16:00Z&to=2026-03-09T12:16:00Z" {
		t.Errorf("%+v", n)
	}

	w = newWorld(t, chat)
	w.policy.Rules = []alert.Rule{{Groups: []string{"etl"}, MaxBehind: time.Hour}}
	w.follow(2*time.Hour, func(d time.Duration) insight.Group { return group("etl", insight.FallingBehind, insight.Warning, d) })
	w.hears("1h1m10s chat firing etl")
}

func TestALimitDoesNotDelayACriticalFinding(t *testing.T) {
	w := newWorld(t, pager)
	w.policy.Rules = []alert.Rule{{Groups: []string{"*"}, MaxBehind: time.Minute, Wait: new(10 * time.Minute)}}
	w.see(time.Hour, stalled("billing"), group("deploying", insight.Rebalancing, insight.Critical, time.Hour))
	w.hears("0s pager firing billing", "10m0s pager firing deploying")
}

func TestLosingSightIsAnAlertAndResolvesNothing(t *testing.T) {
	w := newWorld(t, pager)
	w.see(time.Minute, stalled("billing"), stalled("mending"))
	w.see(time.Minute, stalled("billing"))
	w.hears("0s pager firing billing", "0s pager firing mending")
	w.blind(time.Hour)
	w.hears("4m0s pager firing Cluster prod")
	if got := w.notices[2].Facts[0].Text; got != "connection refused" {
		t.Errorf("the cause is %q", got)
	}

	// Nor does losing sight of one group.
	w.see(time.Hour, group("billing", insight.Unknown, insight.None, 0), group("mending", insight.Healthy, insight.None, 0))
	w.hears("1h5m40s pager resolved mending", "1h7m0s pager resolved Cluster prod")
}

func TestBrokersThatShowNoGroupAreOutOfSight(t *testing.T) {
	for name, hide := range map[string]func(*insight.Cluster){
		"undescribed": func(c *insight.Cluster) { c.Groups[0].MemberCount.Known = false },
		"unlisted": func(c *insight.Cluster) {
			c.Groups, c.Sources = nil, []cluster.SourceStatus{{Source: cluster.SourceGroups, State: cluster.SourceFailed, Detail: "Denied."}}
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, pager)
			w.see(time.Minute, stalled("billing"))
			w.watch(time.Hour, func(time.Duration) *insight.Cluster {
				c := alerttest.Cluster(w.now, group("billing", insight.Unknown, insight.None, 0))
				hide(c)
				return c
			})
			w.hears("0s pager firing billing", "3m0s pager firing Cluster prod")
		})
	}
}

func TestACollectorThatHangsOrNeverConnectsLosesSight(t *testing.T) {
	for at, want := range map[time.Time]string{start: "2m40s", {}: "2m0s"} {
		w := newWorld(t, pager)
		w.watch(time.Hour, func(time.Duration) *insight.Cluster { return alerttest.Cluster(at) })
		w.hears(want + " pager firing Cluster prod")
	}
}

func TestAStepOfTheClockNeitherFiresNorResolves(t *testing.T) {
	for _, step := range []time.Duration{24 * time.Hour, -24 * time.Hour} {
		w := newWorld(t, chat)
		w.see(cycle, stalled("billing"))
		w.hears("0s chat firing billing")
		w.see(cycle, slow("search"))
		w.now = w.now.Add(step)
		w.see(cycle, slow("search"))
		w.hears()
	}
}

func brokerDown(at time.Time, severity insight.Severity, groups ...insight.Group) *insight.Cluster {
	f := insight.Finding{ID: "b2", Cause: insight.BrokerDown, Title: "Broker 2", Diagnosis: insight.Diagnosis{Severity: severity}}
	for i := range groups {
		groups[i].FindingID, f.Groups = f.ID, append(f.Groups, groups[i].Name)
	}
	c := alerttest.Cluster(at, groups...)
	c.Findings = append(c.Findings, f)
	return c
}

func TestACauseSpeaksForItsGroups(t *testing.T) {
	w := newWorld(t, chat)
	w.watch(3*time.Minute, func(time.Duration) *insight.Cluster { return brokerDown(w.now, insight.Warning) }) // a restart
	w.see(7*time.Minute, stalled("billing"))
	w.hears("3m0s chat firing billing")
	w.watch(time.Hour, func(time.Duration) *insight.Cluster {
		return brokerDown(w.now, insight.Critical, stalled("billing"), stalled("search"))
	})
	w.hears("10m0s chat firing Broker 2")
}

func TestRoutes(t *testing.T) {
	payments, search := alert.Channel{Name: "payments", Service: alert.Mail}, alert.Channel{Name: "search", Service: alert.Mail}
	w := newWorld(t, chat, pager, payments, search)
	w.policy.Routes = []alert.Route{
		{Teams: []string{"payments"}, To: []string{"payments", "pager"}},
		{Teams: []string{"Payments"}, To: []string{"payments"}},
		{Teams: []string{"Search"}, Severity: insight.Critical, To: []string{"search"}},
		{Clusters: []string{"staging"}, To: []string{"chat"}},
	}
	w.see(2*time.Minute, slow("billing"), of("Search", slow("indexer")), of("Search", stalled("crawler")), of("", stalled("stray")))
	w.hears("0s search firing crawler", "1m0s payments firing billing")
	w.blind(3 * time.Minute)
	w.hears("4m0s pager firing Cluster prod", "4m0s payments firing Cluster prod", "4m0s search firing Cluster prod")

	// New routes reach open alerts, and take no resolution from those who were told.
	w.policy.Routes = []alert.Route{{Teams: []string{"unattributed"}, To: []string{"chat"}}}
	w.policy.Channels = []alert.Channel{chat, search}
	w.see(6*time.Minute, of("", stalled("stray")))
	w.hears("5m0s chat firing stray", "10m0s search resolved crawler", "10m0s search resolved Cluster prod")
}

func TestADeadBrokerIsHeardOfEvenIfItsGroupsHaveNoRoute(t *testing.T) {
	w := newWorld(t, pager)
	w.policy.Routes = []alert.Route{{Teams: []string{"Payments"}, To: []string{"pager"}}}
	w.watch(time.Minute, func(time.Duration) *insight.Cluster {
		return brokerDown(w.now, insight.Critical, of("", stalled("stray")))
	})
	w.hears("0s pager firing Broker 2")
}

func TestAStormIsOneIncidentThatEndsWithItsLastAlert(t *testing.T) {
	w := newWorld(t, pager)
	var groups []insight.Group
	for i := range 40 {
		groups = append(groups, stalled(fmt.Sprint("g", i)))
		if i%10 == 9 {
			w.see(time.Minute, groups...)
		}
	}
	for _, n := range w.notices {
		if n.Told.Key != w.notices[0].Told.Key {
			t.Fatalf("%s has an incident of its own", n.Title)
		}
	}
	w.heard = 40
	w.see(10*time.Minute, groups[0])
	w.hears()
	w.see(time.Minute, groups[0], stalled("later"))
	w.see(time.Hour, stalled("later"))
	w.hears("14m0s pager firing later", "20m0s pager resolved g0")
	if w.notices[40].Told.Key == w.notices[0].Told.Key || w.notices[41].Told.Key != w.notices[0].Told.Key {
		t.Error("later trouble joined the storm, or the storm did not end")
	}
}

func TestSilences(t *testing.T) {
	w := newWorld(t, chat)
	w.silence(alert.Silence{Groups: "bill*"}, "", 10*time.Minute)
	byTeam := w.silence(alert.Silence{Team: "Search"}, "", time.Hour)
	groups := []insight.Group{stalled("billing"), stalled("ledger"), of("Search", stalled("indexer"))}
	w.see(20*time.Minute, groups...)
	w.hears("0s chat firing ledger", "10m0s chat firing billing")

	if ended, err := w.EndSilence(byTeam.ID, "lead", w.now); err != nil || ended.EndedBy != "lead" {
		t.Fatal(ended, err)
	}
	ledger := w.silence(alert.Silence{}, w.notices[0].AlertID, time.Hour)
	w.see(10*time.Minute, groups[0], groups[2])
	w.see(10*time.Minute, groups...)
	w.hears("20m0s chat firing indexer", "25m0s chat resolved ledger")
	if ledger.Title != "ledger" {
		t.Errorf("%+v", ledger)
	}
}

func TestOnlyASilenceOfEverythingHidesABrokerOrTheCluster(t *testing.T) {
	for silence, want := range map[alert.Silence]int{{Groups: "*"}: 2, {Team: "Payments"}: 2, {}: 0} {
		w := newWorld(t, chat)
		w.silence(silence, "", time.Hour)
		w.watch(cycle, func(time.Duration) *insight.Cluster { return brokerDown(w.now, insight.Critical, stalled("billing")) })
		w.blind(5 * time.Minute)
		if len(w.notices) != want {
			t.Errorf("%+v let %d through", silence, len(w.notices))
		}
	}
}

func TestAnAcknowledgementStopsEscalationUntilItRunsOut(t *testing.T) {
	w := newWorld(t, chat, pager)
	w.see(2*time.Minute, slow("billing"))
	acknowledge := func() {
		notices, err := w.Acknowledge(&w.policy, w.Alerts[0].ID, w.note(10*time.Minute), w.now)
		if err != nil {
			t.Fatal(err)
		}
		w.notices = append(w.notices, notices...)
	}
	acknowledge()
	w.see(20*time.Minute, stalled("billing"))
	acknowledge()
	w.see(time.Hour)
	w.hears("1m0s chat firing billing", "12m0s chat firing billing", "12m0s pager firing billing", "22m0s pager acknowledged billing",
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
		var b alert.Tracker
		if _, err := b.Silence(alert.Silence{Note: note}, "", start); !strings.Contains(fmt.Sprint(err), want) || len(b.Silences) > 0 {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// Whatever happens, every incident that opens is closed, none is closed twice, and
// people hear firing and resolved by turns, no faster than resolve_after, with
// nothing between but a turn for the worse.
func TestRandomTroubleIsAlwaysResolvedOnceAndNeverFlaps(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 1))
		w := newWorld(t, chat, pager)
		w.policy.Routes = []alert.Route{{Severity: insight.Warning, To: []string{"chat", "pager"}}}
		w.see(cycle)
		for range 25 {
			var groups []insight.Group
			for i := range random.IntN(7) {
				verdict := insight.Verdicts[random.IntN(len(insight.Verdicts))]
				groups = append(groups, group(fmt.Sprint("g", i), verdict, insight.Severity(random.IntN(4)), time.Minute))
			}
			switch d := time.Duration(1+random.IntN(40)) * cycle; random.IntN(8) {
			case 0:
				w.blind(d)
			case 1:
				w.silence(alert.Silence{Groups: "g1"}, "", d)
			default:
				w.see(d, groups...)
			}
		}
		w.see(10 * time.Minute)

		open, worst := map[string]time.Time{}, map[string]insight.Severity{}
		for _, n := range w.notices {
			key := n.Told.Channel + n.Told.Key
			if n.Told.Channel == "chat" {
				key = n.Title
			}
			since, isOpen := open[key]
			switch {
			case n.State == alert.Firing && (!isOpen || !n.Told.Storm.IsZero()):
				open[key], worst[key] = n.At, n.Severity
			case n.State == alert.Firing && n.Told.Channel == "chat" && n.Severity > worst[key]:
				worst[key] = n.Severity
			case n.State == alert.Resolved && isOpen && (n.Told.Channel != "chat" || n.At.Sub(since) >= 4*time.Minute):
				delete(open, key)
			default:
				t.Fatalf("seed %d: out of turn: %+v", seed, n)
			}
		}
		if len(open) > 0 || len(w.notices) == 0 {
			t.Fatalf("seed %d: %d notices left %v open", seed, len(w.notices), open)
		}
	}
}

func TestWhatIsOverIsBounded(t *testing.T) {
	w := newWorld(t)
	w.policy.ResolveAfter = 0
	for i := range 150 {
		w.see(cycle, stalled(fmt.Sprint("g", i)))
	}
	if len(w.Alerts) != 101 || w.Alerts[0].Title != "g49" {
		t.Errorf("%d alerts are kept, from %s", len(w.Alerts), w.Alerts[0].Title)
	}
	w.now = w.now.AddDate(0, 0, 8)
	if w.see(cycle, stalled("g149")); len(w.Alerts) != 1 {
		t.Errorf("%d alerts are kept after a week", len(w.Alerts))
	}
}

func TestSettlingAfterAnOutageResolvesNothing(t *testing.T) {
	w := newWorld(t, chat)
	w.see(time.Hour, slow("billing"))
	w.see(4 * time.Minute)
	settling := slow("billing")
	settling.Severity, settling.Settling = insight.Notice, true
	w.see(90*time.Second, settling)
	w.see(time.Hour, slow("billing"))
	w.hears("1m0s chat firing billing")
}
