package web_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/testkit"
	"github.com/rackpulse/rackpulse/internal/testkit/openapitest"
	"github.com/rackpulse/rackpulse/store"
	"github.com/rackpulse/rackpulse/web"
	"github.com/rackpulse/rackpulse/web/internal/timermap"
)

func (p *fakePast) Timers(_ context.Context, q history.TimerQuery) (history.TimerMap, error) {
	grid := history.NewGrid(q.Range, time.Second)
	return history.TimerMap{Grid: grid, Observed: make([]bool, grid.Cells)}, p.err
}

func (p *fakePast) Evictions(context.Context, history.EvictionQuery) ([]history.GroupDeparture, error) {
	return nil, p.err
}

// timedGroup has one Java member, whose two timers are both at value.
func timedGroup(name, member string, value, limit cluster.Figure[time.Duration]) insight.Group {
	g, t := healthyGroup(name, 0), insight.Timer{Current: value, Cycle: value, Worst: value, Limit: limit, Member: member}
	g.Poll, g.Heartbeat, g.Members = t, t, []insight.Member{{Name: member, ID: member, Library: cluster.Java, Poll: t, Heartbeat: t}}
	return g
}

func atMost(n float64) cluster.Figure[time.Duration] {
	return cluster.Infer(seconds(n).Value, cluster.AtMost, "it is still a member")
}

// killedGroup lost its only member at that time, when its 20 s session ran out.
func killedGroup(name string, at time.Time) insight.Group {
	g := timedGroup(name, "old", cluster.Infer(20*time.Second, cluster.AtLeast, "it was evicted"), seconds(20))
	g.Members, g.MemberCount, g.Poll = nil, cluster.Some(0), insight.Timer{}
	g.Departures = []insight.Departure{{Member: "old", Pod: "shop/old-pod", At: at, Cause: insight.Crash}}
	g.Verdict, g.Severity = insight.NoMembers, insight.Warning
	return g
}

func openStore(tb testing.TB) *store.Store {
	db, err := store.Open(tb.Context(), filepath.Join(tb.TempDir(), "history.db"), store.Retention{})
	testkit.Must(tb, err)
	tb.Cleanup(func() { testkit.Must(tb, db.Close()) })
	return db
}

// storedHour serves an hour in which billing lost a member 40 minutes ago, creeping took ever
// longer, and bounded had no metrics. Rackpulse was down from 20 to 15 minutes ago.
func storedHour(t *testing.T) http.Handler {
	db := openStore(t)
	var c *insight.Cluster
	for ago := 60; ago > 0; ago-- {
		if ago <= 20 && ago > 15 {
			continue
		}
		c = &insight.Cluster{Name: "shop", At: now.Add(time.Duration(-ago) * time.Minute), Interval: time.Minute}
		billing := timedGroup("billing", "new", seconds(2), seconds(20))
		if ago == 40 {
			billing, c.Events = killedGroup("billing", c.At), []insight.Event{{ID: "r", Kind: insight.RolloutEvent, Group: "bounded", At: c.At, End: c.At}}
		} else if ago > 40 {
			billing = timedGroup("billing", "old", seconds(2), seconds(20))
		} else {
			billing.Members[0].Since = now.Add(-39 * time.Minute)
		}
		c.Groups = []insight.Group{
			billing, timedGroup("bounded", "b", atMost(5), seconds(45)), timedGroup("creeping", "c", seconds(float64(181-3*ago)), seconds(300)),
		}
		testkit.Must(t, db.Save(t.Context(), c, store.Checkpoint{}))
	}
	opts := options(c, nil)
	opts.Past = db
	return web.New(opts)
}

// cells returns the classes of the cells of a row of the map, with their counts.
func (d *document) cells(row int) map[string]int {
	counts := map[string]int{}
	for _, cell := range find(find(find(d.root, "tbody")[0], "tr")[row], "i") {
		counts[attr(cell, "class")]++
	}
	return counts
}

func TestTheTimerMaps(t *testing.T) {
	h := storedHour(t)
	equal := func(what string, got, want any) {
		t.Helper()
		if fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%s: got %v, want %v", what, got, want)
		}
	}

	d := get(t, h, root+"/heartbeats", http.StatusOK)
	d.wantText("Earlier, 1 group came near the session timeout or passed it.", "1 eviction earlier", "shop/old-pod went at least 20 s without a heartbeat at about 11:20:00 UTC", "session.timeout.ms=45000")
	equal("billing", d.cells(0), map[string]int{"shade-0": 54, "critical evicted": 1, "unseen": 5})
	equal("bounded", d.cells(2), map[string]int{"bounded": 54, "bounded rolled-out": 1, "unseen": 5})

	// The block of the eviction is a link that the keyboard reaches, to the members of that time.
	var stops []string
	for _, a := range find(find(find(d.root, "tbody")[0], ".cells")[0], "a") {
		if attr(a, "tabindex") == "" {
			stops = append(stops, attr(a, "href"))
		}
	}
	equal("stops", stops, []string{root + "/heartbeats?from=2026-03-09T11%3A20%3A00Z&group=billing&to=2026-03-09T11%3A25%3A00Z"})
	get(t, h, stops[0], http.StatusOK).wantText("billing: 1 eviction", "Zoom out")

	d = get(t, h, d.link("billing"), http.StatusOK)
	d.wantText("billing: within the limit now, but 1 eviction earlier", "Left 11:20:00 UTC")
	equal("the past member", d.cells(0), map[string]int{"shade-0": 20, "critical evicted": 1, "vacant": 34, "unseen": 5})
	equal("its successor", d.cells(1), map[string]int{"vacant": 21, "shade-0": 34, "unseen": 5})
	equal("a member with bounds", get(t, h, root+"/polls?group=bounded", http.StatusOK).cells(0), map[string]int{"bounded": 55, "unseen": 5})

	get(t, h, root+"/polls", http.StatusOK).wantText("Rising", "178 s between polls", "59% of its 300 s poll limit", "rose by about 59%", "max.poll.interval.ms=600000")

	d = get(t, h, root+"/heartbeats?from=2026-03-09T11:00:00Z&to=2026-03-09T11:30:00Z", http.StatusOK)
	d.wantText("1 of 3 groups came near the session timeout or passed it", "shop/old-pod Crash")
	d.wantNoText("Right now")
	get(t, h, root+"?from=2026-03-09T11:00:00Z&to=2026-03-09T11:30:00Z", http.StatusOK).wantText("1 late group", "billing ≥ 20 s")
	d = get(t, h, root+"/heartbeats?from=2026-03-09T11:00:00Z&to=2026-03-09T11:15:00Z", http.StatusOK)
	d.wantText("No group was seen near the session timeout in this range")
	d.wantNoText("Crash")
	get(t, h, root+"/polls?from=2026-03-01T11:00:00Z&to=2026-03-02T11:00:00Z", http.StatusOK).wantText("Nothing is stored for this range")

	rows := get(t, h, root+"/heartbeats?csv=map-list", http.StatusOK).csvRows()
	field := func(name string) string { return rows[1][slices.Index(rows[0], name)] }
	equal("the file", []string{field("Group"), field("Worst (s)"), field("Worst evidence"), field("Evictions"), field("Pod")}, "[billing 20 inferred, at least 1 shop/old-pod]")

	contract, err := openapitest.Load(t.Context(), get(t, h, "/api/v1/openapi.json", http.StatusOK).Body.Bytes())
	testkit.Must(t, err)
	for path, phrases := range map[string][]string{
		"/polls":                         {`"trend":"rising"`, `"name":"max.poll.interval.ms"`, `{"seconds":null,"at_most_seconds":5,"share":null`, `,null,null,null,null,null,`},
		"/heartbeats/group?name=billing": {`"left":"2026-03-09T11:20:00Z"`, `"eviction_count":1`, `"cause":"crash"`, `"bound":"at-least"`},
	} {
		body := get(t, h, "/api/v1"+root+path, http.StatusOK).Body
		route, _, _ := strings.Cut(path, "?")
		testkit.Must(t, contract.Check("/api/v1"+root+route, http.StatusOK, body.Bytes()))
		for _, phrase := range phrases {
			if !strings.Contains(body.String(), phrase) {
				t.Errorf("%s lacks %s", path, phrase)
			}
		}
	}
	get(t, h, "/api/v1"+root+"/polls/group?name=nobody", http.StatusNotFound)
}

func clusterOf(groups ...insight.Group) http.Handler {
	return newHandler(&insight.Cluster{Name: "shop", At: now, Interval: time.Second, Groups: groups}, &fakePast{})
}

func TestABoundIsNoMeasurement(t *testing.T) {
	h := clusterOf(timedGroup("a", "m", atMost(10), seconds(10)), timedGroup("b", "m", atMost(0), seconds(10)))
	for _, path := range []string{"", "/groups", "/group?name=a", "/heartbeats", "/polls", "/heartbeats?group=a"} {
		d := get(t, h, root+path, http.StatusOK)
		for _, text := range []string{"≤ 10 s (inferred) of 10 s", "≤ 0 s", "Within limits", "Every member is well within"} {
			d.wantNoText(text)
		}
	}
	get(t, h, root+"/heartbeats", http.StatusOK).wantText("1 within the limit, 1 not measured", "≤ 1 s (inferred) of 10 s")
}

func TestAGroupThatLostItsLastMemberIsListed(t *testing.T) {
	h := clusterOf(killedGroup("billing", now.Add(-5*time.Minute)), healthyGroup("steady", 0))
	get(t, h, root+"/heartbeats", http.StatusOK).wantText("1 of 2 active groups has late or lost members", "Lost its last member", "≥ 20 s (inferred) of 20 s old-pod")
	rows := get(t, h, root+"/heartbeats?csv=list", http.StatusOK).csvRows()
	if got := rows[1][slices.Index(rows[0], "Member")]; got != "old" {
		t.Errorf("the file names the member %q", got)
	}
}

func TestCountsAgreeWithTheirLists(t *testing.T) {
	for _, troubled := range []int{1, 2, 5} {
		c := healthyCluster(20)
		topic := c.Topics[0]
		c.Topics = nil
		for i := range c.Groups {
			c.Groups[i].Members[0].Flapping = i < troubled // its verdict stays healthy
			if i == troubled {
				topic.Batching.Problems = nil
			}
			topic.Name = c.Groups[i].Name
			c.Topics = append(c.Topics, topic)
		}
		h := newHandler(c, &fakePast{})
		d := get(t, h, root+"/heartbeats", http.StatusOK)
		d.wantText(fmt.Sprint(troubled, " of 20 active groups"))
		for _, list := range find(d.root, "tbody") {
			if got := strings.Count(textOf(list), "Unsteady member"); got != troubled {
				t.Errorf("%d rows are in trouble, want %d", got, troubled)
			}
		}
		tiles := find(get(t, h, root, http.StatusOK).root, ".tile")
		for _, tile := range []int{0, 3} {
			text := textOf(tiles[tile])
			counted, _, _ := strings.Cut(text, "Within the limit")
			if strings.Count(counted, "group-") != min(troubled, 3) || strings.Contains(text, "and 2 more") != (troubled == 5) {
				t.Errorf("with %d in trouble, a tile says %s", troubled, text)
			}
		}
	}
}

// storedMinutes serves the n minutes before now from a real store. fill gives each its groups.
func storedMinutes(t *testing.T, n int, fill func(c *insight.Cluster, ago int)) http.Handler {
	db := openStore(t)
	var c *insight.Cluster
	for ago := n; ago > 0; ago-- {
		c = &insight.Cluster{Name: "shop", At: now.Add(time.Duration(-ago) * time.Minute), Interval: time.Minute}
		fill(c, ago)
		testkit.Must(t, db.Save(t.Context(), c, store.Checkpoint{}))
	}
	opts := options(c, nil)
	opts.Past = db
	return web.New(opts)
}

func TestAFindingSaysHowMuchOfTheTimeBeforeWasObserved(t *testing.T) {
	for minutes, want := range map[int]string{
		2:  "Unknown: Rackpulse has no history of the 30 minutes before.",
		12: "Partly unknown: Rackpulse has history for only 10 min of the 30 minutes before",
		35: "No change was recorded in the 30 minutes before.",
	} {
		h := storedMinutes(t, minutes, func(c *insight.Cluster, ago int) {
			c.Groups = []insight.Group{healthyGroup("orders", 0)}
			if ago == 1 {
				stall := insight.Diagnosis{Verdict: insight.Stalled, Severity: insight.Warning, Since: now.Add(-2 * time.Minute)}
				c.Findings = []insight.Finding{{ID: "f", Cause: insight.GroupCause, Title: "orders", Groups: []string{"orders"}, Opened: c.At, Diagnosis: stall}}
			}
		})
		get(t, h, root+"/findings/f", http.StatusOK).wantText(want)
	}
}

func TestARowShowsTheBoundThatTheHeadlineCounts(t *testing.T) {
	h := storedMinutes(t, 5, func(c *insight.Cluster, ago int) {
		value := atMost(5)
		if ago == 5 {
			value = cluster.Missing[time.Duration]("it has not committed yet")
		}
		atLimit := timedGroup("at-limit", "m", atMost(5), seconds(45))
		atLimit.Heartbeat.Worst, atLimit.Members[0].Heartbeat.Cycle = atMost(45), atMost(45)
		c.Groups = []insight.Group{atLimit, timedGroup("bounded", "m", value, seconds(45))}
	})
	const recent = "≤ 5 s (inferred) of 45 s recent worst"
	d := get(t, h, root+"/heartbeats", http.StatusOK)
	d.wantText("1 within the limit, 1 not measured")
	if got := strings.Count(textOf(d.root), recent); got != 1 {
		t.Errorf("%d rows show a present bound, want 1: %s", got, textOf(d.root))
	}
	get(t, h, root+"/heartbeats?group=bounded", http.StatusOK).wantText("bounded: within the limit", recent)
	get(t, h, root, http.StatusOK).wantText("1 within the limit, 1 not measured. bounded ≤ 5 s (inferred) of 45 s at-limit unknown")
}

func TestOtherTeamsEvictionsDoNotUseUpTheList(t *testing.T) {
	h := storedMinutes(t, 2, func(c *insight.Cluster, ago int) {
		c.Teams = attribution.Teams{{Name: "ops", Groups: []string{"quiet"}}}
		if ago == 2 {
			c.Groups = []insight.Group{killedGroup("quiet", c.At)}
			return
		}
		noisy := killedGroup("noisy", c.At)
		for i := range timermap.MaxEvictions {
			noisy.Departures = append(noisy.Departures, insight.Departure{Member: fmt.Sprint(i), At: c.At, Cause: insight.Crash})
		}
		c.Groups = []insight.Group{noisy}
	})
	get(t, h, root+"/heartbeats?team=ops", http.StatusOK).wantText("shop/old-pod Crash")
	if got := strings.Count(get(t, h, "/api/v1"+root+"/heartbeats/group?name=noisy", http.StatusOK).Body.String(), `"cause":"crash"`); got != timermap.MaxEvictions {
		t.Errorf("%d evictions of one group are listed, want %d", got, timermap.MaxEvictions)
	}
}

// BenchmarkTimerPages serves 30 days from a real store. One group in a hundred is near its limit.
func BenchmarkTimerPages(b *testing.B) {
	for _, n := range []int{500, 5000} {
		b.Run(fmt.Sprint("groups=", n), func(b *testing.B) {
			h := storedMonth(b, n)
			req, began, size := httptest.NewRequestWithContext(b.Context(), http.MethodGet, root+"/polls?range=30d", nil), testkit.CPUTime(b), 0
			b.ReportAllocs()
			for b.Loop() {
				w := httptest.NewRecorder()
				h.ServeHTTP(w, req)
				size = w.Body.Len()
			}
			b.ReportMetric(float64((testkit.CPUTime(b)-began).Milliseconds())/float64(b.N), "cpu-ms/op")
			b.ReportMetric(float64(size), "B/page")
		})
	}
}

func storedMonth(b *testing.B, groups int) http.Handler {
	db, c := openStore(b), &insight.Cluster{Name: "shop", Interval: 12 * time.Hour}
	for i := range groups {
		gap := float64(i%97) / 20
		if i%100 == 0 {
			gap = 250
		}
		c.Groups = append(c.Groups, timedGroup(fmt.Sprintf("group-%05d", i), "m", seconds(gap), seconds(300)))
	}
	for ago := 60; ago >= 0; ago-- {
		c.At = now.Add(time.Duration(-ago) * c.Interval)
		testkit.Must(b, db.Save(b.Context(), c, store.Checkpoint{}))
	}
	opts := options(c, nil)
	opts.Past = db
	return web.New(opts)
}
