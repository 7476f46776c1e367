//go:build lab

package lab_test

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/rackpulse/rackpulse/lab/internal/kafka"
	"github.com/rackpulse/rackpulse/lab/internal/product"
)

const (
	heldGroup, slowGroup, heldProducer = "held", "slow", "held-producer"

	heldQuota = 50 << 10
)

// setQuota removes the quota if limit is zero.
func (s *limitsSuite) setQuota(ctx context.Context, t *testing.T, clientID, key string, limit float64) {
	t.Helper()
	results, err := s.Admin.AlterClientQuotas(ctx, []kadm.AlterClientQuotaEntry{{
		Entity: kadm.ClientQuotaEntity{{Type: "client-id", Name: &clientID}},
		Ops:    []kadm.AlterClientQuotaOp{{Key: key, Value: limit, Remove: limit == 0}},
	}})
	must(t, err)
	must(t, results[0].Err)
}

// testThrottled puts quotas on Rackpulse itself, while it watches a group that keeps up.
func (s *limitsSuite) testThrottled(t *testing.T) {
	const steady = "steady"
	ctx := testContext(t)
	must(t, s.CreateTopic(ctx, kafka.Topic{Name: steady}))
	producer, consumer := s.produce(ctx, t, steady+"-p", steady, 50), s.consume(ctx, t, steady, steady, map[string]string{})
	w := s.watch(ctx, t, "sampling: {enabled: true}")
	w.awaitGroup(ctx, t, steady, hasVerdict("healthy"))

	s.setQuota(ctx, t, rackpulseClientID, "consumer_byte_rate", 1024)
	t.Cleanup(func() {
		ctx := context.WithoutCancel(ctx)
		s.setQuota(ctx, t, rackpulseClientID, "consumer_byte_rate", 0)
		s.setQuota(ctx, t, rackpulseClientID, "request_percentage", 0)
		must(t, errors.Join(producer.Close(ctx), consumer.Close(ctx)))
	})
	t.Run("fetches", func(t *testing.T) {
		w.awaitSourceSaying(ctx, t, "quotas", "Raise consumer_byte_rate")
		w.awaitSourceSaying(ctx, t, "batch-headers", "paused, to stay within Rackpulse's quota")
	})

	ctx = testContext(t)
	s.setQuota(ctx, t, rackpulseClientID, "request_percentage", 0.0001)
	runConcurrently(t, map[string]func(*testing.T){
		"server": func(t *testing.T) {
			w.checkGroupFor(ctx, t, steady, 20*time.Second, raisesNoAlarm, func(product.Group) error {
				brokers, err := w.Brokers(ctx)
				return cmp.Or(err, expectEqual("the broker's failure", find(brokers, func(product.Broker) bool { return true }).Failure, ""))
			})
			w.awaitSourceSaying(ctx, t, "quotas", "Raise request_percentage")
			w.awaitGroup(ctx, t, steady, hasMembers(1), func(g product.Group) error { return expect(g.Lag.Known, "the lag is unknown") })
			t.Logf("a throttled cycle took %.1f s", w.awaitCollection(ctx, t, time.Time{}).Cycle.DurationSeconds)
			findings, err := w.Findings(ctx, "")
			must(t, cmp.Or(err, expect(len(findings) == 0, "it found %+v", findings)))
		},
		"doctor": func(t *testing.T) {
			binary, err := product.Build()
			must(t, err)
			out, err := exec.CommandContext(ctx, binary, "doctor", "--brokers", s.Bootstrap(), "--listen", strings.TrimPrefix(w.URL, "http://")).CombinedOutput()
			if err != nil || !strings.Contains(string(out), "A quota throttles Rackpulse") {
				t.Errorf("doctor ended with %v, and printed:\n%s", err, out)
			}
		},
	})
}

func (w watcher) awaitSourceSaying(ctx context.Context, t *testing.T, name, phrase string) {
	t.Helper()
	eventually(ctx, t, func() error {
		sources, err := w.Sources(context.WithoutCancel(ctx))
		source := find(sources, func(s product.Source) bool { return s.Name == name })
		return cmp.Or(err, expect(strings.Contains(source.Detail+source.Remedy, phrase), "%s lacks %q: %+v", name, phrase, source))
	})
}

// testGroupQuota has two groups that read at the same pace: one at its quota, and one at a
// quarter of its own, through a slow handler.
func (s *limitsSuite) testGroupQuota(t *testing.T) {
	const topic = "busy"
	ctx := testContext(t)
	must(t, s.CreateTopic(ctx, kafka.Topic{Name: topic}))
	s.consume(ctx, t, heldGroup, topic, map[string]string{})
	slow := s.consume(ctx, t, slowGroup, topic, map[string]string{})
	must(t, slow.SetHandlerTime(ctx, 20*time.Millisecond))
	s.produce(ctx, t, topic, topic, 250)

	const quota = "by a quota: consumer_byte_rate of 50 KiB a second on each broker, for client id held."
	measured := s.full.awaitGroup(ctx, t, heldGroup, hasVerdict("falling-behind", "lagging"), summarySays("It is throttled "+quota))
	inferred := s.bare.awaitGroup(ctx, t, heldGroup, hasVerdict("falling-behind", "lagging"), summarySays("It appears to be throttled "+quota))
	t.Log(measured.Summary, measured.Facts, inferred.Summary, inferred.Facts)
	for _, w := range []watcher{s.full, s.bare} {
		g := w.awaitGroup(ctx, t, slowGroup, hasVerdict("falling-behind", "lagging"))
		must(t, expect(!strings.Contains(g.Summary, "quota"), "a slow handler is put down to a quota: %s", g.Summary))
	}

	s.runCommand(ctx, t, inferred.Advice[0].Command)
	if shown := s.runCommand(ctx, t, inferred.Advice[1].Command); !strings.Contains(shown, "consumer_byte_rate=102400") {
		t.Errorf("after the advised change, the quota is: %s", shown)
	}
}

// runCommand runs an advised kafka-configs.sh command in a shell.
func (s *limitsSuite) runCommand(ctx context.Context, t *testing.T, command string) string {
	t.Helper()
	runClass, err := s.WriteRunClass(ctx)
	must(t, err)
	shell := exec.CommandContext(ctx, "bash", "-c", `kafka-configs.sh() { "$0" org.apache.kafka.tools.ConfigCommand "$@"; }; `+command, runClass)
	shell.Env = append(os.Environ(), "BOOTSTRAP="+s.Bootstrap())
	out, err := shell.CombinedOutput()
	must(t, expect(err == nil, "%s: %v\n%s", command, err, out))
	return string(out)
}

func (s *limitsSuite) testProducerQuota(t *testing.T) {
	type problem struct{ Cause, Summary string }
	type producer struct {
		ClientID string `json:"client_id"`
		Problems []problem
	}
	ctx := testContext(t)
	must(t, s.CreateTopic(ctx, kafka.Topic{Name: heldProducer}))
	s.produce(ctx, t, heldProducer, heldProducer, 100)
	eventually(ctx, t, func() error {
		var answer struct{ Producers []producer }
		if err := s.full.read(ctx, "producers", &answer); err != nil {
			return err
		}
		held := map[string]string{}
		for _, p := range answer.Producers {
			if atQuota := find(p.Problems, func(p problem) bool { return p.Cause == "at-quota" }); atQuota.Cause != "" {
				held[p.ClientID] = atQuota.Summary
			}
		}
		return expect(len(answer.Producers) > 1 && len(held) == 1 && strings.Contains(held[heldProducer], "producer_byte_rate of 50 KiB"), "held at a quota: %v", held)
	})
}
