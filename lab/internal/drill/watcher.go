package drill

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rackpulse/rackpulse/lab/internal/product"
)

// watcher is a Rackpulse process, and what its API showed after each collection.
type watcher struct {
	metrics bool
	server  *product.Server
	reading sync.WaitGroup

	mu   sync.Mutex
	seen []poll
}

func watcherName(metrics bool) string {
	if metrics {
		return "with metrics"
	}
	return "without metrics"
}

// startWatcher starts Rackpulse and reads its API until ctx ends. It calls fail if a
// read fails.
func startWatcher(ctx context.Context, env *environment, metrics bool, fail context.CancelCauseFunc) (*watcher, error) {
	yaml := fmt.Sprintf("clusters:\n  - name: drill\n    brokers: [%s]\n", env.bootstrap())
	if metrics {
		yaml += fmt.Sprintf("    scrape:\n      targets: [%s]\n", strings.Join(env.metricsURLs(), ", "))
	}
	if metrics && len(env.connectURLs) > 0 {
		yaml += fmt.Sprintf("    connect:\n      urls: [%s]\n", strings.Join(env.connectURLs, ", "))
	}
	if !env.defaults {
		yaml += fmt.Sprintf("interval: %s\n", cycle)
	}
	server, err := product.Start(ctx, product.Config{YAML: yaml, Dir: env.cluster.Dir})
	if err != nil {
		return nil, err
	}
	w := &watcher{metrics: metrics, server: server}
	w.reading.Go(func() { fail(fmt.Errorf("read Rackpulse %s: %w", watcherName(metrics), w.read(ctx, env.prefix))) })
	return w, nil
}

func (w *watcher) read(ctx context.Context, prefix string) error {
	var collected time.Time
	for {
		cluster, err := w.server.AwaitCollection(ctx, collected)
		if err != nil {
			return err
		}
		collected = cluster.CollectedAt
		p := poll{at: time.Now(), cycleSeconds: cluster.Cycle.DurationSeconds}
		p.groups, err = w.groups(ctx, prefix)
		if err != nil {
			return err
		}
		p.findings, err = w.server.OpenFindings(ctx, "")
		if err != nil {
			return err
		}
		p.sources, err = w.server.Sources(ctx)
		if err != nil {
			return err
		}
		w.mu.Lock()
		w.seen = append(w.seen, p)
		w.mu.Unlock()
	}
}

func (w *watcher) groups(ctx context.Context, prefix string) (map[string]product.Group, error) {
	rows, err := w.server.Groups(ctx)
	if err != nil {
		return nil, err
	}
	groups := map[string]product.Group{}
	for _, row := range rows {
		if !strings.HasPrefix(strings.TrimPrefix(row.Name, connectGroupPrefix), prefix) {
			continue
		}
		group, err := w.server.Group(ctx, row.Name)
		if err == nil {
			groups[row.Name] = group
		} else if !errors.Is(err, product.ErrNotFound) { // deleted since the list was read
			return nil, err
		}
	}
	return groups, nil
}

func (w *watcher) polls() []poll {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clip(w.seen)
}

// close stops Rackpulse. Cancel startWatcher's context first, or it blocks.
func (w *watcher) close() error {
	w.reading.Wait()
	return w.server.Close()
}
