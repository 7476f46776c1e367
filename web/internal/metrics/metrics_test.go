package metrics

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"pgregory.net/rapid"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

type present []*insight.Cluster

func (p present) Clusters() []*insight.Cluster { return p }

func scrape(clusters ...*insight.Cluster) string { return scrapeWith("", clusters...) }

func scrapeWith(query string, clusters ...*insight.Cluster) string {
	w := httptest.NewRecorder()
	Handler(present(clusters), "v1", "https://ops.example/kafka").ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/metrics?"+query, nil))
	return w.Body.String()
}

func wantSeries(t *testing.T, text, prefix, want string) {
	t.Helper()
	got := "\n"
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, prefix) {
			got += line
		}
	}
	if diff := cmp.Diff(slices.Sorted(strings.Lines(want)), slices.Sorted(strings.Lines(got))); diff != "" {
		t.Errorf("series (-want +got):\n%s", diff)
	}
}

func collected() *insight.Cluster {
	return &insight.Cluster{
		Name: "prod", At: time.Now(), Interval: 10 * time.Second, Took: 250 * time.Millisecond, Requests: 20, BytesRead: 4096,
		Sources:  []cluster.SourceStatus{{Source: cluster.SourceGroups, State: cluster.SourceOK}},
		Findings: []insight.Finding{{Diagnosis: insight.Diagnosis{Severity: insight.Warning}}},
		Groups: []insight.Group{
			{
				Name:        "billing",
				Team:        "Pay",
				Diagnosis:   insight.Diagnosis{Verdict: insight.SlowPoll, Severity: insight.Warning},
				MemberCount: cluster.Some(2),
				Lag: insight.Lag{
					Records: cluster.Measure[int64](1200, ""),
					Expired: cluster.Measure[int64](0, ""),
					Behind:  cluster.Infer(90*time.Second, cluster.AtLeast, ""),
				},
				Poll:      insight.Timer{Worst: cluster.Measure(281*time.Second, ""), Limit: cluster.Infer(300*time.Second, cluster.Exact, "")},
				Heartbeat: insight.Timer{Worst: cluster.Infer(44*time.Second, cluster.AtMost, ""), Limit: cluster.Measure(45*time.Second, "")},
			},
			{Name: "hidden", Diagnosis: insight.Diagnosis{Verdict: insight.Unknown}},
		},
	}
}

func TestOnlyKnownFiguresHaveSeries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := collected()
		c.Topics = []insight.Topic{{
			Topic: cluster.Topic{Name: "orders", Partitions: make([]cluster.Partition, 3)}, Team: "Shop", UnderReplicated: 2,
			Batching: insight.Batching{RecordsPerBatch: cluster.Measure(12.5, "")},
		}}
		account := insight.Account{Kind: insight.Fetch, Group: "billing", Team: "Pay", Evidence: cluster.Inferred, Currency: "EUR"}
		c.Spent = []insight.Spend{{Account: account, Bytes: 300, CrossZone: 200, Cost: 0.5}}
		wantSeries(t, scrape(c, &insight.Cluster{Name: "new"}), "rackpulse_", `
rackpulse_build_info{version="v1"} 1
rackpulse_cluster_info{cluster="new",url="https://ops.example/kafka/clusters/new"} 1
rackpulse_cluster_info{cluster="prod",url="https://ops.example/kafka/clusters/prod"} 1
rackpulse_cluster_up{cluster="new"} 0
rackpulse_cluster_up{cluster="prod"} 1
rackpulse_collection_duration_seconds{cluster="prod"} 0.25
rackpulse_collection_read_bytes{cluster="prod"} 4096
rackpulse_collection_requests{cluster="prod"} 20
rackpulse_collection_timestamp_seconds{cluster="prod"} 946684800
rackpulse_cross_zone_bytes_total{cluster="prod",evidence="inferred",group="billing",kind="fetch",team="Pay"} 200
rackpulse_cross_zone_cost_total{cluster="prod",currency="EUR",evidence="inferred",group="billing",kind="fetch",team="Pay"} 0.5
rackpulse_group_behind_seconds{cluster="prod",bound="at-least",evidence="inferred",group="billing"} 90
rackpulse_group_expired_records{cluster="prod",bound="exact",evidence="measured",group="billing"} 0
rackpulse_group_heartbeat_age_limit_seconds{cluster="prod",bound="exact",evidence="measured",group="billing"} 45
rackpulse_group_heartbeat_age_seconds{cluster="prod",bound="at-most",evidence="inferred",group="billing"} 44
rackpulse_group_info{cluster="prod",group="billing",team="Pay"} 1
rackpulse_group_info{cluster="prod",group="hidden",team="unattributed"} 1
rackpulse_group_lag_records{cluster="prod",bound="exact",evidence="measured",group="billing"} 1200
rackpulse_group_members{cluster="prod",group="billing"} 2
rackpulse_group_poll_gap_limit_seconds{cluster="prod",bound="exact",evidence="inferred",group="billing"} 300
rackpulse_group_poll_gap_seconds{cluster="prod",bound="exact",evidence="measured",group="billing"} 281
rackpulse_group_verdict{cluster="prod",group="billing",severity="warning",verdict="slow-poll"} 1
rackpulse_group_verdict{cluster="prod",group="hidden",severity="none",verdict="unknown"} 1
rackpulse_groups_over_series_limit{cluster="prod"} 0
rackpulse_inactive_groups{cluster="prod"} 0
rackpulse_open_findings{cluster="prod",severity="critical"} 0
rackpulse_open_findings{cluster="prod",severity="warning"} 1
rackpulse_source_state{cluster="prod",source="groups",state="ok"} 1
rackpulse_store_up{cluster="prod"} 1
rackpulse_topic_batch_records{cluster="prod",bound="exact",evidence="measured",topic="orders"} 12.5
rackpulse_topic_info{cluster="prod",team="Shop",topic="orders"} 1
rackpulse_topic_offline_partitions{cluster="prod",topic="orders"} 0
rackpulse_topic_under_replicated_partitions{cluster="prod",topic="orders"} 2
rackpulse_topics_over_series_limit{cluster="prod"} 0
rackpulse_traffic_bytes_total{cluster="prod",evidence="inferred",group="billing",kind="fetch",team="Pay"} 300
`)
	})
}

func TestStaleFiguresHaveNoSeries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := collected()
		c.StoreFailure = "the disk is full"
		time.Sleep(time.Minute)
		wantSeries(t, scrape(c), "rackpulse_", `
rackpulse_build_info{version="v1"} 1
rackpulse_cluster_info{cluster="prod",url="https://ops.example/kafka/clusters/prod"} 1
rackpulse_cluster_up{cluster="prod"} 0
rackpulse_collection_duration_seconds{cluster="prod"} 0.25
rackpulse_collection_read_bytes{cluster="prod"} 4096
rackpulse_collection_requests{cluster="prod"} 20
rackpulse_collection_timestamp_seconds{cluster="prod"} 946684800
rackpulse_store_up{cluster="prod"} 0
`)
	})
}

func TestHostileNamesAreEscapedAndStayDistinct(t *testing.T) {
	want := map[string]string{
		"a\xff":     "a\ufffdff",
		"a\xfe":     "a\ufffdfe",
		"a\ufffdff": "a\ufffdef\ufffdbf\ufffdbdff",
	}
	for _, name := range []string{"", `a"b`, `a\xff`, "a\"} 1\nrackpulse_cluster_up 1", "<b>", "注文"} {
		want[name] = name
	}
	c := &insight.Cluster{Name: "prod", At: time.Now(), Interval: time.Hour}
	var names []string
	for name := range want {
		c.Groups = append(c.Groups, insight.Group{Name: name, MemberCount: cluster.Some(len(names))})
		names = append(names, name)
	}

	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(scrape(c)))
	if err != nil {
		t.Fatal(err)
	}
	for _, family := range []string{"rackpulse_group_members", "kafka_consumergroup_members"} {
		got := map[string]string{}
		for _, m := range families[family].GetMetric() {
			got[names[int(m.GetGauge().GetValue())]] = m.GetLabel()[1].GetValue()
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("labels of %s (-want +got):\n%s", family, diff)
		}
	}
}

func TestLabelEscapingIsReversible(t *testing.T) {
	piece := rapid.SampledFrom([]string{"\xff", "\xef", "\xbf", "\xbd", "\ufffd", "ff", "é", "a"})
	rapid.Check(t, func(t *rapid.T) {
		name := strings.Join(rapid.SliceOf(piece).Draw(t, "pieces"), "")
		parts := strings.Split(label(name), "\ufffd")
		decoded := parts[0]
		for _, part := range parts[1:] {
			var b []byte
			if _, err := fmt.Sscanf(part[:2], "%x", &b); err != nil {
				t.Fatal(err)
			}
			decoded += string(b) + part[2:]
		}
		if decoded != name || !utf8.ValidString(label(name)) {
			t.Fatalf("label(%q) = %q", name, label(name))
		}
	})
}
