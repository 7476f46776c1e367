package web_test

import (
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/testkit"
	"github.com/rackpulse/rackpulse/store"
	"github.com/rackpulse/rackpulse/web"
)

// handlerWithPast serves a real store of this morning, with a cycle each minute:
//
//	10:00 to 10:20  orders and deleted are healthy, with a lag of 7
//	10:20 to 10:30  orders has no members, and its lag grows by 100 a minute; from 10:28 that is a lower bound
//	10:30 to 10:40  both are healthy
//	10:40 to 10:50  Rackpulse is not running
//	10:50 to 11:00  orders is healthy, and the other group is gone
//
// Now orders is healthy, with a lag of 987,654 and a new member.
func handlerWithPast(t *testing.T) http.Handler {
	db, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "past.db"), store.Retention{})
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, db.Close()) })

	start := now.Add(-2 * time.Hour)
	noMembers := insight.Diagnosis{Verdict: insight.NoMembers, Severity: insight.Critical, Since: start.Add(20 * time.Minute), Summary: "No consumer is running."}
	finding := insight.Finding{ID: "empty", Cause: insight.GroupCause, Title: "orders", Groups: []string{"orders"}, Diagnosis: noMembers}
	for minute := range 60 {
		c := &insight.Cluster{Name: "shop", At: start.Add(time.Duration(minute) * time.Minute), Interval: time.Minute}
		orders := healthyGroup("orders", 7)
		orders.Members[0].Poll.Cycle, orders.Members[0].Poll.Limit = seconds(4), seconds(120) // the limit is 300 s now
		orders.Poll = orders.Members[0].Poll
		switch {
		case minute >= 20 && minute < 30:
			orders = healthyGroup("orders", int64(100*(minute-19)))
			orders.Diagnosis, orders.Members, orders.MemberCount = noMembers, nil, cluster.Some(0)
			c.Findings = []insight.Finding{finding}
			if minute >= 28 {
				orders.Records.Bound, orders.Behind = cluster.AtLeast, cluster.Infer(35*time.Minute, cluster.AtLeast, "")
			}
		case minute >= 40 && minute < 50:
			continue
		}
		if minute < 40 {
			c.Groups = append(c.Groups, healthyGroup("deleted", 7))
		}
		c.Groups = append(c.Groups, orders)
		testkit.Must(t, db.Save(t.Context(), c, store.Checkpoint{}))
	}

	present := smallCluster("shop")
	present.Interval, present.Groups = time.Minute, []insight.Group{healthyGroup("orders", 987654)}
	present.Teams = attribution.Teams{{Name: "sales", Groups: []string{"orders"}}, {Name: "ads"}}
	present.Groups[0].Service = attribution.Service{Name: "till"}
	present.Groups[0].Members[0].Name, present.Groups[0].Members[0].Since = "newcomer", now
	opts := options(present, nil)
	opts.Past = db
	return web.New(opts)
}

func between(from, to string) string {
	return "from=2026-03-09T" + from + "Z&to=2026-03-09T" + to + "Z"
}

func TestAPastRangeShowsItsOwnVerdictAndFigures(t *testing.T) {
	h := handlerWithPast(t)
	const group = "/group?name=orders&"
	outage, calm, gap, nothing := between("10:10:00", "10:35:00"), between("10:02:00", "10:15:00"), between("10:32:00", "10:55:00"), between("08:00:00", "09:00:00")
	for _, c := range []struct {
		path, status, answer string
		more                 []string
	}{
		{group + outage, "critical", "orders: No members, 9 Mar 10:20 to 10:30 UTC", []string{
			"at the end, 10:35:00 UTC: healthy", "Highest lag ≥ 1,000", "Furthest behind ≥ 35 min", "Fewest members 0", "At 2026-03-09 10:35:00 UTC Records behind 7", "No consumer is running.", "worker@10.0.0.1",
		}},
		{group + between("10:25:10", "10:25:20"), "critical", "orders: No members, 9 Mar 10:25:10 to 10:25:20 UTC", []string{"Records behind 600"}},
		{group + between("10:25:00", "10:28:30"), "critical", "orders: No members", []string{"Records behind ≥ 900", "Time behind ≥ 35 min"}},
		{group + between("10:30:10", "10:35:00"), "good", "orders: Healthy", []string{"Highest lag 7"}},
		{group + calm + "&tz=Asia/Tokyo", "good", "orders: Healthy, 9 Mar 19:02 to 19:15 JST", []string{"Highest lag 7", "Longest poll gap 4 s Measured: against a limit of 120 s"}},
		{group + gap, "unknown", "orders: Healthy while observed, 9 Mar 10:32 to 10:55 UTC", []string{"No verdict is stored for 10 min"}},
		{group + between("10:32:00", "10:45:00"), "unknown", "orders: Healthy while observed", []string{"Records behind unknown"}},
		{group + nothing, "unknown", "orders: Unknown, 9 Mar 08:00 to 09:00 UTC", []string{"Highest lag unknown"}},
		{"/group?name=deleted&" + calm, "good", "deleted: Healthy", []string{"no longer lists this group"}},
		{"/group?name=deleted&range=15m", "good", "deleted: Healthy, 9 Mar 10:24 to 10:39 UTC", []string{"last seen at 2026-03-09 10:39"}},
		{"?" + outage, "critical", "1 group needed attention from 9 Mar 10:10 to 10:35 UTC", []string{"No members ≥ 1,000"}},
		{"?" + calm, "good", "No group needed attention from", []string{"4 s of 120 s"}},
		{"?" + gap, "unknown", "No group was seen to need attention", nil},
		{"?" + nothing, "unknown", "No verdict is stored from", nil},
		{"?team=sales&" + outage, "critical", "sales: 1 group needed attention", nil},
		{"?team=ads&" + outage, "unknown", "ads: No verdict is stored", nil},
		{"/service?name=till&" + outage, "critical", "till: 1 group needed attention", []string{"No consumer is running."}},
	} {
		d := get(t, h, root+c.path, http.StatusOK)
		answer := find(d.root, "h1")[0]
		if !strings.HasPrefix(textOf(answer), c.answer) || len(find(answer, "."+c.status)) == 0 {
			t.Errorf("%s says %q (%s), want %q (%s)", c.path, textOf(answer), attr(find(answer, "svg")[0], "class"), c.answer, c.status)
		}
		d.wantText(append(c.more, "This page shows the past.")...)
		for _, ofThePresent := range []string{"987,654", "keeping up", "newcomer", "Collected"} {
			d.wantNoText(ofThePresent)
		}
	}
	get(t, h, root+"/group?name=never&"+calm, http.StatusNotFound)
	get(t, h, root+group+between("11:00:00", "13:00:00"), http.StatusOK).wantText("987,654")
}

func TestADeletedServiceIsFoundByItsStoredTraffic(t *testing.T) {
	c, p := shopCluster("orders")
	p.traffic.Routes[0].Group, p.traffic.Routes[0].Service = "deleted", attribution.Service{Namespace: "payments", Name: "refunds"}
	h, past := newHandler(c, p), "&"+between("10:00:00", "11:00:00")
	get(t, h, root+"/service?name=payments/refunds"+past, http.StatusOK).wantText("refunds: ", "cost $146 a month")
	for _, query := range []string{"payments/refunds", "payments/never" + past, past} {
		get(t, h, root+"/service?name="+query, http.StatusNotFound)
	}
}

func TestThePresentIsLabelledUnderAPastRange(t *testing.T) {
	h := newHandler(shopCluster("orders"))
	for path, label := range map[string]string{
		"/groups?":            "This page shows the present.",
		"/topic?name=orders&": "Everything else shows the present.",
	} {
		get(t, h, root+path+between("10:00:00", "11:00:00"), http.StatusOK).wantText(label)
		get(t, h, root+path+"range=6h", http.StatusOK).wantNoText(label)
	}
}

func TestChartsFitAShortHistory(t *testing.T) {
	c, p := shopCluster("orders")
	p.series[0].Points = []history.Point{{At: now.Add(-3 * time.Minute), Span: 3 * time.Minute}}
	for path, want := range map[string]time.Duration{
		"": 3 * time.Minute, "/group?name=orders&range=7d": 3 * time.Minute, "/cost": time.Hour, "?from=2026-03-09T10:00:00Z": 2 * time.Hour,
	} {
		track := find(get(t, newHandler(c, p), root+path, http.StatusOK).root, ".track")[0]
		if got := attr(track, "data-from"); got != strconv.FormatInt(now.Add(-want).UnixMilli(), 10) {
			t.Errorf("%s is charted as %q, want the last %v", path, attr(track, "aria-label"), want)
		}
	}
	get(t, newHandler(c, p), root, http.StatusOK).wantText("There is no data before 11:57:00 UTC")
}

func TestANewInstallShowsTheStepThatWouldAddMost(t *testing.T) {
	c, p := smallCluster("shop"), &fakePast{}
	want := func(titles ...string) {
		t.Helper()
		var got []string
		for _, card := range find(get(t, newHandler(c, p), root, http.StatusOK).root, ".next-step") {
			for _, title := range find(card, "h2") {
				got = append(got, textOf(title))
			}
		}
		if !slices.Equal(got, titles) {
			t.Errorf("the steps are %q, want %q", got, titles)
		}
	}
	want("Next step: Add client metrics", "Connect Kubernetes")
	c.Zones = []string{"a", "b"} // so a member's zone, and a price, now matter
	want("Next step: Connect Kubernetes", "Add client metrics", "Choose a price")
	c.Sources = []cluster.SourceStatus{{Source: cluster.SourceKubernetes, State: cluster.SourceOK}}
	c.Groups[0].Members[0].Metrics = "a scrape target"
	want("Next step: Choose a price")
	p.series = []history.Series{{Metric: history.ClusterLag, Points: []history.Point{{At: now.Add(-8 * 24 * time.Hour)}}}}
	want()
}
