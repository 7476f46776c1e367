package alert_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/alert/alerttest"
	"github.com/rackpulse/rackpulse/internal/insight"
)

const cycle = 10 * time.Second

var (
	start = time.Date(2026, 3, 9, 12, 0, 0, 0, time.UTC)
	chat  = alert.Channel{Name: "chat", Service: alert.Slack}
	pager = alert.Channel{Name: "pager", Service: alert.PagerDuty}

	group, stalled = alerttest.Group, alerttest.Stalled
)

// world steps a book through collections, and keeps what it would send.
type world struct {
	t *testing.T
	alert.Tracker
	policy  alert.Policy
	now     time.Time
	latest  *insight.Cluster
	notices []alert.Notice
	heard   int
}

func newWorld(t *testing.T, channels ...alert.Channel) *world {
	return &world{t: t, Tracker: alert.Tracker{Cluster: "prod"}, now: start, policy: alert.Policy{Timing: alert.DefaultTiming, Channels: channels}}
}

// watch runs for a while. present is given the time since the call.
func (w *world) watch(d time.Duration, present func(time.Duration) *insight.Cluster) {
	for passed := time.Duration(0); passed < d; passed += cycle {
		w.latest = present(passed)
		w.notices = append(w.notices, w.Step(&w.policy, w.latest, w.now)...)
		w.now = w.now.Add(cycle)
	}
}

func (w *world) see(d time.Duration, groups ...insight.Group) {
	w.watch(d, func(time.Duration) *insight.Cluster { return alerttest.Cluster(w.now, groups...) })
}

func (w *world) follow(d time.Duration, g func(time.Duration) insight.Group) {
	w.watch(d, func(passed time.Duration) *insight.Cluster { return alerttest.Cluster(w.now, g(passed)) })
}

func (w *world) blind(d time.Duration) {
	last := *w.latest
	last.Outage = &insight.Outage{Since: w.now, Cause: "connection refused"}
	w.watch(d, func(time.Duration) *insight.Cluster { return &last })
}

// hears checks the notices since its last call, each as "1m0s chat firing billing".
func (w *world) hears(want ...string) {
	w.t.Helper()
	var got []string
	for _, n := range w.notices[w.heard:] {
		got = append(got, fmt.Sprintf("%v %s %s %s", n.At.Sub(start), n.Told.Channel, n.State, n.Title))
	}
	w.heard = len(w.notices)
	if diff := cmp.Diff(strings.Join(want, "\n"), strings.Join(got, "\n")); diff != "" {
		w.t.Errorf("notices (-want +got):\n%s", diff)
	}
}

func (w *world) note(lasts time.Duration) alert.Note {
	return alert.Note{By: "on-call", Why: "on it", Until: w.now.Add(lasts)}
}

func (w *world) silence(s alert.Silence, alertID string, lasts time.Duration) alert.Silence {
	w.t.Helper()
	s.Note = w.note(lasts)
	s, err := w.Silence(s, alertID, w.now)
	if err != nil {
		w.t.Fatal(err)
	}
	return s
}

func slow(name string) insight.Group {
	return group(name, insight.SlowPoll, insight.Warning, time.Minute)
}

func of(team string, g insight.Group) insight.Group {
	g.Team = team
	return g
}
