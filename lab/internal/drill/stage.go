package drill

import (
	"context"
	"sync"

	"github.com/rackpulse/rackpulse/lab/internal/clients"
	"github.com/rackpulse/rackpulse/lab/internal/kafka"
)

var runtimes = []clients.Runtime{clients.JVM, clients.Python, clients.Go}

// stage holds the scenes and their processes. To spare the CPU, one host of
// each runtime carries every client that is not to get a signal.
type stage struct {
	cluster *kafka.Cluster
	prefix  string
	// lifetime ends the goroutines that follow the clients.
	lifetime context.Context
	scenes   []*scene
	shared   map[clients.Runtime]*clients.Host

	mu    sync.Mutex
	hosts []*clients.Host
}

// start returns when every group has formed.
func (st *stage) start(ctx context.Context) error {
	st.shared = map[clients.Runtime]*clients.Host{}
	for _, runtime := range runtimes {
		host, err := st.startHost(ctx, runtime)
		if err != nil {
			return err
		}
		st.shared[runtime] = host
	}
	if err := each(ctx, st.scenes, startTopic); err != nil {
		return err
	}
	// In turn: a hundred clients starting at once would miss their heartbeats.
	for _, s := range st.scenes {
		if err := startGroups(ctx, s); err != nil {
			return err
		}
	}
	return each(ctx, st.scenes, func(ctx context.Context, s *scene) error {
		return each(ctx, s.groups, awaitBalance)
	})
}

func (st *stage) startHost(ctx context.Context, runtime clients.Runtime) (*clients.Host, error) {
	return st.adopt(clients.StartHost(ctx, clients.HostSpec{
		Runtime: runtime, Bootstrap: st.cluster.Bootstrap(), Dir: st.cluster.Dir,
		Metrics: runtime == clients.JVM, LeanMetrics: true,
	}))
}

// adopt has close kill a host that has just started.
func (st *stage) adopt(host *clients.Host, err error) (*clients.Host, error) {
	if err != nil {
		return nil, err
	}
	st.mu.Lock()
	defer st.mu.Unlock()
	st.hosts = append(st.hosts, host)
	return host, nil
}

func (st *stage) metricsURLs() []string {
	var urls []string
	for _, host := range st.hosts {
		if host.MetricsURL != "" {
			urls = append(urls, host.MetricsURL)
		}
	}
	return urls
}

func (st *stage) close() {
	for _, host := range st.hosts {
		host.Kill()
	}
}
