package drill

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/rackpulse/rackpulse/lab/internal/clients"
	"github.com/rackpulse/rackpulse/lab/internal/kafka"
)

// scenarioSpec describes a scenario.
type scenarioSpec struct {
	name    string
	members int // of each group; one by default
	// size overrides members, with one or two for each kind of client.
	size func(clients.Kind) int
	// isolated runs each group's first member in a process that only this scenario uses.
	isolated bool
	// replicas places the partitions. By default they have three replicas and
	// share a leader, so that a consumer fetches from one broker.
	replicas [][]int32
	// load defaults to one record per second for each partition.
	load     clients.ProducerSpec
	consumer func(*clients.ConsumerSpec)
	inject   func(context.Context, *scenario) error // nil for a healthy scenario
	heal     func(context.Context, *scenario) error // only at default settings
	// drive changes a healthy scenario's load or members until ctx ends.
	drive func(context.Context, *scenario) error
}

// scenario is a topic, its producer, and a group for each kind of client. All the
// groups get the same fault.
type scenario struct {
	scenarioSpec
	env      *environment
	topic    string
	producer *clients.Producer
	groups   []*group
	victims  []*victimHost
}

// victimHost is a process that runs the first member of some groups.
type victimHost struct {
	*clients.Host
	groups []*group
}

func (env *environment) addScenario(spec scenarioSpec, kinds []clients.Kind) *scenario {
	spec.members = cmp.Or(spec.members, 1)
	if spec.replicas == nil {
		n := int32(len(env.scenarios))
		for range max(2, spec.members) {
			spec.replicas = append(spec.replicas, []int32{n%3 + 1, (n+1)%3 + 1, (n+2)%3 + 1})
		}
	}
	s := &scenario{scenarioSpec: spec, env: env, topic: env.prefix + spec.name}
	for _, kind := range kinds {
		g := &group{scenario: s, kind: kind, name: s.topic + "." + string(kind), size: spec.members}
		if spec.size != nil {
			g.size = spec.size(kind)
		}
		if kind == clients.ConnectSink {
			g.name = connectGroupPrefix + g.name
		}
		s.groups = append(s.groups, g)
	}
	env.scenarios = append(env.scenarios, s)
	return s
}

func startTopic(ctx context.Context, s *scenario) (err error) {
	if err := s.env.cluster.CreateTopic(ctx, kafka.Topic{Name: s.topic, Assignment: s.replicas}); err != nil {
		return err
	}
	load := s.load
	load.ClientID, load.Topic, load.Linger = s.topic+"-producer", s.topic, 200*time.Millisecond
	for partition := range s.replicas {
		load.Partitions = append(load.Partitions, int32(partition))
	}
	if load.Rate == 0 && load.Count == 0 {
		load.Rate, load.Burst = float64(len(s.replicas)), len(s.replicas)
	}
	s.producer, err = s.env.shared[clients.JVM].StartProducer(ctx, load)
	return err
}

func startGroups(ctx context.Context, s *scenario) error {
	own := map[clients.Runtime]*victimHost{}
	if s.isolated {
		for _, g := range s.groups {
			runtime := g.kind.Runtime()
			if own[runtime] == nil {
				host, err := s.env.startHost(ctx, runtime, s.env.cluster.Bootstrap())
				if err != nil {
					return err
				}
				own[runtime] = &victimHost{Host: host}
				s.victims = append(s.victims, own[runtime])
			}
			own[runtime].groups = append(own[runtime].groups, g)
		}
	}

	return forEach(ctx, s.groups, func(ctx context.Context, g *group) error {
		g.members = make([]*clients.Consumer, g.size)
		for i := range g.members {
			host := g.sharedHost()
			if i == 0 && s.isolated {
				host = own[g.kind.Runtime()].Host
			}
			if err := g.startMember(ctx, i, host); err != nil {
				return err
			}
		}
		return nil
	})
}

// tearDown removes the scenario's clients and groups, so that they use no CPU and
// leave no finding open.
func tearDown(ctx context.Context, s *scenario) error {
	for _, victim := range s.victims {
		victim.Kill()
	}
	if err := s.producer.Close(ctx); err != nil {
		return err
	}
	return forEach(ctx, s.groups, func(ctx context.Context, g *group) error {
		g.note("drill", "the fault is over; closing and deleting the group")
		first := 0
		if s.isolated {
			first = 1
		}
		if err := g.closeMembers(ctx, first); err != nil {
			return err
		}
		return retry(ctx, func() error { // a killed member stays until its session ends
			// Kafka has no group for a reader that neither joins nor commits.
			if _, err := s.env.cluster.Admin.DeleteGroup(ctx, g.name); err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
				return fmt.Errorf("delete group %s: %w", g.name, err)
			}
			return nil
		})
	})
}
