package drill

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rackpulse/rackpulse/lab/internal/clients"
)

const connectGroupPrefix = "connect-"

// group is a scenario's consumer group for one kind of client. The fault is injected
// into its first member, the victim.
type group struct {
	scenario  *scenario
	kind      clients.Kind
	name      string
	size      int
	members   []*clients.Consumer
	connector *clients.Consumer // of a Connect sink, whose members are its tasks
	injection injection
	err       error // what went wrong in injecting or healing its fault

	mu      sync.Mutex
	notes   []note
	excused time.Time
}

func (g *group) victim() *clients.Consumer { return g.members[0] }

func (g *group) sharedHost() *clients.Host { return g.scenario.env.shared[g.kind.Runtime()] }

// clientID returns the library's default client id. The ids of librdkafka and sarama
// get a suffix too, because the proxy assigns one address per id.
func (g *group) clientID(member int) string {
	prefix := "consumer"
	switch g.kind {
	case clients.Librdkafka:
		prefix = "rdkafka"
	case clients.Sarama:
		prefix = "sarama"
	}
	return fmt.Sprintf("%s-%s-%d", prefix, g.name, member+1)
}

// memberSpec describes a member. At default settings members may share a client id, so
// only a victim goes through the proxy, which gives it a host of its own.
func (g *group) memberSpec(i int) clients.ConsumerSpec {
	s := g.scenario
	spec := clients.ConsumerSpec{Kind: g.kind, ClientID: g.clientID(i), Group: g.name, Topics: []string{s.topic}}
	if s.env.defaults {
		spec.ClientID, spec.DefaultClientID = fmt.Sprintf("%s-%d", g.name, i+1), true
		if g.kind == clients.ConnectSink {
			spec.Tasks = g.size
		} else if i == 0 && s.inject != nil {
			spec.Properties = map[string]string{"bootstrap.servers": s.env.cluster.Bootstrap()}
		}
	} else {
		spec.SessionTimeout, spec.MaxPollInterval = sessionTimeout, pollLimit
	}
	if s.consumer != nil {
		s.consumer(&spec)
	}
	return spec
}

// startMember starts a member on a host that has not run it before.
func (g *group) startMember(ctx context.Context, i int, host *clients.Host) (err error) {
	env, spec := g.scenario.env, g.memberSpec(i)
	switch {
	case g.kind != clients.ConnectSink:
		g.members[i], err = host.StartConsumer(ctx, spec)
	case i == 0:
		g.connector, err = host.StartConsumer(ctx, spec)
		env.addConnectURL(host.ConnectURL())
	}
	if err != nil {
		return err
	}
	if g.connector != nil {
		g.members[i] = g.connector.Task(i)
	}
	if env.defaults {
		g.note("drill", "started %s, which logs to %s", g.members[i].ID(), host.LogPath)
	} else {
		g.note("drill", "started %s on %s", spec.ClientID, env.cluster.Proxy.Host(spec.ClientID))
	}
	go g.traceClient(env.lifetime, g.members[i], host)
	return nil
}

// closeMembers closes the members from the first on.
func (g *group) closeMembers(ctx context.Context, first int) error {
	members := g.members[first:]
	if g.connector != nil && len(members) > 0 {
		return g.connector.Close(ctx)
	}
	for _, member := range members {
		if err := member.Close(ctx); err != nil {
			return err
		}
	}
	return nil
}

// reopen starts a closed member again on the shared host.
func (g *group) reopen(ctx context.Context, member *clients.Consumer) error {
	g.note("drill", "starting %s again", member.ID())
	_, err := g.sharedHost().StartConsumer(ctx, member.Spec)
	return err
}

// awaitBalance waits until every member has an equal share of the partitions and has
// consumed a record.
func awaitBalance(ctx context.Context, g *group) error {
	share := clients.Assigned(len(g.scenario.replicas) / len(g.members))
	return forEach(ctx, g.members, func(ctx context.Context, member *clients.Consumer) error {
		return member.Await(ctx, func(s clients.State) bool { return share(s) && s.Consumed > 0 })
	})
}

// begin records the injection. Reported times count from here.
func (g *group) begin(what string) {
	g.injection = injection{
		Cell:     Cell{Fault(g.scenario.name), g.kind},
		group:    g.name,
		injected: time.Now(),
		host:     g.scenario.env.cluster.Proxy.Host(g.victim().ID()).String(),
		topic:    g.scenario.topic,
	}
	if g.connector != nil {
		g.injection.clientID = fmt.Sprintf("connector-consumer-%s-0", strings.TrimPrefix(g.name, connectGroupPrefix))
	}
	g.note("drill", "INJECT %s", what)
}

// inPlace records that the fault has taken effect. The deadline counts from here.
func (g *group) inPlace() {
	g.injection.inPlace = time.Now()
	g.note("drill", "the fault is in place")
}

// traceClient adds a client's state to the trace on each change, and its progress
// every second cycle.
func (g *group) traceClient(ctx context.Context, member *clients.Consumer, host *clients.Host) {
	var last string
	var noted clients.State
	var notedAt time.Time
	for sleep(ctx, 500*time.Millisecond) == nil && host.Exited() == nil {
		s := member.State()
		now := fmt.Sprintf("assigned=%v paused=%v blocked=%t", partitionIDs(s.Assigned), partitionIDs(s.Paused), s.Blocked)
		if s.Fatal != "" {
			now += " FATAL " + s.Fatal
		}
		progressed := s.Consumed != noted.Consumed || s.Failures != noted.Failures
		if now != last || progressed && time.Since(notedAt) >= 2*cycle {
			g.note("client", "%s: %s handled=%d failures=%d", member.ID(), now, s.Consumed, s.Failures)
			last, noted, notedAt = now, s, time.Now()
		}
	}
}

func partitionIDs(partitions []clients.Partition) []int32 {
	var all []int32
	for _, p := range partitions {
		all = append(all, p.Partition)
	}
	slices.Sort(all)
	return all
}

func (g *group) note(source, format string, args ...any) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.notes = append(g.notes, note{time.Now(), source, fmt.Sprintf(format, args...)})
}

func (g *group) notesSoFar() []note {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.notes)
}
