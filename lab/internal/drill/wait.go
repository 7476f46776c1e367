package drill

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"
)

// withStepTimeout runs do under stepTimeout.
func withStepTimeout(ctx context.Context, do func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	return do(ctx)
}

// forEach runs do on all items concurrently. The first error cancels the rest.
func forEach[T any](ctx context.Context, items []T, do func(context.Context, T) error) error {
	running, ctx := errgroup.WithContext(ctx)
	for _, item := range items {
		running.Go(func() error { return do(ctx, item) })
	}
	return running.Wait()
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}

// retry repeats do until it succeeds, and returns its last error if ctx ends first.
func retry(ctx context.Context, do func() error) error {
	for {
		if err := do(); err == nil || sleep(ctx, 500*time.Millisecond) != nil {
			return err
		}
	}
}
