//go:build lab

package lab_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/rackpulse/rackpulse/lab/internal/product"
	"github.com/rackpulse/rackpulse/lab/internal/prometheus"
)

const prometheusDir = "../deploy/prometheus/"

// TestPrometheusAgreesWithKafka scrapes Rackpulse with the example Prometheus
// config, and runs the queries of a kafka_exporter dashboard. Rackpulse watches the
// lab under two cluster names.
func TestPrometheusAgreesWithKafka(t *testing.T) {
	t.Parallel()
	ctx := testContext(t)
	topic := newTopic(ctx, t, 3)
	group := topic + `-"é"`
	client := newKgoClient(t)
	var commits kadm.Offsets
	for partition := range int32(3) {
		must(t, writeRecords(ctx, client, topic, partition, 10*int(partition+1)))
		commits.AddOffset(topic, partition, 4, -1)
	}
	must(t, shared.Admin.CommitAllOffsets(ctx, group, commits))
	// Records that expire unread still count in kafka_exporter's lag.
	var expired kadm.Offsets
	expired.AddOffset(topic, 2, 9, -1)
	_, err := shared.Admin.DeleteRecords(ctx, expired)
	must(t, err)

	server := startRackpulse(ctx, t, product.Config{Dir: shared.Dir, YAML: fmt.Sprintf(
		"interval: 2s\nclusters: [{name: production, brokers: [%s]}, {name: staging, brokers: [%[1]s]}]", shared.Bootstrap())})
	addr := startExamplePrometheus(ctx, t, strings.TrimPrefix(server.URL, "http://"))

	of := fmt.Sprintf(`instance="production",topic=%q`, topic)
	want := map[string]int64{
		`count(kafka_brokers{instance="production"})`:                                                  1,
		`kafka_brokers{instance="staging",cluster="staging"}`:                                          3,
		`kafka_topic_partitions{` + of + `}`:                                                           3,
		`sum(kafka_topic_partition_oldest_offset{` + of + `})`:                                         9,
		`sum(kafka_topic_partition_replicas{` + of + `})`:                                              9,
		`sum(kafka_topic_partition_in_sync_replica{` + of + `})`:                                       9,
		`sum(kafka_topic_partition_leader_is_preferred{` + of + `})`:                                   3,
		`sum(kafka_topic_partition_under_replicated_partition{` + of + `})`:                            0,
		`kafka_consumergroup_lag_sum{` + of + `}`:                                                      48,
		fmt.Sprintf(`kafka_consumergroup_members{instance="production",consumergroup=%q}`, group):      0,
		fmt.Sprintf(`rackpulse_group_expired_records{cluster="production",group=%q}`, group):           5,
		`count(cluster_team_currency:rackpulse_cross_zone_cost:per_month{cluster="staging"}) > bool 0`: 1,
	}
	rows, err := shared.GroupLags(ctx, group)
	must(t, err)
	must(t, expectEqual("the tool's rows", len(rows), 3))
	topics, err := shared.Admin.ListTopics(ctx, topic)
	must(t, err)
	for _, row := range rows {
		at := fmt.Sprintf(`%s,partition="%d"`, of, row.Partition)
		want[fmt.Sprintf(`kafka_consumergroup_lag{%s,consumergroup=%q}`, at, group)] = *row.Lag
		want[`kafka_consumergroup_current_offset{`+at+`}`] = *row.Commit
		want[`kafka_topic_partition_current_offset{`+at+`}`] = *row.End
		want[`kafka_topic_partition_leader{`+at+`}`] = int64(topics[topic].Partitions[row.Partition].Leader)
	}
	eventually(ctx, t, func() (errs error) {
		for query, value := range want {
			got, err := prometheus.Query(context.WithoutCancel(ctx), addr, query)
			errs = errors.Join(errs, err, expect(len(got) == 1 && float64(got[0].Value) == float64(value), "%s is %v, want %d", query, got, value))
		}
		return errs
	})

	page, err := server.Get(ctx, "/metrics")
	must(t, err)
	checkWithPromtool(t, page)
}

// startExamplePrometheus returns the address of a server that scrapes target.
func startExamplePrometheus(ctx context.Context, t *testing.T, target string) string {
	example, err := os.ReadFile(prometheusDir + "prometheus.yml")
	must(t, err)
	rules, err := filepath.Abs(prometheusDir + "rules.yml")
	must(t, err)
	addr := freeAddr(ctx, t)
	server, err := prometheus.StartWith(shared.Dir, addr, strings.NewReplacer(
		"rackpulse-eu:8080", target, "rules.yml", rules, "scrape_interval: 30s", "scrape_interval: 2s\n  evaluation_interval: 2s",
	).Replace(string(example)))
	must(t, err)
	t.Cleanup(server.Kill)
	return addr
}

func checkWithPromtool(t *testing.T, page []byte) {
	lint := exec.Command("promtool", "check", "metrics")
	lint.Stdin = bytes.NewReader(page)
	out, _ := lint.CombinedOutput() // it exits non-zero on any warning
	// These two names break the convention, but must match kafka_exporter's.
	const remark = ` non-histogram and non-summary metrics should not have "_sum" suffix` + "\n"
	must(t, expectEqual("promtool's verdict", string(out), "kafka_consumergroup_current_offset_sum"+remark+"kafka_consumergroup_lag_sum"+remark))

	if out, err := exec.Command("promtool", "test", "rules", "testdata/rules_test.yml").CombinedOutput(); err != nil {
		t.Errorf("promtool test rules: %v\n%s", err, out)
	}
}
