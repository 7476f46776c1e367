package kafka

import (
	"bytes"
	"context"
	"fmt"
	"os"

	"github.com/rackpulse/rackpulse/lab/internal/proc"
)

const toolHeapMiB = 256

// Tool runs one of Kafka's command-line tools, by main class, and returns its
// standard output.
func (c *Cluster) Tool(ctx context.Context, class string, args ...string) (string, error) {
	log, err := os.CreateTemp(c.Dir, "tool-*.log")
	if err != nil {
		return "", err
	}
	_ = log.Close()
	defer func() { _ = os.Remove(log.Name()) }()

	var out bytes.Buffer
	cmd := proc.Java(ctx, toolHeapMiB, c.classpath, append([]string{class}, args...)...)
	cmd.Stdout = &out
	process, err := proc.Start(cmd, log.Name())
	if err != nil {
		return "", fmt.Errorf("%s: %w", class, err)
	}
	if process.Wait() != nil {
		return "", fmt.Errorf("%s: %w\n%s", class, process.Exited(), &out)
	}
	return out.String(), nil
}
