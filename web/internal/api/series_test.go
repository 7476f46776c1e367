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

func (b *backend) Series(_ context.Context, q history.SeriesQuery) ([]history.Series, error) {
	b.seriesQuery = q
	return stored, b.err
}

func (b *backend) FindingSeries(_ context.Context, _ string, q history.SeriesQuery) ([]history.Series, error) {
	b.seriesQuery = q
	return stored, b.err
}

func TestSeries(t *testing.T) {
	b := newBackend()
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
		b.get(t, "/clusters/prod"+path).want(`
			total 2
			series.0 {"key":null,"metric":"lag","points":[{"at":"2026-03-01T12:00:00Z","max":4,"mean":2,"min":1,"span_seconds":60}]}
			series.1 {"key":"b-1","metric":"member_poll_gap_seconds","points":[]}`)
		want.Cluster, want.Page = "prod", history.Page{Limit: 100}
		if diff := cmp.Diff(want, b.seriesQuery); diff != "" {
			t.Errorf("%s (-want +got):\n%s", path, diff)
		}
	}
	b.get(t, "/clusters/prod/findings/ended-1/series").want("group null\nseries []")
}

func TestFiltersAndDetails(t *testing.T) {
	b := newBackend()
	b.clusters[0].Topics[1].Config = cluster.Some(cluster.TopicConfig{Retention: time.Hour, MinInSync: 2})
	b.clusters[0].Groups[1].Departures = []insight.Departure{{Member: "h-1", At: now.Add(time.Second)}}

	b.get(t, "/clusters/prod/groups?verdict=unknown").want("total 1\ngroups.0.name \"hidden\"")
	b.get(t, "/clusters/prod/groups?coordinator=0").want("total 1\ngroups.0.name \"billing\"")
	b.get(t, "/clusters/prod/departures").want("total 2\ndepartures.0.group \"hidden\"\ndepartures.1.cause \"crash\"")
	b.get(t, "/clusters/prod/findings?search=SLOWLY").want("total 1")
	b.get(t, "/clusters/prod/findings?search=quickly").want("total 0")
	b.get(t, "/clusters/prod/topic?name=quiet").want("config null")
	b.get(t, "/clusters/prod/topic?name=orders").want(
		`config {"compacted":false,"max_message_bytes":null,"min_in_sync":2,"retention_bytes":null,"retention_seconds":3600,"tiered":false}`)
	b.get(t, "/clusters/prod/events?search=left")
	if b.eventQuery.Search != "left" {
		t.Errorf("the store was asked for %+v", b.eventQuery)
	}
}

func TestBadSelectionsNameTheCause(t *testing.T) {
	for path, want := range map[string]string{
		"/series?group=a&topic=b":                          "not both",
		"/series?metric=partition_lag":                     `a cluster's metric is "partition_lag", but must be one of lag, `,
		"/series?points=5001":                              `points is "5001", but must be a whole number from 1 to 5000`,
		"/series?group=a&metric=partition_lag&points=1001": "from 1 to 1000",
		"/findings/open-1/series?group=hidden":             "one that the finding affects",
		"/groups?verdict=bad":                              `verdict is "bad", but must be one of`,
		"/feeds?kind=&kind=bad":                            `kind is "bad", but must be one of`,
		"/events?kind=rebalance&kind=rebalance":            "only once",
		"/groups?coordinator=one":                          `coordinator is "one", but must be a whole number`,
		"/topic":                                           "name the topic",
	} {
		if got := newBackend().call(t, http.MethodGet, "/clusters/prod"+path, http.StatusBadRequest).at("error").(string); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}
