//go:build lab

package lab_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/rackpulse/rackpulse/lab/internal/clients"
)

func TestHarnessRunsJVMFrameworks(t *testing.T) {
	t.Parallel()
	ctx := testContext(t)
	hosts := map[clients.Runtime]*clients.Host{}
	for _, runtime := range []clients.Runtime{clients.JVM, clients.FlinkJVM} {
		hosts[runtime] = startHost(ctx, t, clients.HostSpec{Runtime: runtime, Metrics: true, LeanMetrics: true})
	}

	tests := map[string]func(*testing.T){}
	for kind, want := range map[clients.Kind]struct {
		commitSetting string // empty for a kind that commits no offsets
		needsKafka42  bool
	}{
		clients.JavaAssigned:    {},
		clients.JavaNoCommit:    {},
		clients.JavaShare:       {needsKafka42: true},
		clients.Streams:         {commitSetting: "commit.interval.ms"},
		clients.StreamsProtocol: {commitSetting: "commit.interval.ms", needsKafka42: true},
		clients.ConnectSink:     {commitSetting: "offset.flush.interval.ms"},
		clients.Flink:           {commitSetting: "execution.checkpointing.interval"},
	} {
		tests[string(kind)] = func(t *testing.T) {
			if want.needsKafka42 && !shared.HasShareGroups() {
				t.Skipf("Kafka %s has no share or streams groups", shared.Version)
			}
			host, topic := hosts[kind.Runtime()], newTopic(ctx, t, 1)
			spec := clients.ConsumerSpec{
				Kind: kind, ClientID: topic, DefaultClientID: true, Group: "connect-" + topic, Topics: []string{topic},
				Settings: []clients.Setting{{Name: "max.poll.record", Value: "1"}},
			}
			if _, err := host.StartConsumer(ctx, spec); err == nil || !strings.Contains(err.Error(), "no setting max.poll.record") {
				t.Fatalf("a misspelled setting gave %v", err)
			}
			spec.Settings = nil
			if want.commitSetting != "" {
				spec.Settings = []clients.Setting{{Name: want.commitSetting, Value: "1000"}}
			}
			consumer, producer := startConsumer(ctx, t, host, spec), newKgoClient(t)
			must(t, consumer.Await(ctx, clients.Assigned(1)))
			must(t, writeRecords(ctx, producer, topic, 0, 5))
			must(t, consumer.Await(ctx, clients.Consumed(5)))

			must(t, consumer.Poison(ctx, clients.Partition{Topic: topic}, 5))
			must(t, writeRecords(ctx, producer, topic, 0, 5))
			must(t, consumer.Await(ctx, clients.Failed(2)))
			must(t, consumer.Heal(ctx))
			must(t, consumer.Await(ctx, clients.Consumed(10)))
			if want.commitSetting != "" {
				awaitCommit(ctx, t, spec.Group, topic, 10)
			}
			if kind != clients.JavaShare { // which has no lag metric
				awaitText(ctx, t, host.MetricsURL, "kafka_consumer_consumer_fetch_manager_metrics_records_lag{", `topic="`+topic+`"`)
			}

			if kind == clients.ConnectSink {
				status := host.ConnectURL() + "/connectors/" + topic + "/tasks/0/status"
				must(t, consumer.Task(0).Fail(ctx, "disk full"))
				must(t, writeRecords(ctx, producer, topic, 0, 1))
				awaitText(ctx, t, status, "FAILED", "disk full")
				must(t, consumer.Heal(ctx))
				awaitCommit(ctx, t, spec.Group, topic, 11)
			}
			must(t, consumer.Close(ctx))
		}
	}
	runConcurrently(t, tests)
}

func awaitCommit(ctx context.Context, t *testing.T, group, topic string, want int64) {
	t.Helper()
	eventually(ctx, t, func() error {
		commits, err := shared.Admin.FetchOffsets(context.WithoutCancel(ctx), group)
		if err != nil {
			return err
		}
		return expectEqual("the commit", commits[topic][0].At, want)
	})
}

// awaitText waits until one line of a page has both texts.
func awaitText(ctx context.Context, t *testing.T, url, first, second string) {
	t.Helper()
	eventually(ctx, t, func() error {
		request, err := http.NewRequestWithContext(context.WithoutCancel(ctx), http.MethodGet, url, nil)
		must(t, err)
		response, err := http.DefaultClient.Do(request)
		must(t, err)
		defer response.Body.Close()
		page, err := io.ReadAll(response.Body)
		must(t, err)
		for line := range strings.Lines(string(page)) {
			if strings.Contains(line, first) && strings.Contains(line, second) {
				return nil
			}
		}
		return expect(false, "no line has %s and %s in:\n%s", first, second, page)
	})
}
