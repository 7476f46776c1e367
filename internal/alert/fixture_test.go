package alert_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/alert/alerttest"
	"github.com/rackpulse/rackpulse/internal/analysis/findings"
	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

const cycle = 10 * time.Second

var (
	start = time.Date(2026, 3, 9, 12, 0, 0, 0, time.UTC)
	chat  = alert.Channel{Name: "chat", Service: alert.Slack}
	pager = alert.Channel{Name: "pager", Service: alert.PagerDuty}

	group, stalled = alerttest.Group, alerttest.Stalled
)

// fixture steps a tracker through collections, and records its notices.
type fixture struct {
	t *testing.T
	alert.Tracker
	policy  alert.Policy
	now     time.Time
	latest  *insight.Cluster
	notices []alert.Notice
	checked int

	findings findings.Tracker
	groups   map[string]insight.Group // as they last were
	down     map[int32]time.Time
}

func newFixture(t *testing.T, channels ...alert.Channel) *fixture {
	return &fixture{t: t, Tracker: alert.Tracker{Cluster: "prod"}, now: start, policy: alert.Policy{Timing: alert.DefaultTiming, Channels: channels}}
}

// run steps the tracker for d. clusterAt is given the time since the call.
func (f *fixture) run(d time.Duration, clusterAt func(time.Duration) *insight.Cluster) {
	for passed := time.Duration(0); passed < d; passed += cycle {
		f.latest = clusterAt(passed)
		f.notices = append(f.notices, f.Step(&f.policy, f.latest, f.now)...)
		f.now = f.now.Add(cycle)
	}
}

// cluster returns a collection with its findings. Earlier groups that are not given are healthy.
func (f *fixture) cluster(groups ...insight.Group) *insight.Cluster {
	all := map[string]insight.Group{}
	for _, g := range slices.Concat(alerttest.Well(slices.Collect(maps.Values(f.groups))...), groups) {
		if was := f.groups[g.Name]; was.Verdict == g.Verdict {
			g.Since = cmp.Or(g.Since, was.Since)
		}
		g.Since = cmp.Or(g.Since, f.now)
		if g.Severity > insight.None {
			g.Symptoms = []insight.Symptom{{Verdict: g.Verdict, Severity: g.Severity, Since: g.Since, Summary: g.Summary}}
		}
		all[g.Name] = g
	}
	f.groups = all

	c := &insight.Cluster{Name: "prod", At: f.now, Interval: cycle, Brokers: []insight.Broker{{Broker: cluster.Broker{ID: 2}}}}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		c.Groups = append(c.Groups, all[name])
	}
	f.findings.Observe(c, findings.Input{
		Tick: timeseries.Tick{Now: f.now, Previous: f.now.Add(-cycle), Interval: cycle}, GroupsComplete: true, DownSince: f.down,
		Override: func(group string) insight.Override { return f.policy.Override("prod", group) },
	})
	return c
}

func (f *fixture) runWith(d time.Duration, groups ...insight.Group) {
	f.run(d, func(time.Duration) *insight.Cluster { return f.cluster(groups...) })
}

func (f *fixture) runChanging(d time.Duration, g func(time.Duration) insight.Group) {
	f.run(d, func(passed time.Duration) *insight.Cluster { return f.cluster(g(passed)) })
}

func (f *fixture) runOutage(d time.Duration) {
	last := *f.latest
	last.Outage = &insight.Outage{Since: f.now, Cause: "connection refused"}
	f.run(d, func(time.Duration) *insight.Cluster { return &last })
}

// wantNotices checks the notices since its last call, each written as "1m0s chat firing billing".
func (f *fixture) wantNotices(want ...string) {
	f.t.Helper()
	var got []string
	for _, n := range f.notices[f.checked:] {
		got = append(got, fmt.Sprintf("%v %s %s %s", n.At.Sub(start), n.Notified.Channel, n.State, n.Title))
	}
	f.checked = len(f.notices)
	if diff := gocmp.Diff(strings.Join(want, "\n"), strings.Join(got, "\n")); diff != "" {
		f.t.Errorf("notices (-want +got):\n%s", diff)
	}
}

func (f *fixture) note(lasts time.Duration) alert.Note {
	return alert.Note{By: "on-call", Why: "on it", Until: f.now.Add(lasts)}
}

func (f *fixture) silence(s alert.Silence, alertID string, lasts time.Duration) alert.Silence {
	f.t.Helper()
	s.Note = f.note(lasts)
	s, err := f.Silence(s, alertID, f.now)
	if err != nil {
		f.t.Fatal(err)
	}
	return s
}

func slow(name string) insight.Group {
	return group(name, insight.SlowPoll, insight.Warning, time.Minute)
}

func inTeam(team string, g insight.Group) insight.Group {
	g.Team = team
	return g
}
