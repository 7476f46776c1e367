//go:build lab

package lab_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/lab/internal/clients"
	"github.com/rackpulse/rackpulse/lab/internal/kafka"
	"github.com/rackpulse/rackpulse/lab/internal/product"
)

// TestReadersKnownFromMetrics checks the lag and verdicts of consumers that never join or never commit
// against the records that the test has written.
func TestReadersKnownFromMetrics(t *testing.T) {
	t.Parallel()
	ctx := testContext(t)
	host := startHost(ctx, t, clients.HostSpec{Runtime: clients.JVM, Metrics: true, LeanMetrics: true})
	flink := startHost(ctx, t, clients.HostSpec{Runtime: clients.FlinkJVM, Metrics: true, LeanMetrics: true})
	w := startWatcher(ctx, t, watchInterval, fmt.Sprintf("scrape: {targets: [%s, %s]}", host.MetricsURL, flink.MetricsURL))

	// start returns a reader that has read the 20 records of a topic with a dot in its name.
	start := func(t *testing.T, spec clients.ConsumerSpec) *metricsReader {
		r := &metricsReader{name: uniqueName(t)}
		r.topic = r.name + ".v1"
		must(t, shared.CreateTopic(ctx, kafka.Topic{Name: r.topic, Partitions: 1}))
		spec.ClientID, spec.Group, spec.Topics = r.name, r.name, []string{r.topic}
		r.Consumer = startConsumer(ctx, t, host, spec)
		r.write(ctx, t, 20)
		must(t, r.Await(ctx, clients.Consumed(20)))
		w.awaitGroup(ctx, t, r.name, hasCommits(r.topic, 20), hasLag(0), hasMembers(1), raisesNoAlarm)
		return r
	}
	hang := func(spec clients.ConsumerSpec) func(*testing.T) {
		return func(t *testing.T) {
			r := start(t, spec)
			must(t, r.Hang(ctx))
			r.write(ctx, t, 1)
			must(t, r.Await(ctx, clients.Blocked))
			r.write(ctx, t, 50)
			w.awaitGroup(ctx, t, r.name, hasCommits(r.topic, 21), hasLag(50))

			// The client's lead still counts from offset 0.
			must(t, shared.DeleteRecords(ctx, r.topic, 0, 15))
			w.awaitGroup(ctx, t, r.name, hasVerdict("slow-poll"), hasCommits(r.topic, 21), hasLag(50))
			must(t, r.Heal(ctx))
			w.awaitGroup(ctx, t, r.name, hasCommits(r.topic, 71), hasLag(0))
			eventually(ctx, t, func() error { return w.listsReader(ctx, r) })
		}
	}
	runConcurrently(t, map[string]func(*testing.T){
		"assigned":            hang(clients.ConsumerSpec{Kind: clients.JavaAssigned}),
		"assigned-default-id": hang(clients.ConsumerSpec{Kind: clients.JavaAssigned, DefaultClientID: true}),
		"assigned-kip848": func(t *testing.T) {
			if !shared.HasConsumerProtocol() {
				t.Skipf("Kafka %s has no KIP-848", shared.Version)
			}
			start(t, clients.ConsumerSpec{Kind: clients.JavaAssigned, Properties: map[string]string{"group.protocol": "consumer"}})
		},
		"no-commit": hang(clients.ConsumerSpec{Kind: clients.JavaNoCommit}),
		"flink": func(t *testing.T) {
			r := &metricsReader{name: uniqueName(t), topic: newTopic(ctx, t, 1)}
			r.Consumer = startConsumer(ctx, t, flink, clients.ConsumerSpec{
				Kind: clients.Flink, ClientID: r.name, DefaultClientID: true, Group: r.name, Topics: []string{r.topic},
			})
			r.write(ctx, t, 20)
			w.awaitGroup(ctx, t, r.name, hasCommits(r.topic, 20), hasMembers(1), raisesNoAlarm, func(g product.Group) error {
				subtask := memberOf(g, r.name+"-0")
				return errors.Join(expectEqual("type", g.Type, "classic"), expectEqual("the subtask's partitions", subtask.PartitionCount, 1))
			})
		},
		"poison": func(t *testing.T) {
			r := start(t, clients.ConsumerSpec{Kind: clients.JavaAssigned})
			must(t, r.Poison(ctx, clients.Partition{Topic: r.topic}, 20))
			r.write(ctx, t, 5)
			w.awaitGroup(ctx, t, r.name, hasVerdict("stalled"))
			must(t, r.Heal(ctx))
			w.awaitGroup(ctx, t, r.name, hasCommits(r.topic, 25), raisesNoAlarm)
		},
		"closed": func(t *testing.T) {
			r := start(t, clients.ConsumerSpec{Kind: clients.JavaAssigned})
			must(t, r.Close(ctx))
			w.awaitGroup(ctx, t, r.name, hasVerdict("unknown"))
			r.write(ctx, t, 50)
			w.checkGroupFor(ctx, t, r.name, 10*time.Second, hasVerdict("unknown"), raisesNoAlarm)
		},
		"evicted": func(t *testing.T) {
			r := &metricsReader{name: uniqueName(t), topic: newTopic(ctx, t, 1)}
			clientID := r.name + "-client"
			r.Consumer = startConsumer(ctx, t, host, clients.ConsumerSpec{
				Kind: clients.JavaNoCommit, ClientID: clientID, Group: r.name, Topics: []string{r.topic}, MaxPollInterval: 10 * time.Second,
			})
			w.awaitGroup(ctx, t, r.name, hasLag(0), hasMembers(1))
			must(t, r.Hang(ctx))
			r.write(ctx, t, 1)
			w.awaitGroup(ctx, t, r.name, hasMembers(0))
			w.checkGroupFor(ctx, t, r.name, 10*time.Second, hasMembers(0), func(product.Group) error {
				groups, err := w.Groups(ctx)
				own := find(groups, func(g product.GroupRow) bool { return g.Name == clientID })
				return errors.Join(err, expect(own.Name == "", "the evicted member is a group of its own"))
			})
		},
	})
}

type metricsReader struct {
	*clients.Consumer
	name, topic string
}

func (r *metricsReader) write(ctx context.Context, t *testing.T, records int) {
	t.Helper()
	must(t, writeRecords(ctx, newKgoClient(t), r.topic, 0, records))
}

// listsReader checks that the reader shows under its topic, in the cost and in the exporter.
func (w watcher) listsReader(ctx context.Context, r *metricsReader) (errs error) {
	for path, want := range map[string]string{
		"/api/v1/clusters/lab/topic?name=" + r.topic: `"` + r.name + `"`,
		"/api/v1/clusters/lab/cost":                  `"` + r.name + `"`,
		"/metrics":                                   `group="` + r.name + `"`,
	} {
		page, err := w.Get(ctx, path)
		errs = errors.Join(errs, err, expect(strings.Contains(string(page), want), "%s lacks %s", path, want))
	}
	return errs
}
