package drill

import (
	"context"
	"sync"

	"github.com/rackpulse/rackpulse/lab/internal/clients"
	"github.com/rackpulse/rackpulse/lab/internal/kafka"
)

var runtimes = []clients.Runtime{clients.JVM, clients.Python, clients.Go}

// environment holds the scenarios and their processes. To save CPU, one shared host
// per runtime runs every client that will not be killed or frozen.
type environment struct {
	cluster *kafka.Cluster
	prefix  string
	// lifetime ends the goroutines that trace the clients.
	lifetime  context.Context
	scenarios []*scenario
	shared    map[clients.Runtime]*clients.Host

	mu    sync.Mutex
	hosts []*clients.Host
}

// start returns when every group has formed.
func (env *environment) start(ctx context.Context) error {
	env.shared = map[clients.Runtime]*clients.Host{}
	for _, runtime := range runtimes {
		host, err := env.startHost(ctx, runtime)
		if err != nil {
			return err
		}
		env.shared[runtime] = host
	}
	if err := forEach(ctx, env.scenarios, startTopic); err != nil {
		return err
	}
	// Start one scenario at a time: a hundred clients starting at once would miss heartbeats.
	for _, s := range env.scenarios {
		if err := startGroups(ctx, s); err != nil {
			return err
		}
	}
	return forEach(ctx, env.scenarios, func(ctx context.Context, s *scenario) error {
		return forEach(ctx, s.groups, awaitBalance)
	})
}

func (env *environment) startHost(ctx context.Context, runtime clients.Runtime) (*clients.Host, error) {
	return env.track(clients.StartHost(ctx, clients.HostSpec{
		Runtime: runtime, Bootstrap: env.cluster.Bootstrap(), Dir: env.cluster.Dir,
		Metrics: runtime == clients.JVM, LeanMetrics: true,
	}))
}

// track records a newly started host, so that close kills it.
func (env *environment) track(host *clients.Host, err error) (*clients.Host, error) {
	if err != nil {
		return nil, err
	}
	env.mu.Lock()
	defer env.mu.Unlock()
	env.hosts = append(env.hosts, host)
	return host, nil
}

func (env *environment) metricsURLs() []string {
	var urls []string
	for _, host := range env.hosts {
		if host.MetricsURL != "" {
			urls = append(urls, host.MetricsURL)
		}
	}
	return urls
}

func (env *environment) close() {
	for _, host := range env.hosts {
		host.Kill()
	}
}
