package drill

import (
	"context"
	"slices"
	"sync"

	"github.com/rackpulse/rackpulse/lab/internal/clients"
	"github.com/rackpulse/rackpulse/lab/internal/kafka"
)

// environment holds the scenarios and their processes. To save CPU, one shared host
// per runtime runs every client that will not be killed or frozen.
type environment struct {
	cluster *kafka.Cluster
	prefix  string
	// defaults runs the clients and Rackpulse at their default settings.
	defaults bool
	// lifetime ends the goroutines that trace the clients.
	lifetime  context.Context
	scenarios []*scenario
	shared    map[clients.Runtime]*clients.Host

	mu          sync.Mutex
	hosts       []*clients.Host
	connectURLs []string // of the workers that have started
}

// bootstrap returns the address for all that need no host of their own.
func (env *environment) bootstrap() string {
	if env.defaults {
		return env.cluster.DirectBootstrap()
	}
	return env.cluster.Bootstrap()
}

// runtimes returns those that the scenarios need. The producers run on the JVM.
func (env *environment) runtimes() []clients.Runtime {
	needed := []clients.Runtime{clients.JVM}
	for _, g := range groupsOf(env.scenarios) {
		if !slices.Contains(needed, g.kind.Runtime()) {
			needed = append(needed, g.kind.Runtime())
		}
	}
	return needed
}

func groupsOf(scenarios []*scenario) []*group {
	var all []*group
	for _, s := range scenarios {
		all = append(all, s.groups...)
	}
	return all
}

// start returns when every group has formed.
func (env *environment) start(ctx context.Context) error {
	env.shared = map[clients.Runtime]*clients.Host{}
	for _, runtime := range env.runtimes() {
		host, err := env.startHost(ctx, runtime, env.bootstrap())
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

func (env *environment) startHost(ctx context.Context, runtime clients.Runtime, bootstrap string) (*clients.Host, error) {
	spec := clients.HostSpec{Runtime: runtime, Bootstrap: bootstrap, Dir: env.cluster.Dir, Metrics: runtime.IsJVM(), LeanMetrics: true}
	if env.defaults && runtime.IsJVM() {
		spec.JVMArgs = []string{"-Xmx1g"} // for a hundred clients, some of them Streams instances
	}
	return env.track(clients.StartHost(ctx, spec))
}

func (env *environment) addConnectURL(url string) {
	env.mu.Lock()
	defer env.mu.Unlock()
	env.connectURLs = distinct(append(env.connectURLs, url))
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
