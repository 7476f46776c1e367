package drill

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/rackpulse/rackpulse/lab/internal/clients"
)

// group is a scenario's consumer group for one kind of client. The fault is injected
// into its first member, the victim.
type group struct {
	scenario  *scenario
	kind      clients.Kind
	name      string
	members   []*clients.Consumer
	injection injection

	mu    sync.Mutex
	notes []note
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

// startMember starts a member on a host that has not run it before.
func (g *group) startMember(ctx context.Context, i int, host *clients.Host) (err error) {
	spec := clients.ConsumerSpec{
		Kind: g.kind, ClientID: g.clientID(i), Group: g.name, Topics: []string{g.scenario.topic},
		SessionTimeout: sessionTimeout, MaxPollInterval: pollLimit,
	}
	if g.scenario.consumer != nil {
		g.scenario.consumer(&spec)
	}
	g.members[i], err = host.StartConsumer(ctx, spec)
	if err != nil {
		return err
	}
	g.note("drill", "started %s on %s", spec.ClientID, g.scenario.env.cluster.Proxy.Host(spec.ClientID))
	go g.traceClient(g.scenario.env.lifetime, g.members[i], host)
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
