// Package plugin builds the broker plugin in plugin/, loads it into a lab
// cluster and reads its counts.
package plugin

import (
	"context"
	_ "embed"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/setup"
	"github.com/rackpulse/rackpulse/lab/internal/cache"
	"github.com/rackpulse/rackpulse/lab/internal/kafka"
	"github.com/rackpulse/rackpulse/lab/internal/proc"
)

//go:embed Counts.java
var countsSource string

// Supports reports whether brokers of a version accept client telemetry (KIP-714).
func Supports(version string) bool {
	var major, minor int
	_, err := fmt.Sscanf(version, "%d.%d", &major, &minor)
	return err == nil && (major > 3 || major == 3 && minor >= 7)
}

// Add returns config with the plugin, forwarding to a cluster's ingest URL.
// It leaves a version that is too old as it is.
func Add(ctx context.Context, config kafka.Config, url, tokenFile string) (kafka.Config, error) {
	if !Supports(config.Release()) {
		return config, nil
	}
	jar, err := build(ctx)
	if err != nil {
		return config, err
	}
	properties := map[string]string{
		"metric.reporters":     "org.apache.kafka.common.metrics.JmxReporter,io.rackpulse.plugin.RackpulseReporter",
		"rackpulse.url":        url,
		"rackpulse.token.file": tokenFile,
	}
	maps.Copy(properties, config.Properties)
	config.Properties, config.Jars = properties, append(config.Jars, jar)
	return config, nil
}

// build runs Maven on a copy of the sources, so that it writes nothing to the repository.
func build(ctx context.Context) (string, error) {
	root, err := cache.ModuleRoot()
	if err != nil {
		return "", err
	}
	pom, err := os.ReadFile(filepath.Join(root, "plugin", "pom.xml"))
	if err != nil {
		return "", err
	}
	sources := os.DirFS(filepath.Join(root, "plugin", "src", "main"))
	inputs := []string{string(pom)}
	err = fs.WalkDir(sources, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(sources, path)
		inputs = append(inputs, path, string(text))
		return err
	})
	if err != nil {
		return "", err
	}
	dir, err := cache.Ensure("plugin", inputs, func(dir string) error {
		if err := os.WriteFile(filepath.Join(dir, "pom.xml"), pom, 0o600); err != nil {
			return err
		}
		if err := os.CopyFS(filepath.Join(dir, "src", "main"), sources); err != nil {
			return err
		}
		return cache.Run(ctx, dir, "mvn", "--batch-mode", "--quiet", "-Dmaven.test.skip", "package")
	})
	return filepath.Join(dir, "target", "rackpulse-plugin.jar"), err
}

// Subscribe uses Kafka's own tool to create a metrics subscription for the clients
// whose ids start with name. A client that is already running notices it only
// minutes later.
func Subscribe(ctx context.Context, c *kafka.Cluster, name string, interval time.Duration) error {
	_, err := c.Tool(ctx, "org.apache.kafka.tools.ClientMetricsCommand",
		"--bootstrap-server", c.Bootstrap(), "--alter", "--name", name,
		"--interval", strconv.FormatInt(interval.Milliseconds(), 10),
		"--metrics", strings.Join(setup.SubscribedMetrics, ","),
		"--match", "client_id="+name+".*")
	return err
}

// Counts are the pushes that a cluster's plugins have handled.
type Counts struct{ Forwarded, Dropped int64 }

// ReadCounts sums the plugin's JMX counters over the brokers. All brokers must be running.
func ReadCounts(ctx context.Context, c *kafka.Cluster) (counts Counts, err error) {
	classes, err := cache.Classes(ctx, "Counts", countsSource, nil)
	if err != nil {
		return counts, err
	}
	args := []string{"Counts"}
	for _, broker := range c.Brokers {
		args = append(args, strconv.Itoa(broker.Process().PID()))
	}
	output, err := proc.Java(ctx, 64, []string{classes}, args...).CombinedOutput()
	if err == nil {
		_, err = fmt.Sscan(string(output), &counts.Forwarded, &counts.Dropped)
	}
	if err != nil {
		return counts, fmt.Errorf("read the plugin's counts: %w\n%s", err, output)
	}
	return counts, nil
}
