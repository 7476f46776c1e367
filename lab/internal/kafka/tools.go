package kafka

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rackpulse/rackpulse/lab/internal/proc"
	"github.com/rackpulse/rackpulse/lab/internal/truth"
)

const toolHeapMiB = 256

// GroupLags asks Kafka's consumer-groups tool for each partition of the
// groups. Each call starts a JVM, so ask for many groups at once.
func (c *Cluster) GroupLags(ctx context.Context, groups ...string) ([]truth.PartitionLag, error) {
	output, err := c.describeGroups(ctx, "--offsets", groups)
	if err != nil {
		return nil, err
	}
	return truth.ParseLags(output)
}

// GroupStates asks Kafka's consumer-groups tool for the coordinator and state
// of the groups.
func (c *Cluster) GroupStates(ctx context.Context, groups ...string) ([]truth.GroupState, error) {
	output, err := c.describeGroups(ctx, "--state", groups)
	if err != nil {
		return nil, err
	}
	return truth.ParseStates(output)
}

func (c *Cluster) describeGroups(ctx context.Context, view string, groups []string) (string, error) {
	args := []string{"--bootstrap-server", strings.Join(c.internalAddrs(), ","), "--timeout", "30000", "--describe", view}
	for _, group := range groups {
		args = append(args, "--group", group)
	}
	class := c.toolClass("org.apache.kafka.tools.consumer.group.ConsumerGroupCommand", "kafka.admin.ConsumerGroupCommand")
	return c.Tool(ctx, class, args...)
}

// Batches runs Kafka's log dump tool on the leader's copy of a partition.
func (c *Cluster) Batches(ctx context.Context, topic string, partition int32) ([]truth.Batch, error) {
	name := fmt.Sprintf("%s-%d", topic, partition)
	topics, err := c.Admin.ListTopicsWithInternal(ctx, topic)
	if err != nil {
		return nil, fmt.Errorf("find the leader of %s: %w", name, err)
	}
	leader := topics[topic].Partitions[partition].Leader
	if leader < 1 {
		return nil, fmt.Errorf("%s has no leader", name)
	}
	segments, err := filepath.Glob(filepath.Join(c.Broker(leader).dataDir(), name, "*.log"))
	if err != nil {
		return nil, err
	}
	output, err := c.dumpLogs(ctx, segments)
	if err != nil {
		return nil, err
	}
	return truth.ParseBatches(output)
}

// Tool runs one of Kafka's command-line tools, by main class, and returns its
// standard output.
func (c *Cluster) Tool(ctx context.Context, class string, args ...string) (string, error) {
	dir, err := os.MkdirTemp(c.Dir, "tool-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)

	var out bytes.Buffer
	cmd := proc.Java(ctx, toolHeapMiB, c.classpath, append([]string{class}, args...)...)
	cmd.Stdout = &out
	process, err := proc.Start(cmd, filepath.Join(dir, "tool.log"))
	if err != nil {
		return "", fmt.Errorf("%s: %w", class, err)
	}
	if process.Wait() != nil {
		return "", fmt.Errorf("%s: %w\n%s", class, process.Exited(), &out)
	}
	return out.String(), nil
}

// toolClass returns the main class of a tool that later Kafka versions moved into
// the kafka-tools jar.
func (c *Cluster) toolClass(current, former string) string {
	file := strings.ReplaceAll(current, ".", "/") + ".class"
	moved := slices.ContainsFunc(c.classpath, func(jar string) bool {
		return strings.HasPrefix(filepath.Base(jar), "kafka-tools") && jarContains(jar, file)
	})
	if moved {
		return current
	}
	return former
}

func jarContains(jar, file string) bool {
	archive, err := zip.OpenReader(jar)
	if err != nil {
		return false
	}
	defer archive.Close()
	_, err = fs.Stat(archive, file)
	return err == nil
}
