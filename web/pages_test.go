package web_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web"
)

func TestEachPageAnswersItsQuestion(t *testing.T) {
	h := newHandler(shopCluster("orders"))
	for path, phrases := range map[string][]string{
		"":                   {"1 of 2 groups needs attention", "281 s of 300 s", "$146 a month", "1 slow group", "1 topic to tune", "Collected 2 s ago"},
		"/triage":            {"1 finding is open", "orders polls slowly.", "Began 10 min ago", "Lasted 5 min"},
		"/findings/open1":    {"Slow poll: orders", "It has lasted 9 min", "Partition orders-0", "client.rack=orders", "orders left."},
		"/findings/ended1":   {"(ended)", "It lasted 5 min", "2 groups with one cause"},
		"/group?name=orders": {"orders polls slowly.", "orders-0 holds 100% of the backlog", "Broker 1", "Poll gap by member", "Crash"},
		"/heartbeats":        {"No late heartbeat is seen", "1 within the limit, 1 not measured"},
		"/polls":             {"1 of 2 active groups has a member that polls too slowly"},
		"/timeline":          {"1 change recorded", "Held up by orders"},
		"/coordinators":      {"No coordinator appears to be at fault"},
		"/topics":            {"Every partition has a leader"},
		"/topic?name=orders": {"Broker 1 leads", "40 sampled headers"},
		"/brokers":           {"1 broker is up in 1 zone"},
		// 100 GiB at 2 cents in 10 hours, and 73 times that in a month of 730.
		"/cost":     {"cost $146 a month", "10 h observed, which cost $2.00", "The price is assumed", "Inferred 100%"},
		"/batching": {"1 of 1 sampled topic is batched wastefully"},
		"/sources":  {"1 of 1 source is failing", "Allow Read on __consumer_offsets.", "Unmatched clients"},
	} {
		get(t, h, root+path, http.StatusOK).wantText(phrases...)
	}
}

func TestHomeGoesToTheOnlyCluster(t *testing.T) {
	opts := options(shopCluster("orders"))
	if to := get(t, web.New(opts), "/", http.StatusFound).Header().Get("Location"); to != root {
		t.Errorf("/ leads to %s", to)
	}

	lost := &insight.Cluster{Name: "lost", Outage: &insight.Outage{Since: now, Cause: "connection refused"}}
	opts.Present = append(fakePresent{lost}, opts.Present.Clusters()...)
	d := get(t, web.New(opts), "/", http.StatusOK)
	d.wantText("2 of 2 clusters need attention", "connection refused")
	if to := d.link("shop"); to != root {
		t.Errorf("the list leads to %s", to)
	}
}

func TestTroubledGroupsThatShareACoordinator(t *testing.T) {
	c, p := shopCluster("orders")
	c.Brokers = append(c.Brokers, insight.Broker{Broker: cluster.Broker{ID: 2}, Groups: 9})
	c.Brokers[0].GroupsInTrouble = 2
	d := get(t, newHandler(c, p), root+"/coordinators", http.StatusOK)
	d.wantText("All 2 groups in trouble share broker 1")
	get(t, newHandler(c, p), d.link("Broker 2"), http.StatusOK).wantText("Groups that broker 2 coordinates", "No groups.")

	c.Brokers[1].GroupsInTrouble = 1
	get(t, newHandler(c, p), root+"/coordinators", http.StatusOK).wantText("do not share a coordinator")
}

func TestTimeRangeLivesInTheURL(t *testing.T) {
	c, p := shopCluster("orders")
	h := newHandler(c, p)
	asked := func(want history.Range) {
		t.Helper()
		if got := p.seriesQuery.Range; !got.From.Equal(want.From) || !got.To.Equal(want.To) {
			t.Errorf("asked for %v, want %v", got, want)
		}
	}
	get(t, h, root+"/group?name=orders", http.StatusOK)
	asked(history.Range{From: now.Add(-time.Hour), To: now})

	get(t, h, get(t, h, root+"/groups?range=6h", http.StatusOK).link("orders"), http.StatusOK)
	asked(history.Range{From: now.Add(-6 * time.Hour), To: now})

	zoomed := get(t, h, root+"/topics?from=2026-03-09T10:00:00Z&to=2026-03-09T12:30:00+02:00", http.StatusOK)
	get(t, h, zoomed.link("orders"), http.StatusOK).wantText("9 Mar 10:00 to 10:30 UTC")
	asked(history.Range{From: now.Add(-2 * time.Hour), To: now.Add(-90 * time.Minute)})
}

func TestFindingListsTheEventsBeforeIt(t *testing.T) {
	c, p := shopCluster("orders")
	d := get(t, newHandler(c, p), root+"/findings/open1/summary.md", http.StatusOK)
	if q := p.eventQuery; !q.From.Equal(now.Add(-40*time.Minute)) || q.Group != "orders" || !slices.Equal(q.Topics, []string{"orders"}) {
		t.Errorf("asked for %+v", q)
	}
	if kind := d.Header().Get("Content-Type"); !strings.HasPrefix(kind, "text/plain") {
		t.Errorf("the summary is served as %s", kind)
	}
	copied := attr(find(find(get(t, newHandler(c, p), root+"/findings/open1", http.StatusOK).root, ".actions")[0], ".primary")[0], "data-copy")
	if copied != d.Body.String() || !strings.Contains(copied, "<http://example.com/clusters/shop/findings/open1>") {
		t.Errorf("the page copies\n%s\nbut the text is\n%s", copied, d.Body)
	}
}

func TestEndedFindingLinksToOpenOnesOnItsGroups(t *testing.T) {
	c, p := shopCluster("orders")
	d := get(t, newHandler(c, p), root+"/findings/ended1", http.StatusOK)
	d.wantNoText("is over")
	if links := find(find(d.root, ".follow-ups")[0], "a"); len(links) != 1 || attr(links[0], "href") != root+"/findings/open1" {
		t.Errorf("it has %d links, and not one to the open finding", len(links))
	}

	p.findings[0].Since, p.findings[0].End = now.Add(-25*time.Hour), now.Add(-24*time.Hour)
	get(t, newHandler(c, p), root+"/findings/ended1", http.StatusOK).wantText("is over")

	c, p = shopCluster("orders")
	c.Findings[0].Groups = []string{"another"}
	d = get(t, newHandler(c, p), root+"/findings/ended1", http.StatusOK)
	d.wantText("is over")
	d.wantNoText("the problem continues")
}

func TestEveryDemoPageSaysSo(t *testing.T) {
	opts := options(shopCluster("orders"))
	get(t, web.New(opts), root, http.StatusOK).wantNoText("demo")
	opts.Demo = true
	for _, path := range pages("orders") {
		get(t, web.New(opts), path, http.StatusOK).wantText("This is the demo.", "History before start-up is simulated.")
	}
	get(t, web.New(opts), "/nowhere", http.StatusNotFound).wantText("This is the demo.")
	get(t, web.New(opts), root+"/findings/open1/summary.md", http.StatusOK).wantText("Rackpulse demo")
}

func TestOtherRoutesAreMounted(t *testing.T) {
	h := newHandler(shopCluster("orders"))
	get(t, h, "/api/v1/clusters", http.StatusOK).wantText(`"name":"shop"`)
	get(t, h, "/metrics", http.StatusOK).wantText("rackpulse_")
	get(t, h, "/readyz", http.StatusOK)

	d := get(t, h, root, http.StatusOK)
	for _, n := range append(find(d.root, "link"), find(d.root, "script")...) {
		file := get(t, h, attr(n, "href")+attr(n, "src"), http.StatusOK)
		if file.Body.Len() == 0 || !strings.Contains(file.Header().Get("Cache-Control"), "immutable") {
			t.Errorf("%s has %d bytes and the headers %v", file.path, file.Body.Len(), file.Header())
		}
	}
}

func TestCostTrendIsARateOverTheObservedTime(t *testing.T) {
	c, p := shopCluster("orders")
	p.traffic.Buckets = []history.TrafficBucket{
		{Start: now.Add(-2 * time.Hour), Length: time.Hour, Observed: time.Hour, Volume: insight.Volume{Bytes: 50 << 30, CrossZone: 50 << 30}},
		{Start: now.Add(-time.Hour), Length: time.Hour, Observed: 30 * time.Minute, Volume: insight.Volume{Bytes: 100 << 30, CrossZone: 100 << 30}},
	}
	// $2 in the last half hour, and $3 in the day's hour and a half.
	get(t, newHandler(c, p), root+"/cost", http.StatusOK).wantText("A day $96.00")
	get(t, newHandler(c, p), root+"/cost?range=7d", http.StatusOK).wantText("A day $48.00")
}

func TestCostWithAnUnknownZoneIsAnExpectedValue(t *testing.T) {
	c, p := shopCluster("orders")
	route := &p.traffic.Routes[0]
	route.ToZone, route.Evidence, route.CrossZoneLow, route.CrossZoneHigh = "", cluster.Unknown, 0, route.Bytes
	get(t, newHandler(c, p), root+"/cost", http.StatusOK).wantText("about $146 a month", "$0 to $3.00", "≈ $2.00 (unknown)", "Unknown zone", "Unknown 100%")
}
