package soak

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	partitions, membersPerGroup = 6, 2
	// One group in every stallEvery stops reading after its first records.
	stallEvery = 5
)

// workload is a fixed number of groups, each of which reads a topic of the same name.
type workload struct {
	brokers  []string
	prefix   string
	producer *kgo.Client
	admin    *kadm.Client
	started  int

	mu     sync.Mutex
	groups []group // oldest first
}

type group struct {
	name    string
	members []*kgo.Client
}

func startWorkload(ctx context.Context, brokers []string, groups int) (*workload, error) {
	producer, err := kgo.NewClient(kgo.SeedBrokers(brokers...), kgo.RecordPartitioner(kgo.RoundRobinPartitioner()))
	if err != nil {
		return nil, err
	}
	w := &workload{brokers: brokers, prefix: fmt.Sprintf("soak-%06x", rand.IntN(1<<24)), producer: producer, admin: kadm.NewClient(producer)}
	for range groups {
		if err := w.add(ctx); err != nil {
			return nil, errors.Join(err, w.close(ctx))
		}
	}
	return w, nil
}

func (w *workload) add(ctx context.Context) error {
	w.started++
	g := group{name: fmt.Sprint(w.prefix, "-", w.started)}
	if _, err := w.admin.CreateTopic(ctx, partitions, -1, nil, g.name); err != nil {
		return fmt.Errorf("create %s: %w", g.name, err)
	}
	for i := range membersPerGroup {
		member, err := kgo.NewClient(kgo.SeedBrokers(w.brokers...), kgo.ClientID(fmt.Sprint(g.name, "-", i)),
			kgo.ConsumerGroup(g.name), kgo.ConsumeTopics(g.name))
		if err != nil {
			return err
		}
		g.members = append(g.members, member)
		go consume(context.WithoutCancel(ctx), member, w.started%stallEvery == 0)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.groups = append(w.groups, g)
	return nil
}

// consume polls until the client is closed.
func consume(ctx context.Context, member *kgo.Client, stalls bool) {
	const pollsBeforeStall = 10
	for polls := 0; !stalls || polls < pollsBeforeStall; polls++ {
		if member.PollFetches(ctx).IsClientClosed() {
			return
		}
	}
}

// produce sends a record to each topic. One that is lost with its topic does not matter.
func (w *workload) produce(ctx context.Context) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, g := range w.groups {
		w.producer.TryProduce(ctx, &kgo.Record{Topic: g.name, Value: make([]byte, 200)}, nil)
	}
}

func (w *workload) anyName() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.groups[rand.IntN(len(w.groups))].name
}

func (w *workload) replaceOldest(ctx context.Context) error {
	if err := w.add(ctx); err != nil {
		return err
	}
	w.mu.Lock()
	oldest := w.groups[0]
	w.groups = w.groups[1:]
	w.mu.Unlock()
	return w.remove(ctx, oldest)
}

// remove deletes the topic. That deletes the group's offsets, so Kafka drops the group within ten minutes.
func (w *workload) remove(ctx context.Context, g group) error {
	for _, member := range g.members {
		member.Close()
	}
	w.producer.PurgeTopicsFromProducing(g.name)
	if _, err := w.admin.DeleteTopic(ctx, g.name); err != nil {
		return fmt.Errorf("delete %s: %w", g.name, err)
	}
	return nil
}

func (w *workload) close(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	defer w.producer.Close()
	for _, g := range w.groups {
		err = errors.Join(err, w.remove(ctx, g))
	}
	return err
}
