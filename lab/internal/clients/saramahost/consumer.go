package saramahost

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/IBM/sarama"

	"github.com/rackpulse/rackpulse/lab/internal/clients/wire"
)

const retryBackoff = 500 * time.Millisecond

// consumer is a consumer group member and its sarama.ConsumerGroupHandler.
type consumer struct {
	group   sarama.ConsumerGroup
	stop    context.CancelFunc
	stopped chan struct{}

	mu          sync.Mutex
	healed      *sync.Cond
	state       wire.State
	toPause     map[wire.Partition]bool
	handlerTime time.Duration
	hang        bool
	poison      *position
}

type position struct {
	partition wire.Partition
	offset    int64
}

func startConsumer(start wire.Command) (*consumer, error) {
	config, err := newConfig(start.Properties)
	if err != nil {
		return nil, err
	}
	brokers := strings.Split(start.Properties["bootstrap.servers"], ",")
	group, err := sarama.NewConsumerGroup(brokers, start.Properties["group.id"], config)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	c := &consumer{
		group:       group,
		stop:        stop,
		stopped:     make(chan struct{}),
		toPause:     map[wire.Partition]bool{},
		handlerTime: duration(start.Millis),
	}
	c.healed = sync.NewCond(&c.mu)
	go c.run(ctx, start.Topics)
	return c, nil
}

func (c *consumer) run(ctx context.Context, topics []string) {
	defer close(c.stopped)
	for ctx.Err() == nil {
		// Consume returns at every rebalance.
		if err := c.group.Consume(ctx, topics, c); err != nil {
			slog.Warn("consume", "topics", topics, "error", err)
			sleep(ctx, retryBackoff)
		}
	}
	if err := c.group.Close(); err != nil {
		slog.Warn("close", "topics", topics, "error", err)
	}
}

func (c *consumer) close() {
	c.stop()
	c.mu.Lock()
	c.hang = false
	c.healed.Broadcast()
	c.mu.Unlock()
	<-c.stopped
}

func (c *consumer) execute(command wire.Command) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch command.Op {
	case wire.SetHandlerTime:
		c.handlerTime = duration(command.Millis)
	case wire.Hang:
		c.hang = true
	case wire.Poison:
		c.poison = &position{command.Partition, command.Offset}
	case wire.Heal:
		c.hang, c.poison = false, nil
		c.healed.Broadcast()
	case wire.Pause:
		c.toPause[command.Partition] = true
		c.group.Pause(partitionMap(command.Partition))
	case wire.Resume:
		delete(c.toPause, command.Partition)
		c.group.Resume(partitionMap(command.Partition))
	case wire.SleepOnce:
		return errors.New("sarama has no poll loop")
	default:
		return fmt.Errorf("this client cannot %s", command.Op)
	}
	return nil
}

func (c *consumer) currentState() wire.State {
	c.mu.Lock()
	defer c.mu.Unlock()
	state := c.state
	state.Paused = slices.DeleteFunc(slices.Clone(state.Assigned), func(p wire.Partition) bool { return !c.toPause[p] })
	return state
}

func (c *consumer) Setup(sarama.ConsumerGroupSession) error { return nil }

func (c *consumer) Cleanup(sarama.ConsumerGroupSession) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.state.Assigned = nil
	return nil
}

func (c *consumer) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	partition := wire.Partition{Topic: claim.Topic(), Partition: claim.Partition()}
	c.mu.Lock()
	c.state.Assigned = append(c.state.Assigned, partition)
	if c.toPause[partition] { // a rebalance clears the pause
		c.group.Pause(partitionMap(partition))
	}
	c.mu.Unlock()

	ctx := session.Context()
	for message := range claim.Messages() {
		for !c.handle(ctx, position{partition, message.Offset}) {
			if !sleep(ctx, retryBackoff) {
				return nil
			}
		}
		session.MarkMessage(message, "")
	}
	return nil
}

// handle reports whether the record was handled. A hang continues after the session
// ends, as a stuck call would.
func (c *consumer) handle(ctx context.Context, record position) bool {
	c.mu.Lock()
	for c.hang {
		c.state.Blocked = true
		c.healed.Wait()
	}
	c.state.Blocked = false
	poisoned := c.poison != nil && *c.poison == record
	if poisoned {
		c.state.Failures++
	}
	handlerTime := c.handlerTime
	c.mu.Unlock()

	if poisoned || !sleep(ctx, handlerTime) {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.state.Consumed++
	return true
}

// sleep waits for d, and returns false if ctx has ended.
func sleep(ctx context.Context, d time.Duration) bool {
	if d > 0 {
		select {
		case <-ctx.Done():
		case <-time.After(d):
		}
	}
	return ctx.Err() == nil
}

func partitionMap(p wire.Partition) map[string][]int32 {
	return map[string][]int32{p.Topic: {p.Partition}}
}

func duration(millis float64) time.Duration { return time.Duration(millis * float64(time.Millisecond)) }
