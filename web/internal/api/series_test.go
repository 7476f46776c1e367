package api_test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
)

var stored = []history.Series{
	{Metric: history.GroupLag, Points: []history.Point{{At: now, Span: time.Minute, Min: 1, Mean: 2, Max: 4}}},
	{Metric: history.MemberPollGap, Key: "b-1"},
}

func (w *world) Series(_ context.Context, q history.SeriesQuery) ([]history.Series, error) {
	w.seriesQuery = q
	return stored, w.err
}

func (w *world) FindingSeries(_ context.Context, cluster, _, group string, maxPoints int, _ ...history.Metric) ([]history.Series, error) {
	w.seriesQuery = history.SeriesQuery{Cluster: cluster, Subject: group, MaxPoints: maxPoints}
	return stored, w.err
}

func TestSeries(t *testing.T) {
	w := newWorld()
	day := history.Range{From: now.Add(-24 * time.Hour), To: now}
	for path, want := range map[string]history.SeriesQuery{
		"/series": {Range: day, MaxPoints: 360, Metrics: []history.Metric{history.ClusterLag, history.ClusterGroupsInTrouble, history.ClusterProduceRate}},
		"/series?group=a%2Fb&metric=lag&metric=member_poll_gap_seconds&points=9": {
			Subject: "a/b", Range: day, MaxPoints: 9, Metrics: []history.Metric{history.GroupLag, history.MemberPollGap},
		},
		"/series?topic=orders&metric=produced_records_per_second": {
			Subject: "orders", Range: day, MaxPoints: 360, Metrics: []history.Metric{history.TopicProduceRate},
		},
		"/findings/open-1/series?points=5000": {Subject: "billing", MaxPoints: 5000},
	} {
		w.get(t, "/clusters/prod"+path).want(`
			total 2
			series.0 {"key":null,"metric":"lag","points":[{"at":"2026-03-01T12:00:00Z","max":4,"mean":2,"min":1,"span_seconds":60}]}
			series.1 {"key":"b-1","metric":"member_poll_gap_seconds","points":[]}`)
		want.Cluster = "prod"
		if diff := cmp.Diff(want, w.seriesQuery); diff != "" {
			t.Errorf("%s (-want +got):\n%s", path, diff)
		}
	}
	w.get(t, "/clusters/prod/findings/ended-1/series").want("group null\nseries []")
}

func TestWhatPagesFilterAndList(t *testing.T) {
	w := newWorld()
	w.clusters[0].Topics[1].Config = cluster.Some(cluster.TopicConfig{Retention: time.Hour, MinInSync: 2})
	w.clusters[0].Groups[1].Departures = []insight.Departure{{Member: "h-1", At: now.Add(time.Second)}}

	w.get(t, "/clusters/prod/groups?verdict=unknown").want("total 1\ngroups.0.name \"hidden\"")
	w.get(t, "/clusters/prod/groups?coordinator=0").want("total 1\ngroups.0.name \"billing\"")
	w.get(t, "/clusters/prod/departures").want("total 2\ndepartures.0.group \"hidden\"\ndepartures.1.cause \"crash\"")
	w.get(t, "/clusters/prod/findings?search=SLOWLY").want("total 1")
	w.get(t, "/clusters/prod/findings?search=quickly").want("total 0")
	w.get(t, "/clusters/prod/topic?name=quiet").want("config null")
	w.get(t, "/clusters/prod/topic?name=orders").want(
		`config {"compacted":false,"max_message_bytes":null,"min_in_sync":2,"retention_bytes":null,"retention_seconds":3600}`)
	if w.get(t, "/clusters/prod/events?search=left"); w.eventQuery.Search != "left" {
		t.Errorf("the store was asked for %+v", w.eventQuery)
	}
}

func TestBadSelectionsNameTheCause(t *testing.T) {
	for path, want := range map[string]string{
		"/series?group=a&topic=b":                          "not both",
		"/series?metric=partition_lag":                     "a cluster's metric must be one of lag, ",
		"/series?points=5001":                              "points must be a whole number from 1 to 5000",
		"/series?group=a&metric=partition_lag&points=1001": "from 1 to 1000",
		"/findings/open-1/series?group=hidden":             "one that the finding affects",
		"/groups?verdict=bad":                              "verdict must be one of",
		"/groups?coordinator=one":                          "coordinator must be a whole number",
		"/topic":                                           "name the topic",
	} {
		if got := newWorld().call(t, http.MethodGet, "/clusters/prod"+path, http.StatusBadRequest).at("error").(string); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}
