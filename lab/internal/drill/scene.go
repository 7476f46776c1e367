package drill

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/rackpulse/rackpulse/lab/internal/clients"
	"github.com/rackpulse/rackpulse/lab/internal/kafka"
)

// script describes a scene.
type script struct {
	name    string
	members int // of each group; one by default
	// isolated puts each group's first member in a process that only this scene uses.
	isolated bool
	// replicas places the partitions. By default they have three replicas and
	// share a leader, so that a consumer fetches from one broker.
	replicas [][]int32
	// load defaults to a record a second for each partition.
	load     clients.ProducerSpec
	consumer func(*clients.ConsumerSpec)
	inject   func(context.Context, *scene) error // nil for a healthy scene
}

// scene is a topic, its producer and a group for each kind of client, which
// all meet the same fate.
type scene struct {
	script
	stage    *stage
	topic    string
	producer *clients.Producer
	groups   []*group
	victims  []*victimHost
}

// victimHost is a process that carries the first member of some groups.
type victimHost struct {
	*clients.Host
	groups []*group
}

func (st *stage) addScene(sc script, kinds []clients.Kind) *scene {
	sc.members = cmp.Or(sc.members, 1)
	if sc.replicas == nil {
		n := int32(len(st.scenes))
		for range max(2, sc.members) {
			sc.replicas = append(sc.replicas, []int32{n%3 + 1, (n+1)%3 + 1, (n+2)%3 + 1})
		}
	}
	s := &scene{script: sc, stage: st, topic: st.prefix + sc.name}
	for _, kind := range kinds {
		s.groups = append(s.groups, &group{scene: s, kind: kind, name: s.topic + "." + string(kind)})
	}
	st.scenes = append(st.scenes, s)
	return s
}

func startTopic(ctx context.Context, s *scene) (err error) {
	if err := s.stage.cluster.CreateTopic(ctx, kafka.Topic{Name: s.topic, Assignment: s.replicas}); err != nil {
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
	s.producer, err = s.stage.shared[clients.JVM].StartProducer(ctx, load)
	return err
}

func startGroups(ctx context.Context, s *scene) error {
	own := map[clients.Runtime]*victimHost{}
	if s.isolated {
		for _, g := range s.groups {
			runtime := g.kind.Runtime()
			if own[runtime] == nil {
				host, err := s.stage.startHost(ctx, runtime)
				if err != nil {
					return err
				}
				own[runtime] = &victimHost{Host: host}
				s.victims = append(s.victims, own[runtime])
			}
			own[runtime].groups = append(own[runtime].groups, g)
		}
	}

	return each(ctx, s.groups, func(ctx context.Context, g *group) error {
		g.members = make([]*clients.Consumer, s.members)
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

// retire removes the scene's clients and groups, so that they cost nothing
// and leave no finding open.
func retire(ctx context.Context, s *scene) error {
	for _, victim := range s.victims {
		victim.Kill()
	}
	if err := s.producer.Close(ctx); err != nil {
		return err
	}
	return each(ctx, s.groups, func(ctx context.Context, g *group) error {
		g.note("drill", "the fault is over; closing and deleting the group")
		members := g.members
		if s.isolated {
			members = members[1:]
		}
		for _, member := range members {
			if err := member.Close(ctx); err != nil {
				return err
			}
		}
		return retry(ctx, func() error { // a killed member stays until its session ends
			if _, err := s.stage.cluster.Admin.DeleteGroup(ctx, g.name); err != nil {
				return fmt.Errorf("delete group %s: %w", g.name, err)
			}
			return nil
		})
	})
}
