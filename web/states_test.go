package web_test

import (
	"context"
	"errors"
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

func TestUnknownIsNeverZeroOrGreen(t *testing.T) {
	c := &insight.Cluster{
		Name: "shop", At: now, Interval: time.Second,
		Topics: []insight.Topic{{Topic: cluster.Topic{Name: "orders"}}},
		Groups: []insight.Group{{
			Name: "orders", Kind: cluster.KindClassic, Diagnosis: insight.Diagnosis{Verdict: insight.Unknown},
			Lag:        insight.Lag{Records: cluster.Missing[int64]("allow Describe on the group")},
			Members:    []insight.Member{{Name: "worker"}},
			Partitions: []insight.Partition{{TopicPartition: cluster.TopicPartition{Topic: "orders"}}},
		}},
		Producers: []cluster.Client{{ID: "writer"}},
	}
	unsized := insight.Traffic{Route: insight.Route{Group: "orders", Topic: "orders"}, Volume: insight.Volume{Unsized: 500}}
	h := newHandler(c, &fakePast{traffic: history.Traffic{Observed: time.Hour, Routes: []insight.Traffic{unsized}}})

	for _, path := range []string{"", "/groups", "/group?name=orders", "/heartbeats", "/polls", "/topics", "/topic?name=orders", "/batching", "/cost"} {
		main := find(get(t, h, root+path, http.StatusOK).root, "main")[0]
		figures := find(main, ".figure")
		if len(figures) == 0 {
			t.Errorf("%s has no figures", path)
		}
		for _, figure := range figures {
			const observed = "60 min"
			if text := textOf(figure); text != observed && (text != "unknown" || !strings.Contains(attr(figure, "class"), "is-unknown")) {
				t.Errorf("%s shows %q (%s) for something unknown", path, text, attr(figure, "title"))
			}
		}
		if len(find(main, ".good")) > 0 {
			t.Errorf("%s shows something unknown as good", path)
		}
	}
	get(t, h, root+"/group?name=orders", http.StatusOK).wantText("Unknown: allow Describe on the group", "no commit", "No data in this range")
}

func TestUpperBoundAtTheLimitIsNoAlarm(t *testing.T) {
	main := find(get(t, newHandler(shopCluster("orders")), root+"/heartbeats", http.StatusOK).root, "main")[0]
	for _, timer := range find(main, ".timer") {
		if len(find(timer, ".warning"))+len(find(timer, ".critical")) > 0 {
			t.Errorf("%q is shown as trouble", textOf(timer))
		}
	}
}

func TestBeforeTheFirstCollection(t *testing.T) {
	_, p := shopCluster("orders")
	c := &insight.Cluster{Name: "shop", Interval: time.Second}
	h := newHandler(c, p)
	get(t, h, "/healthz", http.StatusOK)
	get(t, h, "/readyz", http.StatusServiceUnavailable)
	get(t, h, root+"/groups", http.StatusOK).wantText("Waiting for the first collection", "No data yet")

	c.Outage = &insight.Outage{Since: now.Add(-time.Minute), Cause: "dial tcp: connection refused"}
	for _, path := range slices.DeleteFunc(pages("orders"), func(path string) bool { return strings.HasSuffix(path, "open1") }) {
		get(t, h, path, http.StatusOK).wantText("Rackpulse has not reached Kafka since 11:59:00 UTC", "connection refused")
	}
	get(t, h, root+"/triage", http.StatusOK).wantText("Open findings are not known yet", "orders polls slowly.")
	get(t, h, root+"/findings/ended1", http.StatusOK).wantText("It lasted 5 min")
}

func TestStaleDataSaysSo(t *testing.T) {
	for name, outage := range map[string]*insight.Outage{"silent": nil, "outage": {Since: now, Cause: "no broker answers"}} {
		t.Run(name, func(t *testing.T) {
			c, p := shopCluster("orders")
			if len(find(get(t, newHandler(c, p), root, http.StatusOK).root, ".stale")) > 0 {
				t.Error("fresh data is marked stale")
			}
			c.At, c.Outage = now.Add(-20*time.Minute), outage
			for _, path := range pages("orders") {
				d := get(t, newHandler(c, p), path, http.StatusOK)
				d.wantText("Every figure here is stale", "Stale: collected 20 min ago")
				if len(find(d.root, ".stale")) == 0 {
					t.Errorf("%s keeps its colours", path)
				}
			}
			get(t, newHandler(c, p), root+"/findings/open1/summary.md", http.StatusOK).wantText("Nothing newer is known.")
		})
	}
}

func TestPagesSurviveAStoreFailure(t *testing.T) {
	c, _ := shopCluster("orders")
	c.StoreFailure = "disk is full"
	h := newHandler(c, &fakePast{err: errors.New("database is locked")})

	get(t, h, root+"/groups", http.StatusOK).wantText("History is not being saved.", "disk is full")
	for _, path := range []string{"", "/triage", "/group?name=orders", "/findings/open1"} {
		d := get(t, h, root+path, http.StatusOK)
		d.wantText("orders polls slowly.", "History cannot be read.", "database is locked")
		d.wantNoText("No change was recorded")
		d.wantNoText("No finding ended")
	}
	for _, path := range []string{"/cost", "/timeline", "/findings/ended1", "/findings/ended1/summary.md"} {
		get(t, h, root+path, http.StatusServiceUnavailable).wantText("History cannot be read", "database is locked")
	}
}

// withoutFindings is a store that has not saved any finding yet.
type withoutFindings struct{ *fakePast }

func (withoutFindings) FindingSeries(context.Context, string, history.SeriesQuery) ([]history.Series, error) {
	return nil, history.ErrNotFound
}

func TestAFindingThatIsNotStoredYetShowsItsGroupsHistory(t *testing.T) {
	c, p := shopCluster("orders")
	o := options(c, p)
	o.Past = withoutFindings{p}
	get(t, web.New(o), root+"/findings/open1", http.StatusOK).wantNoText("History cannot be read")
	if q := p.seriesQuery; q.Subject != "orders" || !q.To.Equal(now) {
		t.Errorf("the page read %+v", q)
	}
}

func TestNotFound(t *testing.T) {
	h := newHandler(shopCluster("orders"))
	for path, phrase := range map[string]string{
		"/nowhere":                              "no such page",
		root + "/nowhere":                       "no such page",
		"/clusters/other":                       "no such cluster",
		"/clusters/other/findings/a/summary.md": "no such cluster",
		root + "/group?name=gone":               "no group gone",
		root + "/topic?name=":                   `no topic ""`,
		root + "/findings/gone":                 "no such finding",
		root + "/findings/gone/summary.md":      "no such finding",
	} {
		get(t, h, path, http.StatusNotFound).wantText(phrase)
	}
}

func TestErrorsNameTheBadParameter(t *testing.T) {
	h := newHandler(shopCluster("orders"))
	for path, phrase := range map[string]string{
		"?range=soon":                   `range is "soon", but must be one of 15m, 1h`,
		"/cost?from=yesterday":          "This must be a date and time",
		"/cost?to=2026-03-09T10:00:00Z": "This must be a date and time",
		"/cost?from=2026-03-09T11:00:00Z&to=2026-03-09T10:00:00Z": "before the end of the range",
		"/groups?page=0":                        `page is "0"`,
		"/timeline?page=99999999999999999999":   "a whole number from 1 to 1000000",
		"/groups?sort=size":                     "one of group, verdict, lag",
		"/groups?verdict=sad":                   `verdict is "sad"`,
		"/groups?coordinator=x":                 "a broker id",
		"/groups?q=" + strings.Repeat("x", 501): "at most 500 bytes",
		"/group":                                "name is",
		"/group?name=orders&members-sort=x":     `members-sort is "x"`,
		"/group?name=orders&changes-page=x":     `changes-page is "x"`,
		"/triage?ended-page=x":                  `ended-page is "x"`,
		"/cost?savings-page=x":                  `savings-page is "x"`,
		"/alerts?resolved-sort=x":               `resolved-sort is "x"`,
		"/brokers?sort=x&csv=list":              `sort is "x"`,
		"/findings/open1?group=steady":          "a group that the finding affects",
	} {
		get(t, h, root+path, http.StatusBadRequest).wantText(phrase)
	}
}
