//go:build lab

package lab_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/rackpulse/rackpulse/internal/textfile"
	"github.com/rackpulse/rackpulse/lab/internal/kafka"
	"github.com/rackpulse/rackpulse/lab/internal/plugin"
	"github.com/rackpulse/rackpulse/lab/internal/proc"
	"github.com/rackpulse/rackpulse/lab/internal/product"
)

const composeDir = "../deploy/compose/"

// composeProperties returns the broker settings of docker-compose.yml, or none
// for a Kafka that is too old for the plugin that they load.
func composeProperties(version string) (map[string]string, error) {
	if !plugin.Supports(version) {
		return nil, nil
	}
	text, err := os.ReadFile(composeDir + "server.properties")
	if err != nil {
		return nil, err
	}
	entries, err := textfile.ParseProperties(text)
	settings := map[string]string{}
	for _, e := range entries {
		settings[e.Key] = e.Value
	}
	return settings, err
}

// TestComposeWithoutContainers runs the files that docker-compose.yml mounts, with
// the lab's addresses. No other parallel test may listen on pluginTarget.
func TestComposeWithoutContainers(t *testing.T) {
	t.Parallel()
	ctx := testContext(t)
	if shared.Version != kafka.DefaultVersion {
		t.Skip("the sample clients are written for the tools of Kafka " + kafka.DefaultVersion)
	}
	if image := "FROM apache/kafka:" + shared.Version + "\n"; !strings.Contains(composeFile(t, "kafka.Dockerfile"), image) {
		t.Errorf("kafka.Dockerfile lacks %q", image)
	}
	checkComposeProperties(ctx, t)

	server := startRackpulse(ctx, t, product.Config{Addr: pluginTarget, Dir: shared.Dir, YAML: "interval: 2s\n" + strings.NewReplacer(
		"ingest.token", tokenFile,
		"name: local", "name: default",
		"kafka-1:9092, kafka-2:9092, kafka-3:9092", shared.Bootstrap(),
	).Replace(composeFile(t, "rackpulse.yaml"))})

	runClass, err := shared.WriteRunClass(ctx)
	must(t, err)
	samples, err := proc.Start(exec.Command("bash", composeDir+"clients.sh", runClass, shared.Bootstrap()), filepath.Join(shared.Dir, "clients.log"))
	must(t, err)
	t.Cleanup(func() {
		_ = syscall.Kill(-samples.PID(), syscall.SIGKILL) // its whole process group, unless that has ended
		samples.Kill()
	})

	w := watcher{server}
	for group, zone := range map[string]string{"billing": "az-1", "shipping": "az-2", "search": "az-3"} {
		eventually(ctx, t, func() error {
			must(t, samples.Exited())
			g, err := w.Group(context.WithoutCancel(ctx), group)
			m := find(g.Members, func(product.Member) bool { return true })
			return errors.Join(err, expectEqual(group+"'s zone", m.Zone, zone),
				expectEqual(group+"'s heartbeat", m.Heartbeat.CurrentEvidence.Kind, "measured"))
		})
	}
	eventually(ctx, t, func() error {
		must(t, samples.Exited())
		orders, clicks := w.batchingOf(ctx, t, "orders").RecordsPerBatch, w.batchingOf(ctx, t, "clicks").RecordsPerBatch
		return errors.Join(
			expect(clicks.Known && orders.Value > clicks.Value, "records a batch: orders %v, clicks %v", orders, clicks),
			expect(w.groupCost(ctx, t, "billing").FetchedBytes.Value > 0, "billing has read nothing"),
			expect(w.groupCost(ctx, t, "shipping").FetchedBytes.Value > 0, "shipping has read nothing"))
	})
}

// checkComposeProperties checks that a broker applied every setting. That catches a
// misspelt key, which a broker silently ignores.
func checkComposeProperties(ctx context.Context, t *testing.T) {
	settings, err := composeProperties(shared.Version)
	must(t, err)
	described, err := shared.Admin.DescribeBrokerConfigs(ctx, shared.Brokers[0].ID)
	must(t, err)
	for key, want := range settings {
		got := find(described[0].Configs, func(c kadm.Config) bool { return c.Key == key })
		must(t, expectEqual("the broker's "+key, got.MaybeValue(), want))
	}
}

func composeFile(t *testing.T, name string) string {
	text, err := os.ReadFile(composeDir + name)
	must(t, err)
	return string(text)
}
