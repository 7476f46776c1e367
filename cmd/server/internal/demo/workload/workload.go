// Package workload runs the company's services as franz-go clients. Most imitate Java
// clients: they commit from the poll loop, and export real measurements under
// Micrometer's metric names.
package workload

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Cluster creates clients whose connections appear to the brokers to come from host.
type Cluster interface {
	NewClient(host string, opts ...kgo.Opt) (*kgo.Client, error)
}

// sleep waits for d, and reports whether ctx is still live.
func sleep(ctx context.Context, d time.Duration) bool {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}
