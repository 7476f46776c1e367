// Package actor plays the company's services with franz-go clients. Most pass
// for Java clients: they commit from the poll loop, and report what they really
// did under Micrometer's metric names.
package actor

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Cluster hands out clients that its brokers take to be on host.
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
